//! One test on one version, and the runs made of it.

use super::plan::Plan;
use std::time::Duration;
use value_spectra::internal::{Case, Outcome, Run, Sums};
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::shrink;
use value_spectra_runner::{Attempt, Build, Detail, Result, Test};

/// The limit for a test whose usual time is not known.
pub(crate) const FIRST_TIMEOUT: Duration = Duration::from_secs(600);
/// Such a test is taken to hang once it has slept for so long. A minute is a common time to wait.
const IDLE_LIMIT: Duration = Duration::from_secs(65);
/// The same, for a test that has hung on the other version.
const SHORT_IDLE_LIMIT: Duration = Duration::from_secs(10);
/// A test may take this many times as long as on the base version, and [`GRACE`] more.
pub(crate) const SLOWDOWN: u32 = 8;
const GRACE: Duration = Duration::from_secs(3);
/// A test that fails half the time fits so many trials by chance once in 64 times.
const SEED_TRIALS: usize = 3;
const BRIEF_GRACE: Duration = Duration::from_millis(150);

/// The limit for a test that has once taken as long as `run`.
pub(crate) fn timeout_after(run: &Run) -> Duration {
    Duration::from_millis(run.millis) * SLOWDOWN + GRACE
}

/// A longer limit for a test whose `recorded` run was ended, if the test is so slow even `unrecorded`
/// that this was no sign of a hang.
fn more_time(recorded: &Run, unrecorded: &Run, limit: Duration) -> Option<Duration> {
    let is_slow = Duration::from_millis(unrecorded.millis) * SLOWDOWN > limit;
    (recorded.outcome == Outcome::Timeout && is_slow).then(|| timeout_after(unrecorded))
}

fn has_hung(run: Option<&Run>) -> bool {
    run.is_some_and(|run| run.outcome == Outcome::Timeout)
}

/// The tests that libtest would start before `test`, in the same process.
fn earlier<'b>(build: &'b Build, test: &'b Test) -> impl Iterator<Item = &'b Test> {
    let before = build.tests.iter().take_while(|other| other.id != test.id);
    before.filter(|other| other.shares_process_with(test))
}

/// Whether a test fails each time with its seed, and passes each time with real random numbers.
pub(crate) fn fails_only_with_its_seed(build: &Build, test: &Test, plan: &Plan) -> Result<bool> {
    let seeded = Attempt {
        detail: Detail::Off,
        ..plan.attempt(test, plan.timeout.unwrap_or(FIRST_TIMEOUT))
    };
    let real = Attempt { seed: None, ..seeded.clone() };
    for _ in 0..SEED_TRIALS {
        if seeded.seed.is_none()
            || !matches!(build.run(test, &seeded)?.outcome, Outcome::Failed | Outcome::Crashed)
            || build.run(test, &real)?.outcome != Outcome::Passed
        {
            return Ok(false);
        }
    }
    Ok(true)
}

#[derive(Clone)]
pub(crate) struct Subject<'b> {
    build: &'b Build,
    test: &'b Test,
    pub attempt: Attempt,
    pub case: Case,
    /// The run that decided its outcome, where the calls in `case` are those of a bold rerun.
    deciding: Option<Run>,
    /// The functions whose calls its first run has summed, and their sums.
    first_sums: Option<(Vec<String>, Sums)>,
}

impl<'b> Subject<'b> {
    /// Runs the test, and again as far as [`Self::complete`] needs to.
    pub fn start(build: &'b Build, test: &'b Test, plan: &Plan) -> Result<Subject<'b>> {
        let mut subject = Subject::begin(build, test, plan, None)?;
        subject.complete(plan, None).map(|()| subject)
    }

    /// Runs the test once. `other` is its run on the other version, if it has had one.
    pub fn begin(
        build: &'b Build,
        test: &'b Test,
        plan: &Plan,
        other: Option<&Run>,
    ) -> Result<Subject<'b>> {
        // A program may rightly refuse an input.
        let is_usual =
            |outcome| outcome == Outcome::Passed || (outcome == Outcome::Failed && test.is_input());
        let usual = other.filter(|run| is_usual(run.outcome)).map(timeout_after);
        let mut attempt = plan.attempt(test, plan.timeout.or(usual).unwrap_or(FIRST_TIMEOUT));
        if plan.timeout.or(usual).is_none() {
            attempt.idle_limit = if has_hung(other) { SHORT_IDLE_LIMIT } else { IDLE_LIMIT };
        }
        let is_earlier = |name: &&String| earlier(build, test).any(|each| each.id.name == **name);
        attempt.after =
            other.iter().flat_map(|run| &run.after).filter(is_earlier).cloned().collect();
        Subject::run(build, test, attempt)
    }

    fn run(build: &'b Build, test: &'b Test, attempt: Attempt) -> Result<Subject<'b>> {
        let case = Case { id: test.id.clone(), runs: vec![build.run(test, &attempt)?] };
        Ok(Subject { build, test, attempt, case, deciding: None, first_sums: None })
    }

    /// One run that reads every value, and sums all calls of the `watched` functions. It does the work of
    /// three, but may disturb the test, so it only counts if the test passes. Reading may also deadlock, so the
    /// run is ended once it has been idle for longer than the test may `sleep`.
    pub fn at_once(
        build: &'b Build,
        test: &'b Test,
        plan: &Plan,
        timeout: Duration,
        sleep: Duration,
        watched: &[String],
    ) -> Result<Subject<'b>> {
        let attempt = Attempt { detail: Detail::Bold, ..plan.attempt(test, timeout) };
        let summing = Attempt {
            watched: watched.to_vec(),
            records_too: true,
            idle_limit: sleep + GRACE,
            ..attempt.clone()
        };
        let (run, sums) = build.sum(test, &summing)?;
        let (case, first_sums) =
            (Case { id: test.id.clone(), runs: vec![run] }, Some((summing.watched, sums)));
        Ok(Subject { build, test, attempt, case, deciding: None, first_sums })
    }

    /// Finds a way to run a test that has failed only for how it was run, and reads the values that
    /// its first run had to withhold.
    pub fn complete(&mut self, plan: &Plan, other: Option<&Run>) -> Result<()> {
        let first = self.case.first();
        let is_ended_idle = Duration::from_millis(first.millis) < self.attempt.timeout
            && self.attempt.idle_limit != Duration::MAX;
        // The recorder may slow a test down, but does not put it to sleep.
        if has_hung(Some(first)) && (is_ended_idle || has_hung(other)) {
            return Ok(());
        }
        if first.outcome.is_failure() {
            self.rule_out_recorder(plan.timeout.is_none())?;
        }
        let always_fails = self
            .case
            .runs
            .iter()
            .all(|run| matches!(run.outcome, Outcome::Failed | Outcome::Crashed));
        // One that passed alone on the other version is not excused for failing alone now.
        if plan.may_need_others && always_fails && other.is_none_or(|run| !run.after.is_empty()) {
            let earlier =
                earlier(self.build, self.test).filter(|each| each.excuse != Some(Outcome::Ignored));
            self.find_setters(earlier.map(|each| each.id.name.clone()).collect())?;
        }
        if let run @ Run { note: None, .. } = &mut self.case.runs[0]
            && !run.after.is_empty()
        {
            run.note = Some(format!("it fails alone, so it ran after {}", run.after.join(", ")));
        }
        self.read_withheld_values()
    }

    /// One run that is ended soon after it has taken longer than `usual`.
    pub fn briefly(
        build: &'b Build,
        test: &'b Test,
        plan: &Plan,
        usual: &Run,
    ) -> Result<Subject<'b>> {
        let timeout = Duration::from_millis(usual.millis) * SLOWDOWN + BRIEF_GRACE;
        Subject::run(build, test, plan.attempt(test, timeout))
    }

    /// Reads, in a rerun, the values that were not safe to read. Its calls are only used if it ends
    /// in the same way, and nothing else of it is.
    fn read_withheld_values(&mut self) -> Result<()> {
        let first = self.case.first();
        if !first.has_withheld() || first.outcome == Outcome::Timeout || self.case.runs.len() > 1 {
            return Ok(());
        }
        let attempt =
            Attempt { detail: Detail::Bold, timeout: timeout_after(first), ..self.attempt.clone() };
        let mut bold = self.build.run(self.test, &attempt)?;
        if bold.outcome == first.outcome {
            (bold.stdout, bold.stderr) = (first.stdout.clone(), first.stderr.clone());
            (bold.outputs, bold.note) = (first.outputs.clone(), first.note.clone());
            self.deciding = Some(std::mem::replace(&mut self.case.runs[0], bold));
            self.attempt.detail = Detail::Bold;
        }
        Ok(())
    }

    /// Has its values shown as their types print them. Returns whether any type does.
    pub fn print_values(&mut self) -> Result<bool> {
        self.build.print_values(self.test, &self.attempt, &mut self.case.runs[0])?;
        Ok(self.case.first().has_texts())
    }

    /// Whether reading its values boldly has changed what it computes.
    pub fn is_distorted(&self) -> Result<bool> {
        let Some(deciding) = self.deciding.clone() else { return Ok(false) };
        let (catalog, criteria) = (&self.build.catalog, Criteria::default());
        let deciding = Case { id: self.case.id.clone(), runs: vec![deciding] };
        Ok(Comparer::new(catalog, catalog, &criteria)
            .test(Some(&deciding), Some(&self.case))?
            .test
            .deviated)
    }

    /// Goes back to the run that decided its outcome.
    pub fn be_harmless(&mut self) {
        if let Some(deciding) = self.deciding.take() {
            (self.case.runs, self.attempt.detail) = (vec![deciding], Detail::Harmless);
            (self.attempt.focus, self.attempt.watched, self.attempt.lifted) = Default::default();
        }
    }

    /// If the test passes after the `earlier` ones, as under cargo, runs it after the fewest of them.
    fn find_setters(&mut self, earlier: Vec<String>) -> Result<()> {
        let passes_after = |after: &[String]| {
            let attempt =
                Attempt { after: after.to_vec(), detail: Detail::Off, ..self.attempt.clone() };
            Result::Ok(self.build.run(self.test, &attempt)?.outcome == Outcome::Passed)
        };
        if !earlier.is_empty() && passes_after(&earlier)? {
            self.attempt.after = shrink(earlier, passes_after)?;
            self.case.runs = vec![self.build.run(self.test, &self.attempt)?];
        }
        Ok(())
    }

    /// If the test only fails while it is recorded, records it more lightly. One that may just be slow
    /// first gets more time, if it `may_wait`.
    fn rule_out_recorder(&mut self, may_wait: bool) -> Result<()> {
        let off = Attempt { detail: Detail::Off, ..self.attempt.clone() };
        let unrecorded = self.build.run(self.test, &off)?;
        if unrecorded.outcome.is_failure() {
            return Ok(());
        }
        let longer = more_time(self.case.first(), &unrecorded, self.attempt.timeout);
        if let Some(timeout) = longer.filter(|_| may_wait) {
            self.attempt.timeout = timeout;
            self.case.runs = vec![self.build.run(self.test, &self.attempt)?];
            if !self.case.first().outcome.is_failure() {
                return Ok(());
            }
        }
        let with = |detail| self.build.run(self.test, &Attempt { detail, ..self.attempt.clone() });
        for _ in 0..2 {
            self.case.runs.push(with(Detail::Harmless)?);
            if self.case.runs.iter().any(|run| !run.outcome.is_failure()) {
                return Ok(());
            }
        }
        let lighter =
            [(Detail::Calls, "its values were not read"), (Detail::Off, "it was not recorded")];
        for (detail, consequence) in lighter {
            let mut run = with(detail)?;
            if !run.outcome.is_failure() {
                run.note = Some(format!("it fails when fully recorded, so {consequence}"));
                (self.attempt.detail, self.case.runs) = (detail, vec![run]);
                return Ok(());
            }
        }
        // It passed unrecorded once, and then did not: that is a flake.
        let mut passed = self.case.first().clone();
        passed.outcome = Outcome::Passed;
        self.case.runs.push(passed);
        Ok(())
    }

    /// Runs the test again in the same way; or, after the first `variation`, with another seed.
    pub fn rerun(&mut self, variation: u64) -> Result<()> {
        // What a hanging test has done by the time it is ended is no noise to learn.
        if self.case.first().outcome != Outcome::Timeout {
            let seed = self.attempt.seed.map(|seed| seed.wrapping_add(variation));
            let mut run = self.build.run(self.test, &Attempt { seed, ..self.attempt.clone() })?;
            if self.attempt.detail == Detail::Bold && run.outcome != self.case.first().outcome {
                let Some(deciding) = self.other_outcome(seed)? else { return Ok(()) };
                run = deciding;
            }
            if self.case.runs.iter().any(|earlier| earlier.is_same_as(&run)) {
                run.forget_calls();
            }
            self.case.runs.push(run);
        }
        Ok(())
    }

    /// Runs the test in a `second` build of its version. A run that ends in another way is dropped.
    pub fn rerun_in(&mut self, second: &Build) -> Result<()> {
        let first = self.case.first();
        if let Some(test) = second.test(&self.test.id).filter(|_| first.outcome != Outcome::Timeout)
        {
            let run = second.run(test, &self.attempt)?;
            let is_telling = run.outcome == first.outcome && !run.is_same_as(first);
            self.case.runs.extend(is_telling.then_some(run));
        }
        Ok(())
    }

    /// A harmless run that ends in another way than the first, if one of a few does.
    fn other_outcome(&self, seed: Option<u64>) -> Result<Option<Run>> {
        let attempt = Attempt { seed, detail: Detail::Harmless, ..self.attempt.clone() };
        let mut runs = (0..3).map(|_| self.build.run(self.test, &attempt));
        runs.find(|run| !run.as_ref().is_ok_and(|run| run.outcome == self.case.first().outcome))
            .transpose()
    }

    /// A run with a larger budget inside `call`, if it ends as the first did, and fits.
    pub fn look_closer(&self, call: String) -> Result<Option<Subject<'b>>> {
        let mut attempt = self.slower();
        attempt.focus.push(call);
        Ok(self.again(attempt)?.filter(|closer| !closer.case.first().is_cut_short))
    }

    /// The sums of a run that hashes every call of the functions `watched`, if it ends as the first did.
    pub fn sums(&self, watched: &[String]) -> Result<Option<Sums>> {
        if let Some((summed, sums)) = &self.first_sums
            && watched.iter().all(|key| summed.contains(key))
        {
            return Ok(Some(sums.clone()));
        }
        self.sums_anew(watched)
    }

    /// The same, from a further run.
    pub fn sums_anew(&self, watched: &[String]) -> Result<Option<Sums>> {
        let (run, sums) =
            self.build.sum(self.test, &Attempt { watched: watched.to_vec(), ..self.slower() })?;
        Ok((run.outcome == self.case.first().outcome).then_some(sums))
    }

    /// A run that records the calls in the buckets `lifted` whole, if it ends as the first did.
    pub fn lift(
        &self,
        watched: Vec<String>,
        lifted: Vec<(String, u64)>,
    ) -> Result<Option<Subject<'b>>> {
        self.again(Attempt { watched, lifted, ..self.slower() })
    }

    /// Its attempt, with time for a run that records more.
    pub fn slower(&self) -> Attempt {
        let slowdown = if self.case.first().outcome == Outcome::Timeout { 1 } else { SLOWDOWN };
        Attempt { timeout: self.attempt.timeout.saturating_mul(slowdown), ..self.attempt.clone() }
    }

    fn again(&self, attempt: Attempt) -> Result<Option<Subject<'b>>> {
        let case =
            Case { id: self.case.id.clone(), runs: vec![self.build.run(self.test, &attempt)?] };
        let ends_alike = case.first().outcome == self.case.first().outcome;
        Ok(ends_alike.then(|| Subject {
            attempt,
            case,
            deciding: self.deciding.clone(),
            first_sums: None,
            ..*self
        }))
    }

    /// Whether any run of it has failed or crashed. A program may rightly refuse an input.
    pub fn has_failed(&self) -> bool {
        let has_failed = |run: &Run| matches!(run.outcome, Outcome::Failed | Outcome::Crashed);
        !self.test.is_input() && self.case.runs.iter().any(has_failed)
    }

    /// Whether it has passed and failed, with any seeds.
    pub fn has_passed_and_failed(&self) -> bool {
        self.case
            .runs
            .iter()
            .any(|run| run.outcome.is_failure() != self.case.first().outcome.is_failure())
    }

    /// Whether runs with one seed have differed.
    pub fn is_noisy(&self) -> bool {
        let first = self.case.first();
        self.case.runs.iter().any(|run| run.seed == first.seed && !run.is_same_as(first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slow_test_that_was_ended_gets_more_time() {
        let run = |outcome, millis| {
            let mut run = Run::new(outcome, Default::default());
            run.millis = millis;
            run
        };
        let limit = |outcome, unrecorded| {
            let unrecorded = run(Outcome::Passed, unrecorded);
            more_time(&run(outcome, 600_000), &unrecorded, FIRST_TIMEOUT).map(|time| time.as_secs())
        };
        assert_eq!(limit(Outcome::Timeout, 500_000), Some(4003));
        assert_eq!([limit(Outcome::Timeout, 50), limit(Outcome::Failed, 500_000)], [None, None]);
    }
}

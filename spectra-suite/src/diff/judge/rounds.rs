//! Runs every test once under plain cargo on the new version. Where that, or a recorded run, has failed,
//! both versions take turns until it is clear whether the failure is new.

use super::evidence::{Evidence, Ruling};
use crate::diff::request::Diff;
use crate::diff::run::TestResult;
use crate::runs::{FIRST_TIMEOUT, SLOWDOWN};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use value_spectra::internal::{Case, CaseId, Outcome};
use value_spectra_compare::internal::Comparer;
use value_spectra_runner::{Ended, Error, Lints, Options, PlainBuild, Result, Slot};

/// A failure under plain cargo gets at least so many further rounds, and at most so many.
const ROUNDS: [usize; 2] = [2, 100];
/// Past the least, no round starts once they have taken this long together.
const ROUNDS_TIME: Duration = Duration::from_secs(30);
/// What a program gets beyond the time of its tests.
const GRACE: Duration = Duration::from_secs(30);

/// What plain cargo says beside each test's outcome.
#[derive(Default)]
pub(in crate::diff) struct Judged {
    /// Why some selected test has no outcome that can be believed.
    pub missing_outcomes: Option<String>,
    pub passing_doctests: usize,
    pub note: Option<String>,
}

/// A light build of the new version, on which a test that passes would pass under plain cargo. A failure
/// there only counts where other runs bear it out.
#[derive(Clone, Copy)]
pub(in crate::diff) struct StandIn<'a> {
    pub build: &'a PlainBuild,
    /// How tests have ended on it already, in a run of their whole program.
    pub ended: &'a BTreeMap<CaseId, Ended>,
}

/// Corrects the outcomes in `results`, and adds the failing tests that only plain cargo runs.
pub(in crate::diff) fn judge(
    diff: &Diff<'_>,
    comparer: &Comparer<'_>,
    results: &mut Vec<TestResult>,
    stand_in: Option<StandIn<'_>>,
) -> Result<Judged> {
    if !diff.asks_cargo || diff.plan.options.binary.is_some() {
        return Ok(Judged::default());
    }
    let mut rounds = Rounds::new(diff, results);
    let mut judged = Judged::default();
    match rounds.run(stand_in) {
        Err(error @ (Error::Build { .. } | Error::Doctests { .. })) => {
            judged.missing_outcomes = Some(format!("under plain `cargo test`, {error}"));
            // Without the base's runs, a failure cannot be called new.
            rounds.evidence.retain(|_, each| each.is_enough());
        }
        other => {
            (judged.missing_outcomes, judged.note) =
                other.map(|()| (rounds.missing, rounds.note))?
        }
    }
    let places =
        BTreeMap::from_iter(results.iter().map(|each| each.compared.test.id.clone()).zip(0..));
    for (id, evidence) in rounds.evidence.iter().filter(|each| each.1.plain[1].runs() > 0) {
        let ruling = match evidence.ruling() {
            Ruling::NewlyFails | Ruling::NewlyFlaky if rounds.is_one_version => Ruling::Flaky,
            ruling => ruling,
        };
        if let Some(&place) = places.get(id) {
            evidence.apply(ruling, &mut results[place].compared);
        } else if ruling == Ruling::Passes {
            judged.passing_doctests += usize::from(id.kind == "doc");
        } else {
            let new = Case::unrecorded(id.clone(), Outcome::Passed);
            let base = Some(&new).filter(|_| evidence.plain[0].runs() > 0);
            let mut compared = comparer.test(base, Some(&new))?;
            evidence.apply(ruling, &mut compared);
            results.push(TestResult::new(compared, [None, None]));
        }
    }
    Ok(judged)
}

#[derive(Clone)]
struct Rounds<'a> {
    diff: &'a Diff<'a>,
    evidence: BTreeMap<CaseId, Evidence>,
    /// How long each test may take, as far as its recorded runs say.
    allowances: BTreeMap<CaseId, Duration>,
    /// For each version, the tests that do not run: those that `--affected` skips, and those that would
    /// only hang or crash again, as they were seen to do on that version alone.
    left_out: [BTreeSet<CaseId>; 2],
    /// Nothing differs between the versions, so each run counts for both.
    is_one_version: bool,
    /// A test newly hangs, which fails the run. Doctests are then left out, since they may well hang too.
    has_new_hang: bool,
    /// The new version is a [`StandIn`].
    is_on_stand_in: bool,
    missing: Option<String>,
    note: Option<String>,
}

struct PlainBase {
    build: PlainBuild,
    /// It has every test program, and not only those with a failing test.
    is_whole: bool,
}

/// Whether the programs of these `tests` of a `build` can be built without the others.
fn are_separable(tests: &BTreeSet<CaseId>, build: &PlainBuild) -> bool {
    build.has_separable_tests && tests.iter().all(|id| id.kind != "doc")
}

fn late_on_both(test: &CaseId) -> String {
    format!("{} did not end in time on either version; `--timeout` sets its limit", test.name)
}

impl<'a> Rounds<'a> {
    fn new(diff: &'a Diff<'a>, results: &[TestResult]) -> Rounds<'a> {
        let mut rounds = Rounds {
            diff,
            evidence: BTreeMap::new(),
            allowances: BTreeMap::new(),
            left_out: Default::default(),
            is_one_version: diff.versions[0].differing_paths(diff.versions[1]).next().is_none(),
            has_new_hang: false,
            is_on_stand_in: false,
            missing: None,
            note: None,
        };
        for TestResult { compared, tallies, has_flaked, was_restarted, time, .. } in results {
            let (test, outcomes) = (&compared.test, [compared.test.base, compared.test.new]);
            let hangs = outcomes.map(|outcome| outcome == Outcome::Timeout);
            // Only a limit that the user gave tells a hang on both versions from a long wait.
            let never_ends = hangs[1] && hangs[0] && diff.plan.timeout.is_none();
            if never_ends {
                rounds.missing = Some(late_on_both(&test.id));
            }
            let is_fatal = |side: usize| {
                let is_alone = tallies[side].passed + tallies[1 - side].failed == 0;
                never_ends
                    || (is_alone && matches!(outcomes[side], Outcome::Timeout | Outcome::Crashed))
            };
            let is_not_run = [!test.new.ran(), test.new == Outcome::Skipped];
            for side in (0..2).filter(|&side| is_not_run[side] || is_fatal(side)) {
                rounds.left_out[side].insert(test.id.clone());
            }
            rounds.has_new_hang |= hangs[1] && is_fatal(1);
            let allowance = time.map(|time| time * SLOWDOWN).or(hangs[1].then_some(Duration::ZERO));
            rounds.allowances.extend(allowance.map(|time| (test.id.clone(), time)));
            let evidence = Evidence {
                recorded: *tallies,
                has_flaked: *has_flaked,
                has_failed_elsewhere: *was_restarted,
                is_known_flake: test.known_flake,
                is_new: test.added || test.has_new_text_on_base,
                ..Evidence::default()
            };
            rounds.evidence.insert(test.id.clone(), evidence);
        }
        rounds
    }

    fn run(&mut self, stand_in: Option<StandIn<'_>>) -> Result<()> {
        let (mut base, mut options) = (None, self.diff.plan.options.clone());
        if let Some(StandIn { build, ended }) = stand_in {
            let mut trial = Rounds { is_on_stand_in: true, ..self.clone() };
            let has_run_all = match trial.take_turns(&mut base, build, ended) {
                Ok(()) if trial.may_go_on() => {
                    *self = trial;
                    return Ok(());
                }
                Ok(()) => true,
                Err(Error::Doctests { .. } | Error::Build { .. }) => false,
                Err(error) => return Err(error),
            };
            let mut failed = trial.ids_where(|each| each.plain[1].failed > 0);
            let doubtful = trial.ids_where(|each| each.is_open() || !each.holds_on_stand_in());
            // Plain cargo then builds only the programs that are in doubt.
            if has_run_all && are_separable(&doubtful, build) {
                (self.evidence, options) = (trial.evidence, options.for_tests(&doubtful));
                failed = &failed & &doubtful;
            }
            for id in failed {
                self.evidence.entry(id).or_default().set_stand_in_aside();
            }
        }
        let new = self.build_new(&options)?;
        self.take_turns(&mut base, &new, &BTreeMap::new())
    }

    /// Runs all of `new` once, but for what has `ended` on it already. Then runs both versions as long
    /// as some test is in doubt. The `base` is only built if it is needed.
    fn take_turns(
        &mut self,
        base: &mut Option<PlainBase>,
        new: &PlainBuild,
        ended: &BTreeMap<CaseId, Ended>,
    ) -> Result<()> {
        let (progress, nothing) = (self.diff.project.progress, &BTreeMap::new());
        if ended.is_empty() {
            progress.status("Testing", &format!("{} as `cargo test` does", new.label));
        }
        self.round(new, 1, None, ended)?;
        let mut spent = Duration::ZERO;
        for round in 0..ROUNDS[1] {
            let open = self.ids_where(Evidence::is_open);
            let failing = self.ids_where(|each| each.plain[1].failed > 0 && !each.is_enough());
            let is_needed = round < ROUNDS[0] && !failing.is_empty();
            if open.is_empty() || (spent >= ROUNDS_TIME && !is_needed) || !self.may_go_on() {
                break;
            }
            if !failing.is_empty() && !self.is_one_version {
                *base = Some(self.base_for(&failing, base.take(), new)?);
            }
            progress.detail(&format!("running {} failing tests again", open.len()));
            let began = Instant::now();
            base.iter().try_for_each(|base| self.round(&base.build, 0, Some(&failing), nothing))?;
            if self.may_go_on() {
                self.round(new, 1, Some(&self.ids_where(Evidence::is_open)), nothing)?;
            }
            spent += began.elapsed();
        }
        self.doubt_failures_on_both(new);
        Ok(())
    }

    /// Whether the build of the new version can still be believed.
    fn may_go_on(&self) -> bool {
        !self.is_on_stand_in || self.evidence.values().all(Evidence::holds_on_stand_in)
    }

    /// A build of the base with the programs of the `failing` tests, which the `earlier` one may have.
    fn base_for(
        &self,
        failing: &BTreeSet<CaseId>,
        earlier: Option<PlainBase>,
        new: &PlainBuild,
    ) -> Result<PlainBase> {
        let has_all = |build: &PlainBuild| {
            failing.iter().all(|id| build.tests.iter().any(|test| test.id == *id))
        };
        if let Some(base) = earlier.filter(|base| base.is_whole || has_all(&base.build)) {
            return Ok(base);
        }
        let options = &self.diff.plan.options;
        if are_separable(failing, new) {
            match self.build(0, &options.for_tests(failing), Lints::Off) {
                // The base may lack such a program.
                Err(Error::Build { .. }) => {}
                built => return Ok(PlainBase { build: built?, is_whole: false }),
            }
        }
        Ok(PlainBase { build: self.build(0, options, Lints::Off)?, is_whole: true })
    }

    fn build(&self, side: usize, options: &Options, lints: Lints) -> Result<PlainBuild> {
        let slot = [Slot::PlainBase, Slot::PlainNew][side];
        self.diff.project.build_plainly(self.diff.versions[side], slot, options, lints)
    }

    /// A denied lint is a failure like any other, unless the base does not build either.
    fn build_new(&mut self, options: &Options) -> Result<PlainBuild> {
        let first = self.build(1, options, Lints::On);
        let is_broken = |built: &Result<PlainBuild>| matches!(built, Err(Error::Build { .. }));
        let is_base_broken = || is_broken(&self.build(0, &self.diff.plan.options, Lints::On));
        if !is_broken(&first) || !(self.is_one_version || is_base_broken()) {
            return first;
        }
        self.note = Some(
            "neither version builds under plain `cargo test`, so its lints were turned off"
                .to_owned(),
        );
        self.build(1, options, Lints::Off)
    }

    fn ids_where(&self, holds: impl Fn(&Evidence) -> bool) -> BTreeSet<CaseId> {
        self.evidence.iter().filter(|each| holds(each.1)).map(|each| each.0.clone()).collect()
    }

    /// Runs every program that has one of the `wanted` tests, or else all, on one version. One whose
    /// tests have all `ended_before` counts as run.
    fn round(
        &mut self,
        build: &PlainBuild,
        side: usize,
        wanted: Option<&BTreeSet<CaseId>>,
        ended_before: &BTreeMap<CaseId, Ended>,
    ) -> Result<()> {
        let (plan, mut ended) = (self.diff.plan, BTreeMap::new());
        for mut tests in build.programs() {
            tests.retain(|test| !self.left_out[side].contains(&test.id));
            if tests.iter().all(|test| ended_before.contains_key(&test.id)) {
                ended.extend(
                    tests.iter().map(|test| (test.id.clone(), ended_before[&test.id].clone())),
                );
            } else if tests.iter().any(|test| wanted.is_none_or(|wanted| wanted.contains(&test.id)))
            {
                let times = tests
                    .iter()
                    .map(|test| plan.timeout.or(self.allowances.get(&test.id).copied()));
                let limit = times
                    .fold(GRACE, |sum, time| sum.saturating_add(time.unwrap_or(FIRST_TIMEOUT)));
                ended.append(&mut build.run_program(&tests, plan.test_threads, limit)?);
                if let Some(test) =
                    tests.iter().find(|test| side == 1 && !ended.contains_key(&test.id))
                {
                    self.missing = Some(format!(
                        "too many tests end the process of {} before it has run them all",
                        test.id.target
                    ));
                }
            }
        }
        self.add(side, ended);
        // As under cargo, doctests do not run once another test has settled that the run fails.
        let is_settled = |each: &Evidence| {
            let is_believed = !self.is_on_stand_in || each.holds_on_stand_in();
            each.plain[1].failed > 0
                && each.is_enough()
                && each.ruling() == Ruling::NewlyFails
                && is_believed
        };
        let has_doctest = match wanted {
            None => {
                !self.has_new_hang
                    && (self.is_one_version || !self.evidence.values().any(is_settled))
            }
            Some(wanted) => wanted.iter().any(|id| id.kind == "doc"),
        };
        if has_doctest {
            let limit = plan.timeout.map(|each| each.saturating_add(FIRST_TIMEOUT));
            self.add(side, build.run_doctests(plan.test_threads, limit)?);
        }
        // What the base does not have cannot have failed there.
        for id in wanted.into_iter().flatten().filter(|_| side == 0) {
            self.evidence
                .entry(id.clone())
                .and_modify(|each| each.is_new |= each.plain[0].runs() == 0);
        }
        Ok(())
    }

    fn add(&mut self, side: usize, ended: BTreeMap<CaseId, Ended>) {
        for (id, ended) in ended.into_iter().filter(|each| !self.left_out[side].contains(&each.0)) {
            let evidence = self.evidence.entry(id).or_default();
            evidence.plain[side].add(ended.outcome);
            if side == 1 && ended.outcome.is_failure() {
                evidence.failure.get_or_insert(ended);
            }
            if self.is_one_version {
                evidence.plain[0] = evidence.plain[1];
            }
        }
    }

    /// A failure on both versions excuses nothing where it may come from how the tests were run here.
    fn doubt_failures_on_both(&mut self, new: &PlainBuild) {
        for (id, evidence) in
            self.evidence.iter().filter(|each| each.1.ruling() == Ruling::FailsOnBoth)
        {
            let is_late =
                evidence.failure.as_ref().is_some_and(|end| end.outcome == Outcome::Timeout);
            if is_late && self.allowances.get(id) != Some(&Duration::ZERO) {
                self.missing = Some(late_on_both(id));
            } else if let Some(path) = new.left_out.first() {
                self.missing = Some(format!(
                    "{} fails on both versions, but it may need {}, which git ignores and which is too large to copy",
                    id.name,
                    path.display()
                ));
            }
        }
    }
}

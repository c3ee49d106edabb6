//! Runs a test that seems to deviate again, until the deviation is gone or beyond doubt.

use super::past_budget::look_past_budget;
use super::roots_seen::RootsSeenSoFar;
use super::second_build::SecondBuilds;
use crate::runs::Subject;
use std::cell::Cell;
use std::time::{Duration, Instant};
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Comparer, Doubt, TestComparison};
use value_spectra_runner::Result;

/// How often the budget is moved closer to a root.
const MAX_CLOSER_LOOKS: usize = 4;
/// A test that takes longer than this to run or to compare, in milliseconds, is rerun less often.
const QUICK: u64 = 500;
/// Where a test's runs vary, each further one makes comparing slower. After so long, its verdict is unknown.
const COMPARING_TIME: Duration = Duration::from_secs(15);
/// With no edit, every difference is noise. Reruns only say where it lies, and stop after so long.
const NOISE_TIME: Duration = Duration::from_secs(2);
/// After so long, a test whose calls could not be compared, and have not varied, is taken to be steady.
const STEADINESS_TIME: Duration = Duration::from_secs(15);
const KNOWN_FLAKE_RERUNS: u64 = 20;
/// The most seeds that are tried on a value with a random part.
const MAX_SEEDS: u64 = 30;

pub(super) struct Reruns<'r> {
    pub comparer: &'r Comparer<'r>,
    pub roots_seen: &'r RootsSeenSoFar,
    /// None where only the edit is recorded. It is then enough to know that a deviation is steady.
    pub second_builds: Option<&'r SecondBuilds<'r>>,
    pub is_known_flake: bool,
    /// Nothing differs between the versions.
    pub is_one_version: bool,
}

fn is_open(compared: &TestComparison) -> bool {
    compared.test.deviated && !compared.test.flaky
}

fn as_noise(mut compared: TestComparison) -> TestComparison {
    compared.withdraw();
    compared.test.doubt = Some(Doubt::Noise);
    compared
}

impl Reruns<'_> {
    /// The comparison of a test that has run once on each version, and all its runs.
    pub fn settle<'b>(
        &self,
        mut base: Subject<'b>,
        mut new: Subject<'b>,
    ) -> Result<(TestComparison, [Subject<'b>; 2])> {
        let Reruns { comparer, roots_seen, second_builds, is_known_flake, .. } = *self;
        let (began, spent) = (Instant::now(), Cell::new(Duration::ZERO));
        let compare = |base: &Subject<'_>, new: &Subject<'_>| {
            let (start, compared) =
                (Instant::now(), comparer.test(Some(&base.case), Some(&new.case)));
            spent.set(spent.get() + start.elapsed());
            compared
        };
        let mut compared = compare(&base, &new)?;
        let is_quick_to_compare = spent.get().as_millis() < QUICK.into();
        if is_known_flake && compared.test.base != compared.test.new {
            for variation in 1..=KNOWN_FLAKE_RERUNS {
                base.rerun(variation)?;
                new.rerun(variation)?;
                if base.has_passed_and_failed() {
                    compared.withdraw();
                    compared.test.flaky = true;
                    return Ok((compared, [base, new]));
                }
            }
        }
        if comparer.may_hide_deviation(&compared) {
            look_past_budget(comparer, [&mut base, &mut new], &mut compared)?;
        }
        for _ in (0..MAX_CLOSER_LOOKS).filter(|_| second_builds.is_some() && !self.is_one_version) {
            let is_needed = is_open(&compared)
                && !roots_seen.are_shown_better(&compared)
                && spent.get() < COMPARING_TIME;
            let Some(focus) = compared.focus.clone().filter(|_| is_needed) else { break };
            let Some(closer) = base.look_closer(focus.base)?.zip(new.look_closer(focus.new)?)
            else {
                compared.test.note =
                    Some("its root may lie in calls that a budget left out".to_owned());
                break;
            };
            (base, new) = closer;
            compared = compare(&base, &new)?;
        }
        if roots_seen.are_shown_better(&compared) {
            return Ok((compared, [base, new]));
        }
        let note = compared.test.note.clone();
        let is_quick = is_quick_to_compare
            && [&base, &new].iter().all(|subject| {
                subject.case.first().millis < QUICK
                    || subject.case.first().outcome == Outcome::Timeout
            });
        // The versions take turns, so that a drifting clock cannot pass for a difference between them.
        let mut round = 0;
        while is_open(&compared) && round < rounds(is_quick, base.is_noisy() || new.is_noisy()) {
            if self.is_one_version
                && began.elapsed() >= NOISE_TIME
                && compared.test.base == compared.test.new
            {
                return Ok((as_noise(compared), [base, new]));
            }
            base.rerun(0)?;
            new.rerun(0)?;
            round += 1;
            if base.is_noisy() || new.is_noisy() {
                if spent.get() >= COMPARING_TIME && compared.test.base == compared.test.new {
                    return Ok((as_noise(compared), [base, new]));
                }
                compared = compare(&base, &new)?;
            }
            if roots_seen.is_familiar(&compared) {
                return Ok((compared, [base, new]));
            }
        }
        // Calls that could not be compared are only worth whole trees if that is steady. Those take two
        // builds, so here a slow test is rerun as often as a quick one, while there is time.
        if second_builds.is_none()
            && !is_open(&compared)
            && compared.test.doubt == Some(Doubt::Incomparable)
        {
            for round in 0..rounds(true, false) {
                let is_late = round > 0 && began.elapsed() >= STEADINESS_TIME;
                if is_late || base.is_noisy() || new.is_noisy() {
                    break;
                }
                base.rerun(0)?;
                new.rerun(0)?;
            }
            if base.is_noisy() || new.is_noisy() {
                compared.test.doubt = Some(Doubt::Noise);
            }
        }
        // A result that follows a hash map's order only varies with the seed.
        if is_open(&compared) && new.attempt.seed.is_some() {
            let (mut seeds, batch) = (0, rounds(is_quick, false));
            while seeds == 0 || (compared.needs_more_seeds && is_quick && seeds < MAX_SEEDS) {
                for variation in seeds + 1..=seeds + batch {
                    base.rerun(variation)?;
                    new.rerun(variation)?;
                }
                (seeds, compared) = (seeds + batch, compare(&base, &new)?);
            }
        }
        if let Some(second_builds) = second_builds.filter(|_| is_open(&compared))
            && compared.test.base == compared.test.new
            && (comparer.blames_unchanged_code(&compared) || second_builds.scripts_differ())
        {
            second_builds.rerun([&mut base, &mut new])?;
            compared = compare(&base, &new)?;
        }
        if is_open(&compared) && (base.is_distorted()? || new.is_distorted()?) {
            [&mut base, &mut new].into_iter().for_each(Subject::be_harmless);
            return self.settle(base, new);
        }
        if is_open(&compared)
            && second_builds.is_some()
            && new.print_values()? | base.print_values()?
        {
            compared = compare(&base, &new)?;
        }
        roots_seen.count_test(&compared);
        compared.test.note = compared.test.note.or(note);
        Ok((compared, [base, new]))
    }
}

/// With `n` more runs of each version, a coin's toss survives once in `2^(2n + 1)` times.
fn rounds(is_quick: bool, is_noisy: bool) -> u64 {
    match (is_quick, is_noisy) {
        (true, true) => 7,
        (true, false) | (false, true) => 3,
        (false, false) => 1,
    }
}

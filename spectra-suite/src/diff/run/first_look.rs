//! What is particular to runs that record only the edit: how they are made cheaply, and when one shows that
//! whole trees are needed.

use super::result::TestResult;
use crate::diff::built::Built;
use crate::runs::{Plan, SLOWDOWN, Subject, timeout_after};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use value_spectra::internal::{CaseId, Outcome, Run};
use value_spectra_compare::internal::{Comparer, Doubt, Verdict};
use value_spectra_runner::{FirstRun, Result, Test};

/// A test gets this long, beside a multiple of the time of the slowest program, where that is known.
const PATIENCE: Duration = Duration::from_secs(15);

const LONG_RUN: Duration = Duration::from_secs(5);
/// So many tests say too little about the rest.
const FEW_TESTS: usize = 8;

pub(in crate::diff) struct FirstLook<'a> {
    built: &'a Built,
    first: &'a FirstRun,
    /// For each version, the functions of which every call is summed.
    watched: [Vec<String>; 2],
    /// More than functions has changed, so any function may give other values.
    may_begin_anywhere: bool,
    /// A file differs that is neither a source nor prose, so nothing says which functions use it.
    has_other_data: bool,
    needs_whole_trees: AtomicBool,
    /// The tests that have failed in any run of the light build.
    failed: Mutex<BTreeSet<CaseId>>,
    /// Those that have not run the edit in a process of their own.
    unreached: Mutex<BTreeSet<CaseId>>,
    /// The keys of the new version's functions that may have changed.
    changed: BTreeSet<String>,
    /// The tests that ran none of them in two builds, and gave no reason to record whole trees. Each has
    /// what keeps its verdict from being `same`, if anything does.
    cleared: Mutex<BTreeMap<CaseId, Option<Doubt>>>,
    /// How many other tests have a result.
    uncleared: AtomicUsize,
}

impl<'a> FirstLook<'a> {
    pub fn new(comparer: &Comparer<'_>, built: &'a Built, first: &'a FirstRun) -> FirstLook<'a> {
        let [base, new] = &built.versions;
        let mut endings =
            base.differing_paths(new).map(|path| path.extension().unwrap_or_default());
        FirstLook {
            built,
            first,
            watched: comparer.watched_in_any_test(),
            may_begin_anywhere: comparer.untraced_change().is_some(),
            has_other_data: endings.any(|ending| ending != "rs" && ending != "md"),
            needs_whole_trees: AtomicBool::new(false),
            failed: Mutex::new(first.failed.clone()),
            unreached: Mutex::default(),
            changed: comparer
                .changed_functions()
                .filter_map(|([_, new], _)| Some(new?.key.clone()))
                .collect(),
            cleared: Mutex::default(),
            uncleared: AtomicUsize::new(0),
        }
    }

    /// Whether some test has shown that it does.
    pub fn needs_whole_trees(&self) -> bool {
        self.needs_whole_trees.load(Ordering::Relaxed)
    }

    /// Once whole trees are needed, a further light run is only worth its time if it is likely to clear its test.
    pub(super) fn goes_on(&self) -> bool {
        let cleared = self.cleared.lock().unwrap_or_else(PoisonError::into_inner).len();
        !self.needs_whole_trees()
            || (!self.built.is_one_build
                && self.uncleared.load(Ordering::Relaxed) <= cleared + FEW_TESTS)
    }

    /// The tests that need not be recorded again.
    pub fn cleared(&self) -> BTreeSet<CaseId> {
        self.cleared.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    /// One run of `test` on a `side` that reads all there is to read, if the test passes so; or hangs,
    /// after the `other` version has passed.
    pub(super) fn run(
        &self,
        side: usize,
        test: &'a Test,
        plan: &Plan,
        other: Option<&Run>,
    ) -> Result<Option<Subject<'a>>> {
        let unknown = PATIENCE + self.first.longest * SLOWDOWN;
        let timeout = plan.timeout.or(other.map(timeout_after)).unwrap_or(unknown);
        let longest = self.first.longest.min(LONG_RUN);
        let sleep = other.map_or(longest, |run| Duration::from_millis(run.millis));
        let (build, watched) = (&self.built.builds[side], &self.watched[side]);
        let subject = Subject::at_once(build, test, plan, timeout, sleep, watched)?;
        let outcome = subject.case.first().outcome;
        if other.is_some() && subject.has_failed() {
            self.note_failure(&test.id);
        }
        Ok((outcome == Outcome::Passed || (outcome == Outcome::Timeout && other.is_some()))
            .then_some(subject))
    }

    /// Whether `test` has failed among the other tests of its program, and those take long to run again.
    pub fn has_failed_in_long_run(&self, test: &CaseId) -> bool {
        self.first.failed.contains(test) && self.first.longest >= LONG_RUN
    }

    /// Hears of a failing run, which may be the only one of a new race.
    pub(super) fn note_failure(&self, test: &CaseId) {
        self.failed.lock().unwrap_or_else(PoisonError::into_inner).insert(test.clone());
    }

    /// Adds to `results` what only the light runs have shown. The judge asks for many passes of a test that
    /// has failed in one, even if its later runs have all passed.
    pub fn recall(&self, results: &mut [TestResult]) {
        let failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        let cleared = self.cleared.lock().unwrap_or_else(PoisonError::into_inner);
        for TestResult { compared, was_restarted, .. } in results {
            let test = &mut compared.test;
            *was_restarted |= failed.contains(&test.id);
            test.doubt = test.doubt.or(cleared.get(&test.id).copied().flatten());
        }
    }

    /// Hears of a test that did not run the edit. If it did so in the first run, it may now use what that
    /// run has left in its files, and only a tree for each version can tell them apart.
    pub(super) fn note_unreached(&self, test: &CaseId) {
        let mut unreached = self.unreached.lock().unwrap_or_else(PoisonError::into_inner);
        unreached.insert(test.clone());
        let mut groups = self.first.suspects.iter().filter(|group| group.contains(test));
        let has_stopped = groups.any(|group| group.iter().all(|id| unreached.contains(id)));
        self.needs_whole_trees.fetch_or(has_stopped, Ordering::Relaxed);
    }

    /// Hears of a test that has just passed on the base and failed on the new version. If it failed in
    /// the first run too, that is seldom chance, and further light runs would only put off whole trees.
    pub(super) fn note_new_failure(&self, test: &CaseId) {
        self.needs_whole_trees.fetch_or(self.first.failed.contains(test), Ordering::Relaxed);
    }

    /// The tests that passed in the first run, which left open whether they run the edit: those that have
    /// since been seen not to, and the others.
    pub fn unreached_and_unknown(&self) -> (BTreeSet<CaseId>, BTreeSet<CaseId>) {
        let FirstRun { ended, failed, far_from_edit, suspects, .. } = self.first;
        let alone = suspects.iter().filter(|group| group.len() == 1);
        let in_edit = &BTreeSet::from_iter(alone.flatten().cloned());
        let unreached = self.unreached.lock().unwrap_or_else(PoisonError::into_inner);
        let open = ended
            .keys()
            .filter(|id| [failed, far_from_edit, in_edit].iter().all(|known| !known.contains(id)));
        open.cloned().partition(|id| unreached.contains(id))
    }

    /// Hears of a test's result. Whole trees are needed if it differs; or if some of its own values were
    /// set aside, and the functions that were not recorded could show what those hide.
    pub(super) fn note(&self, result: &TestResult) {
        let test = &result.compared.test;
        let is_newly_flaky = result.has_flaked && result.tallies[0].failed == 0;
        let fails_only_now = test.new.is_failure() && !test.base.is_failure() && !test.flaky;
        let may_hide_more = match test.doubt {
            Some(Doubt::SetAside | Doubt::Incomparable) => true,
            Some(Doubt::Edited) => self.may_begin_anywhere,
            Some(Doubt::Noise | Doubt::Budget) => self.has_other_data,
            _ => false,
        };
        let is_needed = test.deviated || is_newly_flaky || fails_only_now || may_hide_more;
        if is_needed {
            let roots =
                Vec::from_iter(result.compared.likeliest_roots().map(|root| root.headline()));
            tracing::info!(test = test.id.name, ?roots, ?test.outputs, ?test.doubt, "whole trees are needed");
        }
        self.needs_whole_trees.fetch_or(is_needed, Ordering::Relaxed);
        let is_cleared = !self.built.is_one_build
            && !is_needed
            && matches!(
                test.verdict(),
                Verdict::Same | Verdict::Unknown(Doubt::Noise | Doubt::Budget)
            )
            && result.tallies.iter().all(|tally| tally.failed == 0)
            && !result.called.iter().any(|key| self.changed.contains(key));
        match is_cleared {
            true => {
                _ = self
                    .cleared
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(test.id.clone(), result.compared.doubt())
            }
            false => _ = self.uncleared.fetch_add(1, Ordering::Relaxed),
        }
    }
}

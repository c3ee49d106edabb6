//! Keeps tests that hang from holding a comparison up.

use crate::runs::{FIRST_TIMEOUT, Plan, Subject};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use value_spectra::internal::{CallId, Ending, Outcome, Run};
use value_spectra_runner::{Build, Result, Test};

/// So many tests wait out their time in one function. A further one that is stuck there need not.
const ENOUGH: usize = 2;
/// How long a test may run on the base before the new version is asked how long it should take.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Hangs {
    /// How many tests have hung on the new version in the function with each key.
    places: Mutex<BTreeMap<String, usize>>,
    ended_early: AtomicUsize,
}

/// The keys of the product's functions that were running when it was ended, outermost first.
fn stuck_in(run: &Run) -> Result<Vec<String>> {
    if run.outcome != Outcome::Timeout {
        return Ok(vec![]);
    }
    let tree = run.tree()?;
    let open = (0..tree.calls.len() as CallId)
        .filter(|&id| tree.call(id).ending == Ending::Unfinished && !tree.site(id).is_test);
    Ok(open.map(|id| tree.site(id).key.clone()).collect())
}

impl Hangs {
    /// A test's first run on the base, unless it takes so long that it may hang.
    pub fn begin_patiently<'b>(
        &self,
        base: &'b Build,
        test: &'b Test,
        plan: &Plan,
    ) -> Result<Option<Subject<'b>>> {
        if plan.timeout.is_some() {
            return Subject::begin(base, test, plan, None).map(Some);
        }
        let mut subject =
            Subject::begin(base, test, &Plan { timeout: Some(PATIENCE), ..plan.clone() }, None)?;
        subject.attempt.timeout = FIRST_TIMEOUT;
        Ok((subject.case.first().outcome != Outcome::Timeout).then_some(subject))
    }

    /// A short run on the new version, if the test gets stuck where enough others have. `usual` is its
    /// run on the base.
    pub fn end_early<'b>(
        &self,
        new: &'b Build,
        test: &'b Test,
        plan: &Plan,
        usual: &Run,
    ) -> Result<Option<Subject<'b>>> {
        let has_hung = |key: &String| self.places().get(key) >= Some(&ENOUGH);
        if usual.outcome != Outcome::Passed
            || !usual.after.is_empty()
            || !usual.called.iter().any(has_hung)
        {
            return Ok(None);
        }
        let brief = Subject::briefly(new, test, plan, usual)?;
        let is_stuck = stuck_in(brief.case.first())?.iter().any(has_hung);
        self.ended_early.fetch_add(is_stuck.into(), Ordering::Relaxed);
        Ok(is_stuck.then_some(brief))
    }

    /// Notes where a test that had its full time on the new version hung, if it did.
    pub fn add(&self, new: &Subject<'_>, usual: &Run) -> Result<()> {
        let is_shared =
            |key: &String| usual.outcome == Outcome::Passed && usual.called.contains(key);
        if let Some(innermost) = stuck_in(new.case.first())?.into_iter().rfind(is_shared) {
            *self.places().entry(innermost).or_default() += 1;
        }
        Ok(())
    }

    /// A sentence on the tests that were ended early, if any were.
    pub fn note(&self) -> Option<String> {
        let count = self.ended_early.load(Ordering::Relaxed);
        (count > 0).then(|| format!("{count} of the tests that hang were ended early, since they were stuck where others had waited out their time"))
    }

    fn places(&self) -> MutexGuard<'_, BTreeMap<String, usize>> {
        self.places.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

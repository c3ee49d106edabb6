//! Where tests have hung so far. Once several have waited out their time in one function, a test that
//! is stuck there need not.

use crate::runs::{Plan, Subject};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use value_spectra::internal::{CallId, Ending, Outcome, Run};
use value_spectra_runner::{Build, Result, Test};

/// So many tests wait in full.
const ENOUGH: usize = 2;

/// How many tests have hung in the function with each key.
#[derive(Default)]
pub(super) struct Hangs(Mutex<BTreeMap<String, usize>>);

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
    /// As [`Subject::start`].
    pub fn start<'b>(
        &self,
        build: &'b Build,
        test: &'b Test,
        plan: &Plan,
        base: Option<&Run>,
    ) -> Result<Subject<'b>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(usual) = base.filter(|run| run.outcome == Outcome::Passed && run.after.is_empty())
        else {
            return Subject::start(build, test, plan, base);
        };
        let has_hung = |key: &String| known().get(key) >= Some(&ENOUGH);
        if usual.called.iter().any(has_hung) {
            let mut brief = Subject::briefly(build, test, plan, usual)?;
            if stuck_in(brief.case.first())?.iter().any(has_hung) {
                brief.is_ended_early = true;
                return Ok(brief);
            }
        }
        let subject = Subject::start(build, test, plan, base)?;
        if let Some(innermost) =
            stuck_in(subject.case.first())?.into_iter().rfind(|key| usual.called.contains(key))
        {
            *known().entry(innermost).or_default() += 1;
        }
        Ok(subject)
    }
}

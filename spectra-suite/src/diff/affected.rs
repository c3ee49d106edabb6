//! Finds the tests that an edit cannot reach.

use super::lend::Lent;
use crate::runs::runnable;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Archive, Case, CaseId, Outcome, Run};
use value_spectra_runner::{Build, Impact, Result, Snapshot, cores, in_parallel};

/// Runs on the base that stand for both versions. Their calls are forgotten.
pub(super) type Unreached = BTreeMap<CaseId, Case>;

/// Those tests of `new` whose calls in `base` reach no edited function; or else why the edit may
/// reach any.
pub(super) fn unreached(
    new: &Build,
    base: &Archive,
    lent: &Lent,
    version: &Snapshot,
) -> Result<std::result::Result<Unreached, String>> {
    let mut edited = match new.impact([&lent.original, version], &base.catalog) {
        Impact::Functions(edited) => edited,
        Impact::Everything(reason) => return Ok(Err(reason)),
    };
    edited.extend(
        base.catalog
            .functions
            .iter()
            .filter(|function| lent.has(&function.path))
            .map(|function| function.key.clone()),
    );
    let functions = base.catalog.functions.iter().filter(|function| function.is_product());
    let product: BTreeSet<_> = functions.map(|function| &function.key).collect();
    // A test that seems to call nothing may do its work in a process that is not recorded.
    let is_wholly_seen = |run: &Run| {
        run.outcome == Outcome::Passed
            && !run.is_cut_short
            && run.note.is_none()
            && run.called.iter().any(|key| product.contains(key))
    };
    let is_unreached =
        |run: &Run| is_wholly_seen(run) && !run.called.iter().any(|key| edited.contains(key));
    let mut tests = runnable(new);
    // A doctest's own code is not recorded.
    tests.retain(|test| test.id.kind != "doc");
    let all = in_parallel(&tests, cores(), |test| {
        let mut case = base.case(&test.id)?.filter(|case| is_unreached(case.first()));
        case.iter_mut().flat_map(|case| &mut case.runs).for_each(Run::forget_calls);
        Result::Ok(case.map(|case| (case.id.clone(), case)))
    })?;
    Ok(Ok(all.into_iter().flatten().collect()))
}

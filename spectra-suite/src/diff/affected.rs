//! Leaves out the tests that an edit cannot reach.

use super::lend::Lent;
use crate::runs::runnable;
use std::collections::BTreeSet;
use value_spectra::internal::{Archive, Outcome, Run};
use value_spectra_runner::{Build, Impact, Result, Snapshot};

/// Skips those tests of `new` whose calls in `base` reach no edited function. Returns a sentence
/// on what it chose.
pub(crate) fn select(
    new: &mut Build,
    base: &Archive,
    lent: &Lent,
    version: &Snapshot,
) -> Result<String> {
    let mut edited = match new.impact([&lent.original, version], &base.catalog) {
        Impact::Functions(edited) => edited,
        Impact::Everything(reason) => return Ok(format!("--affected ran every test: {reason}")),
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
    let all = runnable(new).len();
    // A doctest's own code is not recorded.
    for test in new.tests.iter_mut().filter(|test| test.excuse.is_none() && test.id.kind != "doc") {
        let is_unaffected =
            |run: &Run| is_wholly_seen(run) && !run.called.iter().any(|key| edited.contains(key));
        if base.case(&test.id)?.is_some_and(|case| is_unaffected(case.first())) {
            test.excuse = Some(Outcome::Skipped);
        }
    }
    Ok(format!(
        "--affected ran {} of {all} tests; the others call no edited function",
        runnable(new).len()
    ))
}

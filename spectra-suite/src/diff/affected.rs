//! Finds the tests that an edit cannot reach.

use super::lend::Lent;
use crate::runs::runnable;
use std::collections::BTreeSet;
use value_spectra::internal::{Case, CaseId, Catalog, Outcome};
use value_spectra_runner::{Build, Impact, Snapshot};

/// An edit that a test can only reach through a recorded call.
pub(super) struct TracedEdit {
    /// The keys of the base's functions that it changed.
    edited: BTreeSet<String>,
    /// The keys of all the base's functions that are no test code.
    product: BTreeSet<String>,
    /// The tests whose calls show all that they run.
    tests: BTreeSet<CaseId>,
}

impl TracedEdit {
    /// The edit that leads from `base` to `version`, whose build is `new`; or else why it may reach
    /// any test.
    pub fn find(
        base: &Catalog,
        lent: &Lent,
        version: &Snapshot,
        new: &Build,
    ) -> Result<TracedEdit, String> {
        let mut edited = match new.impact([&lent.original, version], base) {
            Impact::Functions(edited) => edited,
            Impact::Everything(reason) => return Err(reason),
        };
        let lent = base.functions.iter().filter(|function| lent.has(&function.path));
        edited.extend(lent.map(|function| function.key.clone()));
        let product = base.functions.iter().filter(|function| function.is_product());
        // A doctest's own code is not recorded.
        let tests = runnable(new).into_iter().filter(|test| test.id.kind != "doc");
        Ok(TracedEdit {
            edited,
            product: product.map(|function| function.key.clone()).collect(),
            tests: tests.map(|test| test.id.clone()).collect(),
        })
    }

    /// Whether the test that ran so on the base must run alike on the new version.
    pub fn spares(&self, base: &Case) -> bool {
        let run = base.first();
        let calls = |keys: &BTreeSet<String>| run.called.iter().any(|key| keys.contains(key));
        // A test that seems to call nothing may do its work in a process that is not recorded.
        let is_wholly_seen = !run.is_cut_short && run.note.is_none() && calls(&self.product);
        self.tests.contains(&base.id)
            && run.outcome == Outcome::Passed
            && is_wholly_seen
            && !calls(&self.edited)
    }
}

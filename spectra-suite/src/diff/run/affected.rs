//! Tells from its run on the base whether an edit can reach a test.

use crate::diff::built::{Built, Depth};
use std::collections::BTreeSet;
use value_spectra::internal::{Case, Function, Outcome};
use value_spectra_compare::internal::Comparer;

/// By these, a test starts a process that is not recorded. A build with a switch notes the second kind.
const ESCAPES: [&str; 2] = ["fork", "env_clear"];

/// An edit that a test can only reach through a recorded call.
pub(super) struct TracedEdit {
    /// The keys of the base's functions that it changed.
    edited: BTreeSet<String>,
    /// The keys of the base's functions of which a call shows that a test is being recorded.
    telling: BTreeSet<String>,
}

impl TracedEdit {
    /// The edit; or else why it may reach any test.
    pub fn find(comparer: &Comparer<'_>, built: &Built) -> Result<TracedEdit, String> {
        let base = &built.builds[0].catalog;
        if let Some(reason) = comparer.untraced_change().or(built.given.wide_change()) {
            return Err(reason.to_owned());
        }
        let escapes = if built.is_one_build { &ESCAPES[..1] } else { &ESCAPES };
        if let Some(word) = escapes.iter().find(|word| base.may_name(word)) {
            return Err(format!(
                "a source names {word}, so a test may start a process that is not recorded"
            ));
        }
        let key = |function: &Function| function.key.clone();
        let changed = comparer.changed_functions().filter_map(|([before, _], _)| before);
        let given = base.functions.iter().filter(|function| built.given.has(&function.path));
        Ok(TracedEdit {
            edited: changed.chain(given).map(key).collect(),
            telling: base
                .functions
                .iter()
                .filter(|function| function.is_product() || built.depth != Depth::WholeTrees)
                .map(key)
                .collect(),
        })
    }

    /// Whether the test that ran so on the base must run alike on the new version.
    pub fn spares(&self, base: &Case) -> bool {
        let run = base.first();
        let calls = |keys: &BTreeSet<String>| run.called.iter().any(|key| keys.contains(key));
        // A test that seems to call nothing may do its work in a process that is not recorded.
        let is_wholly_seen = !run.is_cut_short && run.note.is_none() && calls(&self.telling);
        // A doctest's own code is not recorded.
        base.id.kind != "doc"
            && run.outcome == Outcome::Passed
            && is_wholly_seen
            && !calls(&self.edited)
    }
}

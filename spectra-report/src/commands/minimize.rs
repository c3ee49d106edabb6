//! What `minimize` chose.

use crate::formats::json::object;
use serde_json::json;
use std::collections::HashSet;
use value_spectra_compare::internal::printable;
use value_spectra_suite::Minimized;

/// One name to a line, as a test program's `--exact` takes them.
pub fn human(found: &Minimized) -> String {
    let mut listed = HashSet::new();
    found
        .tests
        .iter()
        .filter(|test| listed.insert(&test.name))
        .map(|test| printable(&test.name) + "\n")
        .collect()
}

/// For programs.
pub fn json(found: &Minimized) -> String {
    let tests = found
        .tests
        .iter()
        .map(|test| json!({"package": test.package, "target": test.target, "name": test.name}));
    object(
        json!({"tests": tests.collect::<Vec<_>>(), "of": found.of, "kept": found.kept, "skipped": found.skipped}),
    )
}

//! One JSON object for programs to read. `docs/command.md` lists its keys.

use crate::Report;
use serde::Serialize;
use serde_json::json;
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Test, Totals};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    roots: &'a [Root],
    tests: &'a [Test],
    capture: Totals,
    unchecked: serde_json::Value,
    noise: Vec<serde_json::Value>,
    notes: &'a [String],
}

/// A comparison.
pub fn json(report: &Report<'_>) -> String {
    let found = report.conclusion;
    let limited = found.limited.iter().map(|(place, reason)| json!({"function": place.function, "file": place.file, "line": place.line, "reason": reason}));
    text(&Document {
        format: FORMAT,
        roots: &found.roots,
        tests: &found.tests,
        capture: found.capture,
        unchecked: json!({"not_run": found.not_run, "no_difference": found.no_difference, "limited": limited.collect::<Vec<_>>()}),
        noise: found
            .noise
            .iter()
            .map(|(function, value)| json!({"function": function, "value": value}))
            .collect(),
        notes: &found.notes,
    })
}

/// What `record` captured.
pub fn recorded(capture: Totals) -> String {
    text(&json!({"format": FORMAT, "capture": capture}))
}

pub(crate) fn text(document: &impl Serialize) -> String {
    // GitHub takes `##[` for a command wherever it stands, and it can only stand in a string.
    serde_json::to_string_pretty(document)
        .expect("every key is a string")
        .replace("##[", r"#\u0023[")
        + "\n"
}

//! One JSON object for programs to read. `docs/command.md` lists its keys.

use crate::model::report::Report;
use serde_json::{Value, json};
use value_spectra_compare::internal::{Explored, Totals};

const FORMAT: u32 = 1;

/// A comparison.
pub fn json(report: &Report<'_>) -> String {
    object(comparison(report))
}

pub(crate) fn comparison(report: &Report<'_>) -> Value {
    let found = report.comparison;
    let limited = found.limited.iter().map(|(place, reason)| {
        json!({"function": place.function, "file": place.file, "line": place.line, "reason": reason})
    });
    let noise =
        found.noise.iter().map(|(function, value)| json!({"function": function, "value": value}));
    let mut keys = json!({ "roots": found.roots,
        "tests": found.tests,
        "compared": found.tests.iter().filter(|test| test.is_compared()).count(),
        "capture": found.capture,
        "unchecked": {"lines_not_run": Vec::from_iter(found.lines_not_run()), "not_run": found.not_run, "no_difference": found.no_difference, "partly_compared": found.partly_compared, "limited": limited.collect::<Value>()},
        "noise": noise.collect::<Value>(),
        "notes": found.notes, });
    if let Some(Explored { runs, seconds, lines, unexplained, .. }) = &found.explored {
        let lines = lines.iter().map(|each| json!({"function": each.function, "file": each.file, "lines": each.lines, "inputs": each.runs}));
        keys["explored"] = json!({"runs": runs, "seconds": seconds, "lines": lines.collect::<Value>(), "unexplained": unexplained});
    }
    keys
}

/// What `record` captured.
pub fn recorded(capture: Totals) -> String {
    object(json!({"capture": capture}))
}

/// The object `keys` as text, with the format's number.
pub(crate) fn object(mut keys: Value) -> String {
    keys["format"] = FORMAT.into();
    // GitHub takes `##[` for a command wherever it stands, and it can only stand in a string.
    format!("{keys:#}\n").replace("##[", r"#\u0023[")
}

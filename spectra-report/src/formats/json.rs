//! One JSON object for programs to read. `docs/command.md` lists its keys.

use crate::model::report::Report;
use serde_json::{Value, json};
use value_spectra_compare::internal::{Example, Explored, Test, Totals, Verdict};
use value_spectra_compare::{Difference, Root};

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
    let roots = found.roots.iter().map(|each| {
        let mut keys = root(each);
        keys["fails"] = each.fails(report.fail_on).into();
        keys
    });
    let lines_not_run = found
        .lines_not_run()
        .map(|each| json!({"function": each.function, "file": each.file, "lines": each.lines}));
    let mut keys = json!({ "roots": Value::from_iter(roots),
        "tests": Value::from_iter(found.tests.iter().map(test)),
        "compared": found.tests.iter().filter(|test| test.is_compared()).count(),
        "passing_doctests": found.passing_doctests,
        "missing_outcomes": found.missing_outcomes,
        "capture": totals(found.capture),
        "unchecked": {"lines_not_run": Value::from_iter(lines_not_run), "not_run": found.not_run, "no_difference": found.no_difference, "partly_compared": found.partly_compared, "limited": limited.collect::<Value>()},
        "noise": noise.collect::<Value>(),
        "notes": found.notes, });
    if let Some(Explored { runs, runs_through_edits, seconds, lines, unexplained, .. }) =
        &found.explored
    {
        let lines = lines.iter().map(|each| json!({"function": each.function, "file": each.file, "lines": each.lines, "inputs": each.runs}));
        keys["explored"] = json!({"runs": runs, "runs_through_edits": runs_through_edits, "seconds": seconds, "lines": lines.collect::<Value>(), "unexplained": unexplained});
    }
    keys
}

pub(crate) fn root(root: &Root) -> Value {
    let edits = root
        .edits
        .iter()
        .chain(&root.partners)
        .map(|edit| json!({"file": edit.file, "lines": edit.lines}));
    let seen_in = root.seen_in.as_ref().map(
        |seen| json!({"function": seen.function, "differences": differences(&seen.differences)}),
    );
    let always = json!({
        "function": root.function, "file": root.file, "line": root.line,
        "kind": root.kind, "reach": root.reach, "certainty": root.certainty, "tests": root.tests,
        "input": root.input, "differences": differences(&root.differences), "stretch": root.stretch,
        "via": root.via, "spread": root.spread, "shared_caller": root.shared_caller,
        "alternatives": root.alternatives, "owes": root.owes, "more_inputs": root.more_inputs,
    });
    let known = [
        ("lines", json!(root.lines)),
        ("edits", edits.collect()),
        ("lost_calls", json!(root.lost_calls)),
        ("panic", json!(root.panic)),
        ("seen_in", json!(seen_in)),
        ("package", json!(root.package)),
        ("upgrade", json!(root.upgrade)),
        ("call", json!(root.call.as_ref().map(example))),
        ("test_call", json!(root.test_call.as_ref().map(example))),
        ("other_inputs", root.other_inputs.iter().map(example).collect()),
        ("reproducer", json!(root.reproducer)),
        ("search", json!(root.lead)),
    ];
    with_known(always, known)
}

fn test(test: &Test) -> Value {
    let (verdict, doubt) = match test.verdict() {
        Verdict::Same => ("same", None),
        Verdict::Differs => ("differs", None),
        Verdict::Unknown(doubt) => ("unknown", Some(doubt.to_string())),
    };
    let note =
        doubt.into_iter().chain(test.note.clone()).reduce(|why, more| format!("{why}; {more}"));
    let always = json!({
        "package": test.id.package, "target": test.id.target, "name": test.id.name,
        "base": test.base, "new": test.new, "verdict": verdict, "note": note,
        "deviated": test.deviated, "flaky": test.flaky, "newly_flaky": test.newly_flaky,
        "known_flake": test.known_flake, "edited": test.edited, "added": test.added,
    });
    with_known(always, [("outputs", differences(&test.outputs))])
}

fn example(Example { function, input, differences: all }: &Example) -> Value {
    json!({"function": function, "input": input, "differences": differences(all)})
}

pub(crate) fn differences(all: &[Difference]) -> Value {
    let sides = |each: &Difference| json!({"path": each.path, "base": each.base, "new": each.new});
    let with_printed = |each: &Difference| {
        with_known(sides(each), [("printed", json!(each.printed.as_deref().map(sides)))])
    };
    all.iter().map(with_printed).collect()
}

fn totals(Totals { functions, instrumented, capture }: Totals) -> Value {
    with_known(
        json!(capture),
        [("functions", functions.into()), ("instrumented", instrumented.into())],
    )
}

/// The object `keys`, with those `others` that are neither null nor empty.
fn with_known<const N: usize>(mut keys: Value, others: [(&str, Value); N]) -> Value {
    let known = others.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
    known.for_each(|(key, value)| keys[key] = value);
    keys
}

/// What `record` captured.
pub fn recorded(capture: Totals) -> String {
    object(json!({"capture": totals(capture)}))
}

/// The object `keys` as text, with the format's number.
pub(crate) fn object(mut keys: Value) -> String {
    keys["format"] = FORMAT.into();
    // GitHub takes `##[` for a command wherever it stands, and it can only stand in a string.
    format!("{keys:#}\n").replace("##[", r"#\u0023[")
}

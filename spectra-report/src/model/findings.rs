//! What fails a run: a root, or a test whose change no root explains.

use super::listing;
use super::report::{Report, tests_of};
use serde::Serialize;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Line, Test, printable};
use value_spectra_compare::{Difference, Root};

const MAX_WIDTH: usize = 200;

/// One finding, as every format shows it.
#[derive(Serialize)]
pub(crate) struct Finding<'r> {
    #[serde(skip)]
    pub root: Option<&'r Root>,
    /// The root's reach, or `test`.
    pub word: String,
    pub headline: String,
    /// The evidence.
    pub lines: Vec<Line>,
}

/// Whether a root's evidence has the edit to its function. A format may show the source instead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edit {
    Shown,
    LeftOut,
}

/// The roots, best first, and then the tests.
pub(crate) fn all<'r>(report: &'r Report<'_>, edit: Edit) -> impl Iterator<Item = Finding<'r>> {
    let tests = report.unexplained().map(|test| of_test(test));
    report.roots().map(move |root| of_root(root, report, edit)).chain(tests)
}

pub(crate) fn of_root<'r>(root: &'r Root, report: &Report<'_>, edit: Edit) -> Finding<'r> {
    let mut lines = root.evidence();
    let first = report.comparison.tests.iter().find(|test| test.label == root.tests[0]);
    let differing = first.iter().flat_map(|test| &test.outputs);
    lines.extend(outputs(differing.filter(|output| !root.differences.contains(output))));
    lines.extend(if edit == Edit::Shown { listing::hunk(root) } else { vec![] });
    let tests = root.tests_line();
    lines.push(Line { text: format!("{} ({})", tests.text, fate(root, report)), ..tests });
    Finding { root: Some(root), word: root.reach.to_string(), headline: root.headline(), lines }
}

/// How a root's tests ended.
fn fate(root: &Root, report: &Report<'_>) -> String {
    let showing = tests_of([root]);
    let tests: Vec<_> = report
        .comparison
        .tests
        .iter()
        .filter(|test| showing.contains(test.label.as_str()))
        .collect();
    let failing = tests.iter().filter(|test| test.newly_fails()).count();
    match (failing, tests.len()) {
        (0, all) if tests.iter().all(|test| test.base == Outcome::Passed) => {
            format!("{} on both versions", if all == 1 { "passes" } else { "pass" })
        }
        (0, _) => "none newly failing".to_owned(),
        (1, 1) => "newly failing".to_owned(),
        (failing, _) => format!("{failing} newly failing"),
    }
}

/// A test whose change no root explains.
pub(crate) fn of_test(test: &Test) -> Finding<'static> {
    let headline = match (test.base, test.new) {
        (Outcome::Absent, _) => "is new, and does not pass",
        (_, Outcome::Timeout) => "now runs out of time",
        (_, Outcome::Crashed) => "now crashes",
        _ if test.newly_fails() => "now fails",
        _ if !test.outputs.is_empty() => "gives another output",
        _ => "prints something else",
    };
    let cause = match (test.edited, test.base.ran()) {
        (true, _) => "; its own code was edited",
        (false, true) => "; no recorded call explains it",
        (false, false) => "",
    };
    let mut lines = outputs(test.outputs.iter());
    if let Some([base, new]) = &test.printed {
        lines.extend([line("printed", Some('-'), base), line("", Some('+'), new)]);
    }
    lines.extend(said(&test.failure));
    let headline = printable(&format!("{} {headline}{cause}", test.label));
    Finding { root: None, word: "test".to_owned(), headline, lines }
}

/// The first few of what differs in a program's outputs.
pub(crate) fn outputs<'d>(mut differences: impl Iterator<Item = &'d Difference>) -> Vec<Line> {
    const MAX_OUTPUTS: usize = 3;
    let pair = |Difference { path, base, new, .. }: &Difference| {
        [
            line("output", Some('-'), &format!("{path} = {base}")),
            line("", Some('+'), &format!("{path} = {new}")),
        ]
    };
    let mut lines: Vec<_> = differences.by_ref().take(MAX_OUTPUTS).flat_map(pair).collect();
    lines.extend(
        differences
            .next()
            .map(|_| line("", None, &format!("and {} more", differences.count() + 1))),
    );
    lines
}

fn line(label: &'static str, sign: Option<char>, text: &str) -> Line {
    Line { label, sign, text: printable(&format!("{text:.MAX_WIDTH$}")) }
}

/// The end of a failing test's message.
pub(crate) fn said(failure: &str) -> Vec<Line> {
    let is_message =
        |line: &&str| !line.starts_with("stack backtrace:") && !line.starts_with("note: run with");
    let said: Vec<_> =
        failure.lines().filter(|line| !line.is_empty()).take_while(is_message).collect();
    let last = said[said.len().saturating_sub(6)..].iter().enumerate();
    last.map(|(index, text)| line(if index == 0 { "said" } else { "" }, None, text)).collect()
}

/// Lines as plain text.
pub(crate) fn plain(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

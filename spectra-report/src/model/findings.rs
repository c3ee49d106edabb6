//! What a report shows in full: a root, or a test whose change no root explains.

use super::report::{Report, tests_of};
use super::summary::count;
use super::{intent, listing};
use serde::Serialize;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{
    Clue, Example, Form, Lead, Line, Reproducer, Test, Upgrade, printable,
};
use value_spectra_compare::{Difference, Root};

const MAX_WIDTH: usize = 200;
const MAX_CODE: usize = 50;

/// One finding, as every format shows it.
#[derive(Serialize)]
pub(crate) struct Finding<'r> {
    #[serde(skip)]
    pub root: Option<&'r Root>,
    /// How sure the root is, or `test`.
    pub word: String,
    pub headline: String,
    /// The evidence.
    pub lines: Vec<Line>,
    /// The label of the test, where no root explains it.
    pub test: Option<String>,
    /// A test to paste.
    pub reproducer: Option<Pasted>,
}

/// A test that a search wrote.
#[derive(Serialize)]
pub(crate) struct Pasted {
    /// A sentence that leads to it.
    pub lead: String,
    pub source: String,
}

impl From<&Reproducer> for Pasted {
    fn from(Reproducer { file, source }: &Reproducer) -> Pasted {
        Pasted {
            lead: printable(&format!(
                "At the end of {file}, this test passes before the edit and fails after it:"
            )),
            source: source.lines().map(|line| printable(line) + "\n").collect(),
        }
    }
}

/// Whether a root's evidence has the edit to its function. A format may show the source instead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edit {
    Shown,
    LeftOut,
}

/// The roots that fail, best first; then the tests; then the declared roots; and then the masked ones that a
/// search has cleared.
pub(crate) fn all<'r>(report: &'r Report<'_>, edit: Edit) -> impl Iterator<Item = Finding<'r>> {
    let finding = move |root| of_root(root, report, edit);
    report
        .roots()
        .map(finding)
        .chain(rootless(report))
        .chain(report.declared().chain(report.contained()).map(finding))
}

/// The findings that no root explains.
pub(crate) fn rootless<'r>(report: &'r Report<'_>) -> impl Iterator<Item = Finding<'r>> {
    let explored =
        report.comparison.explored.iter().flat_map(|explored| &explored.unexplained).map(|test| {
            Finding {
                root: None,
                word: "input".to_owned(),
                headline: "the versions differ on a varied input; no recorded call explains it"
                    .to_owned(),
                lines: vec![],
                test: None,
                reproducer: Some(test.into()),
            }
        });
    report.comparison.unexplained().map(of_test).chain(explored)
}

pub(crate) fn of_root<'r>(root: &'r Root, report: &Report<'_>, edit: Edit) -> Finding<'r> {
    let mut lines = root.evidence(report.form);
    let first = report.comparison.tests.iter().find(|test| test.label == root.tests[0]);
    let differing = first.iter().flat_map(|test| &test.outputs);
    lines.extend(outputs(differing.filter(|output| !root.differences.contains(output))));
    // An edit outside the function is in no listing of it.
    let is_elsewhere = |edit: &value_spectra_compare::internal::Edit| {
        root.lines.is_none_or(|lines| {
            edit.file != root.file || edit.lines[0] < lines[0] || edit.lines[0] > lines[1]
        })
    };
    lines.extend(if edit == Edit::Shown || root.edits.iter().any(is_elsewhere) {
        listing::hunk(root)
    } else {
        vec![]
    });
    lines.extend(reasons(root));
    lines.extend(root.lead.as_ref().map(search));
    let tests = root.tests_line();
    lines.push(Line { text: format!("{} ({})", tests.text, fate(root, report)), ..tests });
    lines.extend(upgrade(root, report.form));
    lines.extend(intent::lines(root, report));
    Finding {
        root: Some(root),
        word: root.word(),
        headline: root.headline(),
        lines,
        test: None,
        reproducer: root.reproducer.as_ref().map(Into::into),
    }
}

/// What a search made of a masked root.
fn search(lead: &Lead) -> Line {
    let text = match lead {
        Lead::Surfaced => "your tests hide it, but another input shows it to a caller".to_owned(),
        Lead::Contained { inputs } => format!(
            "{} ran through it, and none showed it to a caller, so it does not fail the run",
            count(*inputs, "input")
        ),
        Lead::Unsettled { reason } => {
            format!("it fails the run, since a caller may see it: {reason}")
        }
    };
    line("search", None, &text)
}

/// What to tell a dependency's authors, and how to do without its upgrade until they have answered.
fn upgrade(root: &Root, form: Form) -> Vec<Line> {
    let Some(Upgrade { name, from, to, undo }) = &root.upgrade else { return vec![] };
    let mut lines = vec![line("upgrade", None, &format!("{name} went from {from} to {to}"))];
    if let Some(Example { function, input, differences }) = &root.call {
        lines.push(line("call", None, function));
        lines.extend(
            input.iter().map(|(name, value)| Line::value("", &format!("  {name}"), value, form)),
        );
        for each in Difference::in_form(differences, form).into_iter().take(2) {
            let [base, new] = [from, to].map(|version| format!("{version}: {} = ", each.path));
            lines.extend(Line::pair("", [&base, &new], each));
        }
    }
    lines.extend(
        undo.iter()
            .enumerate()
            .map(|(at, step)| Line::new(if at == 0 { "undo" } else { "" }, None, step)),
    );
    lines
}

/// What the experiments showed.
fn reasons(root: &Root) -> Vec<Line> {
    let these = match (&root.edits[..], &root.clue) {
        ([_], None) => "this edit".to_owned(),
        ([], _) | (_, None) => "these edits".to_owned(),
        // The lines that are shown are then those of the clue.
        ([one], _) => format!("the edit at {}:{}", one.file, one.lines[0]),
        (all @ [first, ..], _) => {
            format!("{} edits from {}:{} on", all.len(), first.file, first.lines[0])
        }
    };
    let undone = root.undone_in.iter().map(|test| {
        let other = if root.partners.is_empty() {
            ""
        } else {
            "; nor with the other undone, so it takes both"
        };
        line("proof", None, &format!("with {these} undone, {test} no longer shows it{other}"))
    });
    let at = root.lines.map_or(root.line, |lines| lines[0]);
    let flat =
        |code: &str| format!("{:.MAX_CODE$}", Vec::from_iter(code.split_whitespace()).join(" "));
    let clue = root.clue.iter().map(|clue| match clue {
        Clue::Repair { line, from, to, is_whole, inputs } => format!(
            "with `{}` in place of `{}` on line {line}, the test {} as on the base; {}",
            flat(to),
            flat(from),
            if *is_whole { "behaves" } else { "ends and prints" },
            match inputs {
                Some([alike, all]) => {
                    format!("so do {alike} of {}", count(*all as u64, "varied input"))
                }
                None => "no other input was tried".to_owned(),
            }
        ),
        Clue::Commit { hash, .. } if hash.is_empty() => {
            format!("the finding came with the uncommitted edits, and is gone with line {at} undone")
        }
        Clue::Commit { hash, subject } => {
            format!("the finding came with commit {hash:.8}, and is gone there with line {at} undone: {subject}")
        }
        Clue::Local(Difference { path, base, new, .. }) => format!(
            "on line {at}, {path} first takes another value: {}, where the base has {}",
            flat(new),
            flat(base)
        ),
        Clue::OnlyHere => {
            format!("the call that deviates takes a way from line {at} that no other call takes")
        }
        Clue::Cleared => {
            "with its edits undone the test still deviates, so another cause was not found"
                .to_owned()
        }
        Clue::Last => "these are the last edited lines that ran before the value was wrong".to_owned(),
    });
    undone.chain(clue.map(|text| line("clue", None, &text))).collect()
}

/// How a root's tests ended.
pub(crate) fn fate(root: &Root, report: &Report<'_>) -> String {
    let showing = tests_of([root]);
    let tests: Vec<_> = report
        .comparison
        .tests
        .iter()
        .filter(|test| showing.contains(test.label.as_str()))
        .collect();
    let failing = tests.iter().filter(|test| test.newly_fails()).count();
    match (failing, tests.len()) {
        (0, _) if root.lead == Some(Lead::Surfaced) => "only the new test fails".to_owned(),
        _ if root.reproducer.is_some() && root.lead.is_none() => "written by the search".to_owned(),
        (0, all) if tests.iter().all(|test| test.base == Outcome::Passed) => {
            format!("{} on both versions", if all == 1 { "passes" } else { "pass" })
        }
        (0, all)
            if tests.iter().all(|test| test.base.is_failure() && test.new == Outcome::Passed) =>
        {
            format!(
                "{} on the base, and {} now",
                if all == 1 { "fails" } else { "fail" },
                if all == 1 { "passes" } else { "pass" }
            )
        }
        (0, _) => "none newly failing".to_owned(),
        (1, 1) if tests[0].newly_flaky => "newly flaky".to_owned(),
        (1, 1) => "newly failing".to_owned(),
        (failing, _) => format!("{failing} newly failing"),
    }
}

/// A test whose change no root explains.
pub(crate) fn of_test<'r>(test: &Test) -> Finding<'r> {
    let headline = match (test.base, test.new) {
        _ if test.newly_flaky => "now fails in some runs",
        _ if test.added => "is new, and does not pass",
        (_, Outcome::Timeout) => "now runs out of time",
        (_, Outcome::Crashed) => "now crashes",
        _ if test.newly_fails() => "now fails",
        _ if !test.outputs.is_empty() => "gives another output",
        _ => "prints something else",
    };
    let cause = match test {
        Test { edited: true, .. } => "; its own code was edited",
        Test { added: true, .. } => "",
        _ if !test.base.ran() => "; it did not run on the base",
        Test { reached_product: true, .. } => "; no recorded call explains it",
        _ if test.id.kind == "doc" => "; only `--doc` looks for a doctest's root",
        _ => "; it calls no recorded function",
    };
    let mut lines = outputs(test.outputs.iter());
    lines.extend(
        test.printed
            .iter()
            .flat_map(|texts| Line::pair("printed", [""; 2], &Difference::new("", texts))),
    );
    lines.extend(said(&test.failure));
    let headline = printable(&format!("{} {headline}{cause}", test.label));
    Finding {
        root: None,
        word: "test".to_owned(),
        headline,
        lines,
        test: Some(test.label.clone()),
        reproducer: None,
    }
}

/// The first few of what differs in a program's outputs.
pub(crate) fn outputs<'d>(mut differences: impl Iterator<Item = &'d Difference>) -> Vec<Line> {
    const MAX_OUTPUTS: usize = 3;
    let mut lines: Vec<_> = differences
        .by_ref()
        .take(MAX_OUTPUTS)
        .flat_map(|each| Line::at_path("output", each))
        .collect();
    lines.extend(
        differences
            .next()
            .map(|_| line("", None, &format!("and {} more", differences.count() + 1))),
    );
    lines
}

fn line(label: &'static str, sign: Option<char>, text: &str) -> Line {
    Line::cut(label, sign, text, MAX_WIDTH)
}

/// The lines of a failing test's message, without the advice and the backtrace that std adds.
pub(crate) fn message(failure: &str) -> impl Iterator<Item = &str> {
    let mut is_backtrace = false;
    failure.lines().filter(move |line| {
        is_backtrace =
            line.starts_with("stack backtrace:") || (is_backtrace && line.starts_with(' '));
        !(is_backtrace
            || line.is_empty()
            || line.starts_with("note: run with")
            || line.starts_with("note: Some details"))
    })
}

/// Its end.
pub(crate) fn said(failure: &str) -> Vec<Line> {
    let said = Vec::from_iter(message(failure));
    let last = said[said.len().saturating_sub(6)..].iter().enumerate();
    last.map(|(index, text)| line(if index == 0 { "message" } else { "" }, None, text)).collect()
}

/// Lines as plain text.
pub(crate) fn plain(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

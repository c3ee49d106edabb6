//! What every format lists: tests by what became of them, and what was not checked.

use crate::Report;
use serde::Serialize;
use std::collections::BTreeMap;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Group, Line, Place, Test, printable};
use value_spectra_compare::{Difference, Reach, Root};

const MAX_WIDTH: usize = 200;

#[derive(Serialize)]
pub(crate) struct List {
    /// For a terminal's margin.
    pub word: &'static str,
    pub title: &'static str,
    pub items: Vec<String>,
}

fn list(word: &'static str, title: &'static str, items: impl Iterator<Item = String>) -> List {
    List { word, title, items: items.map(|item| printable(&item)).collect() }
}

/// A group's word and title.
pub(crate) fn name(group: Group) -> (&'static str, &'static str) {
    match group {
        Group::NewlyFailing => ("Broken", "Newly failing"),
        Group::NewlyPassing => ("Mended", "Newly passing"),
        Group::Deviating => ("Deviating", "Passing but deviating"),
        Group::Flaky => ("Flaky", "Flaky"),
        Group::StillFailing => ("Failing", "Failing on both versions"),
        Group::Added => ("Added", "Added"),
        Group::Removed => ("Removed", "Removed"),
        Group::Unchanged => ("Unchanged", "Unchanged"),
        Group::Skipped => ("Skipped", "Skipped"),
    }
}

/// The groups that have tests.
pub(crate) fn tests(report: &Report<'_>) -> BTreeMap<Group, List> {
    let mut groups = BTreeMap::new();
    for test in &report.conclusion.tests {
        let (word, title) = name(test.group());
        groups
            .entry(test.group())
            .or_insert(List { word, title, items: vec![] })
            .items
            .push(printable(&test.label));
    }
    groups
}

/// What was folded, set aside or not seen. Empty lists are left out.
pub(crate) fn unchecked(report: &Report<'_>) -> Vec<List> {
    let found = report.conclusion;
    let place = |place: &Place| format!("{} ({}:{})", place.function, place.file, place.line);
    let folded = |reach: Reach| {
        found
            .roots
            .iter()
            .filter(move |root| root.reach == reach && reach < report.fail_on)
            .map(Root::headline)
    };
    let lists = [
        list(
            "Edited",
            "Tests whose own code was edited",
            found.tests.iter().filter(|test| test.edited).map(|test| test.label.clone()),
        ),
        list("Masked", "Roots that are only masked", folded(Reach::Masked)),
        list("Reshaped", "Functions that only make other calls", folded(Reach::Structural)),
        list("Not run", "Edited functions that no test runs", found.not_run.iter().map(place)),
        list(
            "Unchanged",
            "Edited functions that ran with no difference",
            found.no_difference.iter().map(place),
        ),
        list(
            "Limited",
            "Functions recorded lightly or not at all",
            found.limited.iter().map(|(function, reason)| format!("{}: {reason}", place(function))),
        ),
        list(
            "Noise",
            "Values set aside as noise",
            found.noise.iter().map(|(function, value)| format!("{function}: {value}")),
        ),
        list("Ignored", "Ignored or accepted", found.set_aside.iter().cloned()),
    ];
    lists.into_iter().filter(|list| !list.items.is_empty()).collect()
}

pub(crate) fn notes(report: &Report<'_>) -> Vec<String> {
    let of_tests = report
        .conclusion
        .tests
        .iter()
        .filter_map(|test| Some(format!("{}: {}", test.label, test.note.as_ref()?)));
    let flakes = report.conclusion.tests.iter().filter(|test| test.known_flake && test.new.ran());
    let flakes = flakes.map(|test| format!("{} is a known flake", test.label));
    report
        .conclusion
        .notes
        .iter()
        .cloned()
        .chain(flakes)
        .chain(of_tests)
        .map(|note| printable(&note))
        .collect()
}

/// The headline and evidence of a test whose change no root explains.
pub(crate) fn unexplained(test: &Test) -> (String, Vec<Line>) {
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
    (printable(&format!("{} {headline}{cause}", test.label)), lines)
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

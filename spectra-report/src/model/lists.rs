//! What every format lists: tests by what became of them, and what was not checked.

use super::report::Report;
use super::summary::{count, partial_doubt, passes_only_under_cargo, stretch};
use serde::Serialize;
use std::collections::BTreeMap;
use value_spectra_compare::internal::{EditedLines, Group, Place, printable};
use value_spectra_compare::{Reach, Root};

#[derive(Serialize)]
pub(crate) struct List {
    /// For a terminal's margin.
    pub word: &'static str,
    pub title: &'static str,
    pub items: Vec<String>,
    /// How many things its title names. One item may be several lines.
    pub count: usize,
    /// For each item, its numbered lines of source; or else nothing.
    pub code: Vec<Vec<(u32, String)>>,
}

pub(crate) fn list(
    word: &'static str,
    title: &'static str,
    items: impl Iterator<Item = String>,
) -> List {
    let items = Vec::from_iter(items.map(|item| printable(&item)));
    List { word, title, count: items.len(), items, code: vec![] }
}

fn of_lines<'l>(
    word: &'static str,
    title: &'static str,
    all: impl Iterator<Item = &'l EditedLines>,
) -> List {
    let all = Vec::from_iter(all);
    let code = |each: &&EditedLines| {
        (each.lines[0]..).zip(each.code.iter().map(|line| line.replace('\t', "    "))).collect()
    };
    List {
        count: all.iter().map(|each| each.numbers.len()).sum(),
        code: all.iter().map(code).collect(),
        ..list(word, title, all.iter().map(|each| format!("{} ({})", stretch(each), each.function)))
    }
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
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    report
        .comparison
        .tests
        .iter()
        .for_each(|test| groups.entry(test.group()).or_default().push(test.label.clone()));
    let listed = |(group, labels): (Group, Vec<_>)| {
        (group, list(name(group).0, name(group).1, labels.into_iter()))
    };
    groups.into_iter().map(listed).collect()
}

/// What was folded, set aside or not seen. Empty lists are left out.
pub(crate) fn unchecked(report: &Report<'_>) -> Vec<List> {
    let found = report.comparison;
    let place = |place: &Place| format!("{} ({}:{})", place.function, place.file, place.line);
    let folded = |reach: Reach| {
        report.passing(reach).filter(|root| !root.is_contained()).map(Root::headline)
    };
    let lists = [
        list(
            "Edited",
            "Tests whose own code was edited",
            found.tests.iter().filter(|test| test.edited).map(|test| test.label.clone()),
        ),
        list("Masked", "Roots that are only masked", folded(Reach::Masked)),
        list(
            "Refactored",
            "Functions that make other calls, with the same results",
            folded(Reach::Structural),
        ),
        of_lines("Never ran", "Edited lines that never ran", found.lines_not_run()),
        of_lines(
            "Unknown",
            "Edited lines that could not be followed",
            found.edited_lines.iter().filter(|each| each.runs.is_none()),
        ),
        list("Not run", "Edited functions that no test runs", found.not_run.iter().map(place)),
        list(
            "Unchanged",
            "Edited functions that ran with no difference",
            found.no_difference.iter().map(place),
        ),
        list(
            "In part",
            "Edited functions of which some calls or values could not be compared",
            found.partly_compared.iter().map(place),
        ),
        list(
            "Unsure",
            "Tests that were compared only in part",
            found
                .tests
                .iter()
                .filter_map(|test| Some(format!("{}: {}", test.label, partial_doubt(test)?))),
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
        explored(report),
        list("Ignored", "Ignored or accepted", found.set_aside.iter().cloned()),
    ];
    lists.into_iter().filter(|list| !list.items.is_empty()).collect()
}

/// How many varied inputs ran through each edited line, the fewest first.
pub(crate) fn explored(report: &Report<'_>) -> List {
    let all = report.comparison.explored.iter().flat_map(|explored| &explored.lines);
    let mut known = Vec::from_iter(all.filter_map(|lines| Some((lines.runs?, lines))));
    known.sort_by_key(|each| each.0);
    let item = |(runs, lines): (u64, &EditedLines)| {
        format!("{} through {} ({})", count(runs, "input"), stretch(lines), lines.function)
    };
    list("Explored", "Varied inputs through each edited line", known.into_iter().map(item))
}

pub(crate) fn notes(report: &Report<'_>) -> Vec<String> {
    let of_tests = report.comparison.tests.iter().filter_map(|test| {
        let doubt =
            test.doubt.filter(|_| passes_only_under_cargo(test)).map(|doubt| doubt.to_string());
        Some(format!("{}: {}", test.label, test.note.clone().or(doubt)?))
    });
    let flakes = report.comparison.tests.iter().filter(|test| test.known_flake && test.new.ran());
    let flakes = flakes.map(|test| format!("{} is a known flake", test.label));
    report
        .comparison
        .notes
        .iter()
        .cloned()
        .chain(flakes)
        .chain(of_tests)
        .map(|note| printable(&note))
        .collect()
}

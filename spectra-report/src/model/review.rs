//! The edit, file by file, with what became of each edited line.

use serde::Serialize;
use std::collections::BTreeMap;
use value_spectra_compare::internal::{DiffLine, EditedFile, EditedLines, printable};
use value_spectra_compare::{Comparison, Reach, Root};

/// A page has no more lines of an edit.
const MAX_LINES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Fate {
    #[serde(rename = "changed behaviour")]
    Changed,
    #[serde(rename = "never ran")]
    NeverRan,
    #[serde(rename = "not followed")]
    NotFollowed,
    #[serde(rename = "compared in part")]
    ComparedInPart,
    #[serde(rename = "ran with no difference")]
    NoDifference,
}

#[derive(Serialize)]
pub(crate) struct Line<'r> {
    numbers: [Option<u32>; 2],
    sign: Option<char>,
    text: String,
    fate: Option<Fate>,
    /// The index of the root that it causes.
    root: Option<usize>,
    /// The function that it is in, where it has a fate.
    function: Option<&'r str>,
}

#[derive(Serialize)]
pub(crate) struct File<'r> {
    name: &'r str,
    hunks: Vec<Vec<Line<'r>>>,
    /// Its lines are not shown.
    is_left_out: bool,
    totals: Vec<(Fate, usize)>,
}

/// Whether an edited line causes `root`. Where that is not known of any, all in its function may.
fn causes(root: &Root, file: &str, line: u32, own: Option<&EditedLines>) -> bool {
    let within = |[first, last]: [u32; 2]| (first..=last).contains(&line);
    match (&root.edits[..], root.lines) {
        _ if root.reach == Reach::Structural || root.package.is_some() => false,
        ([], Some(lines)) => root.file == file && within(lines),
        ([], None) => own.is_some_and(|own| own.function == root.function),
        (edits, _) => edits.iter().any(|edit| edit.file == file && within(edit.lines)),
    }
}

fn fate(found: &Comparison, own: &EditedLines, line: u32) -> Fate {
    let is_in_doubt = || {
        found.partly_compared.iter().any(|place| place.function == own.function)
            || found.roots.iter().any(|root| root.alternatives.contains(&own.function))
    };
    match own.runs {
        Some(0) => Fate::NeverRan,
        _ if found.roots.iter().any(|root| causes(root, &own.file, line, Some(own))) => {
            Fate::Changed
        }
        None => Fate::NotFollowed,
        _ if is_in_doubt() => Fate::ComparedInPart,
        _ => Fate::NoDifference,
    }
}

/// How many edited lines of functions had each fate: in one `file`, or in all.
pub(crate) fn totals(found: &Comparison, file: Option<&str>) -> Vec<(Fate, usize)> {
    let mut counts = BTreeMap::new();
    for own in found.edited_lines.iter().filter(|own| file.is_none_or(|file| own.file == file)) {
        own.numbers
            .iter()
            .for_each(|&line| *counts.entry(fate(found, own, line)).or_default() += 1);
    }
    counts.into_iter().collect()
}

/// `roots` are those that the page shows.
pub(crate) fn files<'r>(found: &'r Comparison, roots: &[&Root]) -> Vec<File<'r>> {
    let mut room = MAX_LINES;
    let file = |EditedFile { name, hunks }: &'r EditedFile| {
        let edited = found.edited_lines.iter().filter(|own| own.file == *name);
        let edited = BTreeMap::from_iter(
            edited.flat_map(|own| own.numbers.iter().map(move |&line| (line, own))),
        );
        let line = |DiffLine { numbers, text }: &DiffLine| {
            let sign = match numbers {
                [None, _] => Some('+'),
                [_, None] => Some('-'),
                _ => None,
            };
            let own = numbers[1].and_then(|line| Some((line, *edited.get(&line)?)));
            let number = numbers[1].filter(|_| own.is_some() || sign.is_some());
            let root = number.and_then(|line| {
                roots.iter().position(|root| causes(root, name, line, own.map(|own| own.1)))
            });
            // A declaration does not run, and can still be a cause.
            let fate =
                own.map(|(line, own)| fate(found, own, line)).or(root.map(|_| Fate::Changed));
            let (root, function) =
                (root.filter(|_| fate == Some(Fate::Changed)), own.map(|own| &*own.1.function));
            Line {
                numbers: *numbers,
                sign,
                text: printable(&text.replace('\t', "    ")),
                fate,
                root,
                function,
            }
        };
        let left = room.checked_sub(hunks.iter().map(Vec::len).sum()).filter(|_| !hunks.is_empty());
        room = left.unwrap_or(room);
        File {
            name,
            hunks: hunks
                .iter()
                .filter(|_| left.is_some())
                .map(|hunk| hunk.iter().map(line).collect())
                .collect(),
            is_left_out: left.is_none(),
            totals: totals(found, Some(name)),
        }
    };
    found.edited_files.iter().map(file).collect()
}

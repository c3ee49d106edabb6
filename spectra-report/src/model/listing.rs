//! A root's source: the edit to it, and the lines to look at.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Line, printable, short};

const MAX_HUNK: usize = 8;
const MAX_WIDTH: usize = 120;
const MAX_LISTING: usize = 400;

/// A line of either version of a function.
#[derive(Serialize)]
pub(crate) struct SourceLine {
    /// Its number in the new version.
    number: Option<u32>,
    sign: Option<char>,
    text: String,
    is_marked: bool,
}

/// Both versions of a root's function, merged. Indentation does not count as a change.
fn merged(root: &Root) -> Vec<SourceLine> {
    let [base, new] = root.source.each_ref().map(|source| source.lines().collect::<Vec<_>>());
    let base = if base.is_empty() || new.is_empty() { &new } else { &base };
    let [trimmed_base, trimmed_new] =
        [base, &new].map(|lines| lines.iter().map(|line| line.trim()).collect::<Vec<_>>());
    let line = |change: similar::Change<&str>| {
        let text = change.new_index().map(|at| new[at]).or(change.old_index().map(|at| base[at]));
        SourceLine {
            number: change.new_index().map(|at| root.line + at as u32),
            sign: match change.tag() {
                ChangeTag::Equal => None,
                ChangeTag::Delete => Some('-'),
                ChangeTag::Insert => Some('+'),
            },
            text: printable(&text.unwrap_or_default().replace('\t', "    ")),
            is_marked: false,
        }
    };
    TextDiff::from_slices(&trimmed_base, &trimmed_new).iter_all_changes().map(line).collect()
}

/// The removed and added lines.
pub(crate) fn hunk(root: &Root) -> Vec<Line> {
    let changed =
        merged(root).into_iter().filter(|line| line.sign.is_some() && !line.text.trim().is_empty());
    let line = |(index, SourceLine { sign, text, .. })| Line {
        label: if index == 0 { "edit" } else { "" },
        sign,
        text: format!("{:.MAX_WIDTH$}", text.trim()),
    };
    let mut lines: Vec<_> = changed.enumerate().map(line).collect();
    if lines.len() > MAX_HUNK + 1 {
        let more = lines.split_off(MAX_HUNK).len();
        lines.push(Line { label: "", sign: None, text: format!("and {more} more lines") });
    }
    lines
}

/// The function, with a container's body marked, or a follower's stretch as far as names show it.
pub(crate) fn listing(root: &Root) -> Vec<SourceLine> {
    let mut lines = merged(root);
    let naming = |path: &str| -> Vec<usize> {
        let names = |line: &SourceLine| {
            line.text
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .any(|word| word == short(path))
        };
        (1..lines.len()).filter(|&at| names(&lines[at])).collect()
    };
    let last = root.stretch.as_ref().and_then(|stretch| naming(&stretch.call).pop());
    let first =
        root.stretch.as_ref().and_then(|stretch| naming(stretch.after.as_ref()?).first().copied());
    // In a loop, the earlier call may stand further down.
    let marked = match (first, last) {
        (Some(first), Some(last)) if first < last => first..last + 1,
        (None, Some(last)) => 0..last + 1,
        _ => 0..lines.len(),
    };
    lines[marked].iter_mut().for_each(|line| line.is_marked = true);
    let start = lines
        .iter()
        .position(|line| line.sign.is_some())
        .unwrap_or(0)
        .saturating_sub(MAX_LISTING / 2);
    lines.into_iter().skip(start).take(MAX_LISTING).collect()
}

//! The edit to a root's function.

use crate::Report;
use similar::{ChangeTag, TextDiff};
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Place, printable};

const MAX_LINES: usize = 8;
const MAX_WIDTH: usize = 120;

/// The removed and added lines, each with its sign. Indentation does not count.
pub(crate) fn edit(root: &Root, report: &Report<'_>) -> Vec<(Option<char>, String)> {
    let text = |side: usize, place: &Place| {
        let source = (report.sources[side])(&place.file)?;
        let lines = source
            .lines()
            .take(place.last_line as usize)
            .skip(place.line.saturating_sub(1) as usize);
        Some(lines.flat_map(|line| [line.trim(), "\n"]).collect::<String>())
    };
    let Some((base, new)) =
        root.edit.as_ref().and_then(|[base, new]| text(0, base).zip(text(1, new)))
    else {
        return vec![];
    };
    let diff = TextDiff::from_lines(&base, &new);
    let changes = diff
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Equal && !change.value().trim().is_empty());
    let line = |change: similar::Change<&str>| {
        (
            Some(if change.tag() == ChangeTag::Delete { '-' } else { '+' }),
            format!("{:.MAX_WIDTH$}", printable(change.value().trim_end())),
        )
    };
    let mut lines: Vec<_> = changes.map(line).collect();
    if lines.len() > MAX_LINES + 1 {
        let more = lines.split_off(MAX_LINES).len();
        lines.push((None, format!("and {more} more lines")));
    }
    lines
}

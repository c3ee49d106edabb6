//! A root's source: the edit to it, and the lines to look at.

use serde::Serialize;
use value_spectra_compare::internal::{Edit, Line, excerpts, printable, short, told_apart};
use value_spectra_compare::{Comparison, Root};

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
    /// It was edited, and nothing ran it.
    never_ran: bool,
}

/// Both versions of a root's function, merged. Indentation does not count as a change.
fn merged(root: &Root) -> Vec<SourceLine> {
    let [base, new] = root.source.each_ref().map(|source| source.lines().collect::<Vec<_>>());
    let base = if base.is_empty() || new.is_empty() { &new } else { &base };
    let [trimmed_base, trimmed_new] =
        [base, &new].map(|lines| lines.iter().map(|line| line.trim()).collect::<Vec<_>>());
    let (mut before, mut now) = (base.iter(), new.iter().zip(root.line..));
    let line = |change| {
        let sign = match change {
            diff::Result::Both(..) => None,
            diff::Result::Left(_) => Some('-'),
            diff::Result::Right(_) => Some('+'),
        };
        let old = if sign == Some('+') { None } else { before.next() };
        let (text, number) = if sign == Some('-') { None } else { now.next() }.unzip();
        let text = printable(&text.or(old).unwrap_or(&"").replace('\t', "    "));
        SourceLine { number, sign, text, is_marked: false, never_ran: false }
    };
    diff::slice(&trimmed_base, &trimmed_new).into_iter().map(line).collect()
}

/// The edits that matter, as removed and added lines: those that an experiment undid, or else those
/// at the lines to look at.
pub(crate) fn hunk(root: &Root) -> Vec<Line> {
    let mut lines = Vec::new();
    let is_near = |[first, last]: [u32; 2]| {
        root.clue.is_none() || root.lines.is_none_or(|own| first <= own[1] && own[0] <= last)
    };
    let mut edits = Vec::from_iter(root.edits.iter().filter(|edit| {
        is_near(edit.lines) && (root.clue.is_none() || edit.added.len() <= MAX_HUNK)
    }));
    edits.sort_by_key(|edit| (&edit.file, edit.lines));
    edits.dedup_by_key(|edit| (&edit.file, edit.lines));
    edits.sort_by_key(|edit| {
        root.lines
            .is_none_or(|own| edit.file != root.file || !(own[0]..=own[1]).contains(&edit.lines[0]))
    });
    edits.iter().for_each(|edit| lines.extend(edit_lines(root, edit, "edit")));
    if edits.is_empty() {
        let all = marked(root);
        let has_edit = all.iter().any(|each| each.is_marked && each.sign.is_some());
        let shown = all.into_iter().filter(|each| {
            each.is_marked
                && !each.text.trim().is_empty()
                && if has_edit { each.sign.is_some() } else { root.lines.is_some() }
        });
        let label = if has_edit { "edit" } else { "code" };
        lines.extend(
            shown
                .enumerate()
                .map(|(at, each)| line(if at == 0 { label } else { "" }, each.sign, &each.text)),
        );
    }
    if lines.len() > MAX_HUNK + 1 {
        let more = lines.split_off(MAX_HUNK).len();
        lines.push(Line::new("", None, &format!("and {more} more lines")));
    }
    let mut partners = Vec::from_iter(&root.partners);
    partners.dedup_by_key(|edit| (&edit.file, edit.lines));
    lines.extend(
        partners.into_iter().flat_map(|edit| edit_lines(root, edit, "with")).take(MAX_HUNK),
    );
    lines
}

fn line(label: &'static str, sign: Option<char>, text: &str) -> Line {
    Line::cut(label, sign, text.trim(), MAX_WIDTH + 30)
}

/// Its removed and added lines, after its place unless that is the root's.
fn edit_lines(root: &Root, edit: &Edit, label: &'static str) -> Vec<Line> {
    let is_named =
        (&edit.file, edit.lines[0]) != (&root.file, root.lines.map_or(root.line, |lines| lines[0]));
    let place = is_named.then(|| line(label, None, &format!("{}:{}", edit.file, edit.lines[0])));
    let [removed, added] = differing([&edit.removed, &edit.added]);
    let signed =
        start(&removed).map(|text| ('-', text)).chain(start(&added).map(|text| ('+', text)));
    let code = signed.enumerate().map(|(at, (sign, text))| {
        line(if at == 0 && !is_named { label } else { "" }, Some(sign), text)
    });
    place.into_iter().chain(code).collect()
}

/// An edit's lines without those at its ends that stay. Lines that face each other are shown where they differ.
fn differing(sides: [&[String]; 2]) -> [Vec<String>; 2] {
    let [base, new] = sides.map(|lines| Vec::from_iter(lines.iter().map(|line| line.trim())));
    let (mut base, mut new) = (&base[..], &new[..]);
    while base.len() > 1 && new.len() > 1 && (base[0] == new[0] || base.last() == new.last()) {
        let kept =
            |lines: &[&str]| if base[0] == new[0] { 1..lines.len() } else { 0..lines.len() - 1 };
        (base, new) = (&base[kept(base)], &new[kept(new)]);
    }
    let mut shown = [base, new].map(|lines| Vec::from_iter(lines.iter().map(ToString::to_string)));
    for (at, (base, new)) in base.iter().zip(new).enumerate().filter(|(_, pair)| pair.0 != pair.1) {
        let [base, new] = excerpts([base, new], MAX_WIDTH);
        [shown[0][at], shown[1][at]] = told_apart([&base, &new]);
    }
    shown
}

/// The first few of an edit's lines that hold code.
fn start(lines: &[String]) -> impl Iterator<Item = &str> {
    let mut code = lines
        .iter()
        .map(|line| line.trim())
        .filter(|line| !line.is_empty() && !line.starts_with("//"));
    let first = Vec::from_iter(code.by_ref().take(MAX_HUNK / 2 - 1));
    first.into_iter().chain(code.next().map(|last| if code.next().is_some() { "…" } else { last }))
}

/// The function, with the lines to look at marked; or else a container's body, or a follower's stretch
/// as far as names show it.
fn marked(root: &Root) -> Vec<SourceLine> {
    let mut lines = merged(root);
    if let Some([first, last]) = root.lines {
        // A removed line goes with the one that follows it.
        let mut number = u32::MAX;
        for line in lines.iter_mut().rev() {
            number = line.number.unwrap_or(number);
            line.is_marked = (first..=last).contains(&number);
        }
        return lines;
    }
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
    lines
}

/// The function, or as much of it as a page shows.
pub(crate) fn listing(root: &Root, found: &Comparison) -> Vec<SourceLine> {
    let mut lines = marked(root);
    let is_whole = root.lines.is_none() && lines.iter().all(|line| line.is_marked);
    let not_run = Vec::from_iter(found.lines_not_run().filter(|each| each.file == root.file));
    for line in &mut lines {
        line.is_marked &= !is_whole || line.sign.is_some();
        line.never_ran = line.number.is_some_and(|number| {
            not_run.iter().any(|each| (each.lines[0]..=each.lines[1]).contains(&number))
        });
    }
    let start = lines
        .iter()
        .position(|line| line.is_marked && (line.sign.is_some() || root.lines.is_some()))
        .unwrap_or(0)
        .saturating_sub(MAX_LISTING / 2);
    lines.into_iter().skip(start).take(MAX_LISTING).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_line_never_looks_like_the_one_that_is_added() {
        let lines = |last: &str| {
            ["let text = [".to_owned(), format!("{}{last}", "0, ".repeat(99)), "];".to_owned()]
        };
        let [base, new] = differing([&lines("1"), &lines("2")]);
        assert!(
            matches!((&base[..], &new[..]), ([base], [new]) if base.ends_with('1') && new.ends_with('2') && new.len() < MAX_WIDTH)
        );
    }
}

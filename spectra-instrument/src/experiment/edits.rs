//! The smallest stretches in which two rows of tokens differ. Each can be undone by itself and
//! leave every bracket closed.

use super::lexed::{Token, bytes, flat, hash, without_comma};
use super::pieces::{Shape, pairs};
use crate::source::Splice;

/// Tokens of the base version, and those that took their place.
pub(super) struct Stretch<'t> {
    pub base: &'t [Token],
    pub new: &'t [Token],
    pub undo: Splice,
}

/// In the order of the text. `end` is the offset after the new row.
pub(super) fn stretches<'t>(
    base_text: &str,
    base: &'t [Token],
    new: &'t [Token],
    end: usize,
) -> Vec<Stretch<'t>> {
    let mut search = Search { base_text, found: vec![] };
    search.piece(base, new, end);
    search.found
}

struct Search<'s, 't> {
    base_text: &'s str,
    found: Vec<Stretch<'t>>,
}

/// Without the tokens that both start and end with. Also gives the offset after the new ones.
fn trimmed<'t>(
    base: &'t [Token],
    new: &'t [Token],
    end: usize,
) -> (&'t [Token], &'t [Token], usize) {
    let before = base.iter().zip(new).take_while(|pair| pair.0.hash == pair.1.hash).count();
    let (base, new) = (&base[before..], &new[before..]);
    let after = base
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|pair| pair.0.hash == pair.1.hash)
        .count();
    let (new, rest) = new.split_at(new.len() - after);
    (&base[..base.len() - after], new, bytes(rest, end).start)
}

fn holds_block(token: &Token) -> bool {
    flat(std::slice::from_ref(token)).iter().any(|inner| inner.text == "{")
        || (token.text == "[" && token.inner.iter().any(|inner| inner.text == ","))
}

/// The tokens of `pieces`, which follow each other in `row`.
fn joined<'t>(row: &'t [Token], pieces: &[&'t [Token]]) -> &'t [Token] {
    let start = pieces
        .first()
        .map_or(0, |first| row.partition_point(|token| token.bytes.start < first[0].bytes.start));
    &row[start..start + pieces.iter().map(|piece| piece.len()).sum::<usize>()]
}

impl<'t> Search<'_, 't> {
    fn add(&mut self, base: &'t [Token], new: &'t [Token], at: usize, [before, after]: [&str; 2]) {
        if hash(base) != hash(new) {
            let text = format!("{before}{}{after}", &self.base_text[bytes(base, 0)]);
            self.found.push(Stretch { base, new, undo: Splice { bytes: bytes(new, at), text } });
        }
    }

    /// Two versions of one statement: what lies between its blocks, and what lies in them.
    fn piece(&mut self, base: &'t [Token], new: &'t [Token], end: usize) {
        let (base, new, end) = trimmed(base, new, end);
        if let ([base], [new]) = (base, new)
            && base.is_group()
            && base.text == new.text
        {
            return self.group(base, new);
        }
        let [left, right] = [base, new]
            .map(|row| Vec::from_iter((0..row.len()).filter(|&at| holds_block(&row[at]))));
        let alone = |row: &'t [Token], places: &[usize]| {
            Vec::from_iter(places.iter().map(|&at| &row[at..=at]))
        };
        let blocks = if left.len() == right.len() {
            (0..left.len()).map(|at| [at, at]).collect()
        } else {
            pairs(&alone(base, &left), &alone(new, &right))
        };
        let (mut i, mut j) = (0, 0);
        for [next_i, next_j] in blocks
            .into_iter()
            .map(|[i, j]| [left[i], right[j]])
            .filter(|&[i, j]| base[i].text == new[j].text)
        {
            let (before, now, at) =
                trimmed(&base[i..next_i], &new[j..next_j], new[next_j].bytes.start);
            self.add(before, now, at, ["", ""]);
            self.group(&base[next_i], &new[next_j]);
            (i, j) = (next_i + 1, next_j + 1);
        }
        let (before, now, at) = trimmed(&base[i..], &new[j..], end);
        self.add(before, now, at, ["", ""]);
    }

    fn group(&mut self, base: &'t Token, new: &'t Token) {
        let shape = if new.inner.is_empty() { Shape::of(base) } else { Shape::of(new) };
        let is_reshaped = !base.inner.is_empty() && Shape::of(base) != shape;
        if is_reshaped || base.needs_last_comma != new.needs_last_comma {
            return self.add(&base.inner, &new.inner, new.bytes.end - 1, ["", ""]);
        }
        let (left, right) = (shape.split(&base.inner), shape.split(&new.inner));
        // A table's rows go by their place, however many of them look alike.
        let is_table = new.text == "[" && left.len() == right.len();
        let paired = if is_table {
            (0..left.len()).map(|at| [at, at]).collect()
        } else {
            pairs(&left, &right)
        };
        let (mut i, mut j) = (0, 0);
        for [next_i, next_j] in paired.into_iter().chain([[left.len(), right.len()]]) {
            let at = right.get(next_j).map_or(new.bytes.end - 1, |next| next[0].bytes.start);
            match (&left[i..next_i], &right[j..next_j]) {
                ([], added) => added.iter().for_each(|piece| self.add(&[], piece, at, ["", ""])),
                (removed, []) => {
                    let comma = if shape == Shape::Statements { "" } else { "," };
                    let lacks_comma = next_j == right.len()
                        && new.inner.last().is_some_and(|last| last.text != ",");
                    let marks = if lacks_comma { [comma, ""] } else { ["", comma] };
                    removed.iter().for_each(|piece| self.add(without_comma(piece), &[], at, marks));
                }
                ([removed], [added]) => self.pair(removed, added),
                (removed, added) => self.add(
                    without_comma(joined(&base.inner, removed)),
                    without_comma(joined(&new.inner, added)),
                    at,
                    ["", ""],
                ),
            }
            if let Some((before, now)) = left.get(next_i).zip(right.get(next_j)) {
                self.pair(before, now);
            }
            (i, j) = (next_i + 1, next_j + 1);
        }
    }

    fn pair(&mut self, base: &'t [Token], new: &'t [Token]) {
        self.piece(
            without_comma(base),
            without_comma(new),
            bytes(without_comma(new), new[0].bytes.start).end,
        );
    }
}

//! Splits what is between two brackets into statements, match arms or the items of a list, and
//! finds which piece of one version is which of the other.

use super::lexed::{Token, flat, hash, without_comma};

/// Two pieces are one that was edited if they share this much of their tokens.
pub(super) const ALIKE: f32 = 0.5;
/// More pairs of pieces than this are not compared with each other.
const MAX_PAIRS: usize = 250_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Statements,
    Arms,
    List,
}

impl Shape {
    pub fn of(group: &Token) -> Shape {
        let has = |mark| group.inner.iter().any(|token| token.text == mark);
        match &*group.text {
            "{" if has("=>") => Shape::Arms,
            "{" if has(";") || !has(",") || Shape::Statements.split(&group.inner).len() > 1 => {
                Shape::Statements
            }
            _ => Shape::List,
        }
    }

    /// Each piece has the mark that ends it.
    pub fn split(self, row: &[Token]) -> Vec<&[Token]> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, token) in row.iter().enumerate() {
            let next = row.get(at + 1);
            let ends = match (self, &*token.text) {
                (Shape::Statements | Shape::Arms, ";") | (Shape::List, ",") => true,
                (Shape::Statements, "{") => next.is_some_and(|next| {
                    (next.is_word() || next.text.starts_with(['#', '\'', '$']))
                        && !matches!(&*next.text, "else" | "as" | "in")
                }),
                (Shape::Arms, ",") => row[start..at].iter().any(|token| token.text == "=>"),
                (Shape::Arms, "{") => {
                    at > 0
                        && row[at - 1].text == "=>"
                        && next.is_none_or(|next| !matches!(&*next.text, "," | ";"))
                }
                _ => false,
            };
            if ends || next.is_none() {
                pieces.push(&row[start..=at]);
                start = at + 1;
            }
        }
        pieces
    }
}

/// The indexes of the pieces that are equal or alike, in order.
pub(super) fn pairs(base: &[&[Token]], new: &[&[Token]]) -> Vec<[usize; 2]> {
    let [left, right] = [base, new]
        .map(|pieces| Vec::from_iter(pieces.iter().map(|piece| hash(without_comma(piece)))));
    let before = left.iter().zip(&right).take_while(|pair| pair.0 == pair.1).count();
    let after = left[before..]
        .iter()
        .rev()
        .zip(right[before..].iter().rev())
        .take_while(|pair| pair.0 == pair.1)
        .count();
    let [rows, columns] = [base.len(), new.len()].map(|length| length - before - after);
    let mut pairs = Vec::from_iter((0..before).map(|at| [at, at]));
    if rows * columns <= MAX_PAIRS {
        let [words, others] = [&base[before..before + rows], &new[before..before + columns]]
            .map(|pieces| Vec::from_iter(pieces.iter().map(|piece| sorted_words(piece))));
        let worth = |i: usize, j: usize| match likeness(
            &words[i],
            &others[j],
            starts_alike(base[before + i], new[before + j]),
        ) {
            _ if left[before + i] == right[before + j] => 1.0 + ALIKE,
            share if share >= ALIKE => share,
            _ => -1.0,
        };
        let mut best = vec![vec![0f32; columns + 1]; rows + 1];
        for (i, j) in (0..rows).rev().flat_map(|i| (0..columns).rev().map(move |j| (i, j))) {
            best[i][j] = (best[i + 1][j + 1] + worth(i, j)).max(best[i + 1][j]).max(best[i][j + 1]);
        }
        let (mut i, mut j) = (0, 0);
        while i < rows && j < columns {
            if best[i][j] == best[i + 1][j + 1] + worth(i, j) {
                pairs.push([before + i, before + j]);
                (i, j) = (i + 1, j + 1);
            } else if best[i][j] == best[i + 1][j] {
                i += 1;
            } else {
                j += 1;
            }
        }
    }
    pairs.extend((0..after).map(|at| [before + rows + at, before + columns + at]));
    pairs
}

/// Whether both are an `if`, or a loop or the like. Such a one may have grown a lot.
fn starts_alike(base: &[Token], new: &[Token]) -> bool {
    base[0].text == new[0].text
        && matches!(&*new[0].text, "if" | "match" | "for" | "while" | "loop" | "unsafe")
}

pub(super) fn sorted_words(piece: &[Token]) -> Vec<&str> {
    let mut words = Vec::from_iter(
        flat(piece)
            .into_iter()
            .map(|token| &*token.text)
            .filter(|text| !matches!(*text, "," | ";")),
    );
    words.sort_unstable();
    words
}

/// The share of their words that both have. With `may_grow`, the longer one's others count for less.
pub(super) fn likeness(left: &[&str], right: &[&str], may_grow: bool) -> f32 {
    let (mut i, mut j, mut shared) = (0, 0, 0);
    while i < left.len() && j < right.len() {
        let order = left[i].cmp(right[j]);
        (i, j, shared) = (
            i + usize::from(order.is_le()),
            j + usize::from(order.is_ge()),
            shared + usize::from(order.is_eq()),
        );
    }
    let (short, long) = (left.len().min(right.len()) as f32, left.len().max(right.len()) as f32);
    shared as f32 / (short + (long - short) * if may_grow { 0.1 } else { 0.5 }).max(1.0)
}

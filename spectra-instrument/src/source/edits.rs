//! Insertions into source text, which nest as the syntax does.

use crate::tokens::METAVARIABLE;
use proc_macro2::TokenStream;
use quote::quote;
use std::cmp::Reverse;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Edits(Vec<Edit>);

struct Edit {
    at: usize,
    order: Order,
    /// Bytes of the source that the text replaces.
    removed: usize,
    text: String,
}

/// At one offset: inner wrappings close first, and outer ones open first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<usize>, Reverse<usize>),
    Open(Reverse<usize>, usize),
    Replace,
}

/// Maps offsets in the source to offsets in the edited text.
pub(super) struct Shifts(Vec<(usize, isize)>);

impl Shifts {
    /// The edited `range`, with what was inserted at both of its ends.
    pub fn range(&self, range: &Range<usize>) -> Range<usize> {
        let shifted = |offset: usize, edits: usize| {
            offset.saturating_add_signed(edits.checked_sub(1).map_or(0, |last| self.0[last].1))
        };
        shifted(range.start, self.0.partition_point(|shift| shift.0 < range.start))
            ..shifted(range.end, self.0.partition_point(|shift| shift.0 <= range.end))
    }
}

impl Edits {
    /// Puts `range` in the place of the tokens that `template` is given.
    pub fn wrap(&mut self, range: Range<usize>, template: impl FnOnce(TokenStream) -> TokenStream) {
        let text = render(&template(quote!(__SPECTRA_HOLE)));
        let (open, close) =
            text.split_once("__SPECTRA_HOLE").expect("a template uses its argument");
        let serial = self.0.len();
        if range.is_empty() {
            return self.push(range.start, Order::Replace, 0, format!("{open}{close}"));
        }
        self.push(range.start, Order::Open(Reverse(range.end), serial), 0, open.to_owned());
        self.push(
            range.end,
            Order::Close(Reverse(range.start), Reverse(serial)),
            0,
            close.to_owned(),
        );
    }

    pub fn replace(&mut self, range: Range<usize>, tokens: &TokenStream) {
        self.push(range.start, Order::Replace, range.len(), render(tokens));
    }

    /// Adds an item after the one that ends at `offset`.
    pub fn append(&mut self, offset: usize, tokens: &TokenStream) {
        self.push(offset, Order::Close(Reverse(offset), Reverse(0)), 0, render(tokens));
    }

    fn push(&mut self, at: usize, order: Order, removed: usize, text: String) {
        self.0.push(Edit { at, order, removed, text: format!(" {text} ") });
    }

    pub fn apply(mut self, source: &str) -> (String, Shifts) {
        self.0.sort_by(|a, b| (a.at, &a.order).cmp(&(b.at, &b.order)));
        let (mut text, mut shifts, mut copied) = (String::new(), Vec::new(), 0);
        for edit in &self.0 {
            text.push_str(&source[copied..edit.at]);
            text.push_str(&edit.text);
            copied = edit.at + edit.removed;
            text.extend(source[edit.at..copied].matches('\n'));
            shifts.push((edit.at, text.len() as isize - copied as isize));
        }
        text.push_str(&source[copied..]);
        (text, Shifts(shifts))
    }
}

fn render(tokens: &TokenStream) -> String {
    tokens.to_string().replace(METAVARIABLE, "$").replace('\n', " ")
}

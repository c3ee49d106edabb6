//! Changes source text by byte range, and tells where each change landed.

use crate::tokens::METAVARIABLE;
use proc_macro2::TokenStream;
use quote::quote;
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

/// Some bytes of a file, and the text that takes their place.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Splice {
    pub bytes: Range<usize>,
    pub text: String,
}

impl Splice {
    /// Puts `text` before the byte at `offset`.
    pub fn insert(offset: usize, text: impl Into<String>) -> Splice {
        Splice { bytes: offset..offset, text: text.into() }
    }

    /// The same change, on lines that it shares with no other code.
    pub fn on_own_lines(&self) -> Splice {
        Splice { bytes: self.bytes.clone(), text: format!("\n{}\n", self.text) }
    }
}

/// A text with splices applied.
pub struct Spliced {
    /// The new text.
    pub text: String,
    /// The bytes of the source that each splice removed, and those of `text` that it wrote.
    landed: Vec<[Range<usize>; 2]>,
    /// Indexes into `landed`, in the order of the text.
    order: Vec<usize>,
    start: usize,
    line_breaks: Vec<usize>,
}

impl Spliced {
    /// The part `within` of `source`, with `splices`, which do not overlap. Insertions at one offset
    /// keep their order. Blanks keep each splice from joining a token beside it.
    pub fn new<'s>(
        source: &str,
        within: Range<usize>,
        splices: impl IntoIterator<Item = &'s Splice>,
    ) -> Spliced {
        let splices = Vec::from_iter(splices);
        let mut order = Vec::from_iter(0..splices.len());
        order.sort_by_key(|&index| (splices[index].bytes.start, splices[index].bytes.end));
        let (mut text, mut copied) = (String::new(), within.start);
        let mut landed = vec![[0..0, 0..0]; splices.len()];
        for &index in &order {
            let Splice { bytes, text: new } = splices[index];
            let blank = |is_apart| if is_apart { "" } else { " " };
            text += &source[copied..bytes.start];
            let start = text.len();
            text.extend([blank(new.starts_with('\n')), new, blank(new.ends_with('\n'))]);
            (landed[index], copied) = ([bytes.clone(), start..text.len()], bytes.end);
        }
        text += &source[copied..within.end];
        let line_breaks = text.match_indices('\n').map(|found| found.0).collect();
        Spliced { text, landed, order, start: within.start, line_breaks }
    }

    /// The lines, counted from 1, of the splice that was given at this index.
    pub fn lines_of_splice(&self, index: usize) -> RangeInclusive<u32> {
        self.lines(self.landed[index][1].clone())
    }

    /// Where these bytes of the source are now, with what was inserted at both of their ends.
    pub fn moved(&self, bytes: &Range<usize>) -> Range<usize> {
        let moved = |offset: usize, bound: usize| {
            let earlier = self.order.partition_point(|&index| self.landed[index][0].start < bound);
            let last = earlier.checked_sub(1).map(|last| &self.landed[self.order[last]]);
            last.map_or(offset - self.start, |[old, new]| {
                (new.end + offset).saturating_sub(old.end)
            })
        };
        moved(bytes.start, bytes.start)..moved(bytes.end, bytes.end + 1)
    }

    /// The lines, counted from 1, of these bytes of `text` without the blanks around them.
    pub fn lines(&self, bytes: Range<usize>) -> RangeInclusive<u32> {
        let line = |offset| self.line_breaks.partition_point(|&each| each < offset) as u32 + 1;
        let part = &self.text[bytes.clone()];
        line(bytes.end - part.trim_start().len())..=line(bytes.start + part.trim_end().len())
    }
}

/// The text of [`Spliced::new`].
pub fn spliced<'s>(
    source: &str,
    within: Range<usize>,
    splices: impl IntoIterator<Item = &'s Splice>,
) -> String {
    Spliced::new(source, within, splices).text
}

/// Adds `code` on a new line at the end of `text`, and returns the lines that it takes.
pub fn append(text: &mut String, code: &str) -> RangeInclusive<u32> {
    let splice = Splice::insert(text.len(), format!("\n{code}"));
    let longer = Spliced::new(text, 0..text.len(), [&splice]);
    let lines = longer.lines_of_splice(0);
    *text = longer.text;
    lines
}

/// Collects splices of generated tokens. They nest as the syntax does, and keep each token on its line.
#[derive(Default)]
pub(crate) struct TokenSplices(Vec<(Order, Splice)>);

/// At one offset: inner wrappings close first, and outer ones open first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<usize>, Reverse<usize>),
    Open(Reverse<usize>, usize),
    Replace,
}

impl TokenSplices {
    /// Puts `range` in the place of the tokens that `template` is given.
    pub fn wrap(&mut self, range: Range<usize>, template: impl FnOnce(TokenStream) -> TokenStream) {
        let text = render(&template(quote!(__SPECTRA_HOLE)));
        let (open, close) =
            text.split_once("__SPECTRA_HOLE").expect("a template uses its argument");
        let (Range { start, end }, serial) = (range, self.0.len());
        if start == end {
            return self.0.push((Order::Replace, Splice::insert(start, format!("{open}{close}"))));
        }
        self.0.push((Order::Open(Reverse(end), serial), Splice::insert(start, open)));
        self.0.push((Order::Close(Reverse(start), Reverse(serial)), Splice::insert(end, close)));
    }

    pub fn replace(&mut self, bytes: Range<usize>, tokens: &TokenStream) {
        self.0.push((Order::Replace, Splice { bytes, text: render(tokens) }));
    }

    /// Adds an item or a statement after the one that ends at `offset`.
    pub fn append(&mut self, offset: usize, tokens: &TokenStream) {
        let order = Order::Close(Reverse(offset), Reverse(0));
        self.0.push((order, Splice::insert(offset, render(tokens))));
    }

    /// The splices, each with the line breaks that it removes from `source`.
    pub fn finish(mut self, source: &str) -> Vec<Splice> {
        self.0.sort_by_key(|each| each.0);
        let keep_lines = |(_, mut splice): (Order, Splice)| {
            splice.text.extend(source[splice.bytes.clone()].matches('\n'));
            splice
        };
        self.0.into_iter().map(keep_lines).collect()
    }
}

fn render(tokens: &TokenStream) -> String {
    tokens.to_string().replace(METAVARIABLE, "$").replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_splice_knows_its_lines_in_whatever_order_it_is_given() {
        let late = Splice { bytes: 2..3, text: "x\ny".into() }.on_own_lines();
        let done = Spliced::new("a\nb c", 0..5, &[late, Splice::insert(0, "z")]);
        assert_eq!(done.text, " z a\n\nx\ny\n c");
        assert_eq!([done.lines_of_splice(0), done.lines_of_splice(1)], [3..=4, 1..=1]);
        assert_eq!(
            [&done.text[done.moved(&(0..1))], &done.text[done.moved(&(4..5))]],
            [" z a", "c"]
        );
    }
}

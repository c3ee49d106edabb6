//! A file as nested tokens. Unlike a syntax tree, these also reach into macros.

use crate::source::{OPERATORS, Row, lex};
use proc_macro2::{Delimiter, TokenTree};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(super) struct Token {
    /// The token as written. For a group, only its opening bracket.
    pub text: String,
    pub bytes: Range<usize>,
    /// Empty but for a group.
    pub inner: Vec<Token>,
    /// The comma that ends `inner` is no layout.
    pub needs_last_comma: bool,
    /// Equal for tokens that differ only in layout and comments.
    pub hash: u64,
}

/// A source file and its tokens.
pub struct Lexed {
    /// The whole file.
    pub text: String,
    pub(super) tokens: Vec<Token>,
    line_starts: Vec<usize>,
}

impl Lexed {
    /// It has no tokens if its brackets or quotes are not closed, or if it nests too deeply.
    pub fn new(text: String) -> Lexed {
        // Blanks keep the offsets of what follows a byte order mark.
        let blanked =
            text.strip_prefix('\u{feff}').map_or(text.clone(), |rest| format!("   {rest}"));
        let tokens = lex(&blanked).map(|all| tokens_of(&Row::outermost(all))).unwrap_or_default();
        proc_macro2::extra::invalidate_current_thread_spans();
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|found| found.0 + 1)).collect();
        Lexed { text, tokens, line_starts }
    }

    pub(super) fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The first and the last line of `bytes`.
    pub fn lines(&self, bytes: &Range<usize>) -> [u32; 2] {
        [self.line(bytes.start), self.line(bytes.end.saturating_sub(1).max(bytes.start))]
    }

    /// The bytes of the lines from the first to the last.
    pub(super) fn bytes_of(&self, [first, last]: [u32; 2]) -> Range<usize> {
        let end = self.line_starts.get(last as usize).map_or(self.text.len(), |&next| next);
        self.line_starts[first as usize - 1]..end
    }

    /// Each line with a token that starts in `bytes`, and the offset of the first such token.
    pub fn code_lines(&self, bytes: &Range<usize>) -> Vec<(u32, usize)> {
        let (mut lines, mut pending) = (Vec::new(), Vec::from_iter(self.tokens.iter().rev()));
        while let Some(token) = pending.pop() {
            if token.bytes.start < bytes.end && bytes.start < token.bytes.end {
                lines.extend(
                    bytes
                        .contains(&token.bytes.start)
                        .then(|| (self.line(token.bytes.start), token.bytes.start)),
                );
                pending.extend(token.inner.iter().rev());
            }
        }
        lines.dedup_by_key(|line| line.0);
        lines
    }

    /// The text of the lines from the first to the last.
    pub fn excerpt(&self, [first, last]: [u32; 2]) -> Vec<String> {
        self.text.lines().take(last as usize).skip(first as usize - 1).map(str::to_owned).collect()
    }
}

/// An operator, a lifetime or a metavariable is one token.
fn tokens_of(row: &Row) -> Vec<Token> {
    let mut tokens = Vec::<Token>::new();
    for (at, tree) in row.tokens.iter().enumerate() {
        let mut bytes = tree.span().byte_range();
        let mut text = match tree {
            TokenTree::Group(group) => opening(group.delimiter()).to_owned(),
            leaf => leaf.to_string(),
        };
        // A doc comment is lexed as an attribute, all of whose tokens have the comment's span.
        if tokens.last().is_some_and(|last| last.bytes.start == bytes.start) {
            while tokens.pop_if(|last| last.bytes.start == bytes.start).is_some() {}
            if text == "[" {
                continue;
            }
        }
        let joins = |last: &mut Token| {
            let is_mark = matches!(&*last.text, "'" | "$") && matches!(tree, TokenTree::Ident(_));
            last.bytes.end == bytes.start
                && (is_mark || OPERATORS.contains(&&*format!("{}{text}", last.text)))
        };
        if let Some(last) = tokens.pop_if(joins) {
            (text, bytes) = (last.text + &text, last.bytes.start..bytes.end);
        }
        let (inner, needs_last_comma) = row
            .inside(at)
            .map(|inner| (tokens_of(&inner), inner.needs_last_comma()))
            .unwrap_or_default();
        let counted = if needs_last_comma { &inner } else { without_comma(&inner) };
        let hash = xxh3_64_with_seed(text.as_bytes(), hash(counted));
        tokens.push(Token { text, bytes, inner, needs_last_comma, hash });
    }
    tokens
}

fn opening(delimiter: Delimiter) -> &'static str {
    match delimiter {
        Delimiter::Brace => "{",
        Delimiter::Bracket => "[",
        Delimiter::Parenthesis | Delimiter::None => "(",
    }
}

pub(super) fn hash(row: &[Token]) -> u64 {
    row.iter().fold(0, |all, token| xxh3_64_with_seed(&token.hash.to_le_bytes(), all))
}

/// An item of a list, without the comma that ends it.
pub(super) fn without_comma(row: &[Token]) -> &[Token] {
    row.split_last().filter(|split| split.0.text == ",").map_or(row, |split| split.1)
}

/// The bytes from the first token to the last, or the empty range at `at` if there are none.
pub(super) fn bytes(row: &[Token], at: usize) -> Range<usize> {
    row.first().zip(row.last()).map_or(at..at, |(first, last)| first.bytes.start..last.bytes.end)
}

/// Every token at any depth, in the order of the text.
pub(super) fn flat(row: &[Token]) -> Vec<&Token> {
    let (mut all, mut pending) = (Vec::new(), Vec::from_iter(row.iter().rev()));
    while let Some(token) = pending.pop() {
        all.push(token);
        pending.extend(token.inner.iter().rev());
    }
    all
}

impl Token {
    pub fn is_group(&self) -> bool {
        matches!(&*self.text, "{" | "[" | "(")
    }

    pub fn is_literal(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_ascii_digit())
            || self.text.ends_with(['"', '\''])
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
            && !self.text.ends_with(['"', '\'', '#'])
    }
}

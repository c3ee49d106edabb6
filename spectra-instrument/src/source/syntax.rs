//! Parses a file, and hashes syntax without its comments and layout.

use super::layout::Row;
use super::lexing::lex;
use super::{legacy, macros};
use crate::tokens::{is_punct, is_word};
use proc_macro2::TokenTree;
use std::fmt::Write;

/// Runs `action` on the syntax of the file `source`, or says why that does not parse.
pub(crate) fn with_syntax<T>(
    source: &str,
    edition: u16,
    action: impl FnOnce(&syn::File) -> T,
) -> Result<T, String> {
    // Blanks keep the offsets of what follows a byte order mark or a shebang.
    let mut text = source.to_owned();
    let mark = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let has_shebang =
        text[mark..].strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let blank = if has_shebang { text.find('\n').unwrap_or(text.len()) } else { mark };
    text.replace_range(..blank, &" ".repeat(blank));
    let parsed = lex(&text).and_then(|tokens| syn::parse2(legacy::modernize(tokens, edition)));
    let result = parsed
        .map(|file| action(&file))
        .map_err(|error| format!("line {}: {error}", error.span().start().line));
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

/// Runs `action` on the block at these bytes of `source`, if that is one. It may stand in a macro.
pub(crate) fn with_body<T>(
    source: &str,
    edition: u16,
    bytes: &std::ops::Range<usize>,
    action: impl FnOnce(&syn::Block) -> T,
) -> Option<T> {
    // Blanks keep its offsets and its lines.
    let blanks = source[..bytes.start].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let text = String::from_iter(blanks) + &source[bytes.clone()];
    let tokens =
        lex(&text).ok().map(|tokens| legacy::modernize(macros::flattened(tokens), edition));
    let result = tokens.and_then(|tokens| syn::parse2(tokens).ok()).map(|block| action(&block));
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

/// Whether `text` may be a function's body. Of one in a macro's rules, only the brackets are sure.
pub fn is_body(text: &str, edition: u16) -> bool {
    (text.contains('$') && lex(text).is_ok())
        || with_body(text, edition, &(0..text.len()), |_| ()).is_some()
}

/// A hash of `syntax` without its comments and layout. Recordings store it, so the text that is
/// hashed must stay the same from one release to the next.
pub(crate) fn fingerprint(syntax: &impl quote::ToTokens) -> u64 {
    fn write(row: &Row, text: &mut String) {
        let has_spare_comma = is_punct(row.tokens.last(), ',') && !row.needs_last_comma();
        for (at, token) in
            row.tokens[..row.tokens.len() - usize::from(has_spare_comma)].iter().enumerate()
        {
            match (token, row.inside(at)) {
                (_, Some(inner))
                    if is_word(inner.tokens.first(), "doc") && text.ends_with("# ") =>
                {
                    text.truncate(text.len() - 2)
                }
                (TokenTree::Group(group), Some(inner)) => {
                    _ = write!(text, "{:?} ", group.delimiter());
                    write(&inner, text);
                    text.push_str("end ");
                }
                _ if row.needs_space_after(at) => _ = write!(text, "{token}  "),
                _ => _ = write!(text, "{token} "),
            }
        }
    }
    let mut text = String::new();
    write(&Row::outermost(syntax.to_token_stream()), &mut text);
    xxhash_rust::xxh3::xxh3_64(text.replace("\r\n", "\n").as_bytes())
}

//! Parses a file, and hashes syntax without its comments and layout.

use super::lexing::lex;
use super::{legacy, macros};
use crate::tokens::is_word;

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

pub(crate) fn fingerprint(syntax: &impl quote::ToTokens) -> u64 {
    use proc_macro2::{TokenStream, TokenTree};
    fn feed(tokens: TokenStream, text: &mut String) {
        use std::fmt::Write;
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Group(group)
                    if is_word(group.stream().into_iter().next().as_ref(), "doc")
                        && text.ends_with("# ") =>
                {
                    text.truncate(text.len() - 2)
                }
                TokenTree::Group(group) => {
                    _ = write!(text, "{:?} ", group.delimiter());
                    feed(group.stream(), text);
                    text.push_str("end ");
                }
                // rustfmt adds and removes trailing commas.
                TokenTree::Punct(comma) if comma.as_char() == ',' && tokens.peek().is_none() => {}
                token => _ = write!(text, "{token} "),
            }
        }
    }
    let mut text = String::new();
    feed(syntax.to_token_stream(), &mut text);
    xxhash_rust::xxh3::xxh3_64(text.replace("\r\n", "\n").as_bytes())
}

//! Parses a file, and hashes syntax without its comments and layout.

use super::legacy;
use crate::tokens::is_word;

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
    let parsed = text
        .parse()
        .map_err(syn::Error::from)
        .and_then(|tokens| syn::parse2(legacy::modernize(tokens, edition)));
    let result = parsed
        .map(|file| action(&file))
        .map_err(|error| format!("line {}: {error}", error.span().start().line));
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

/// Runs `action` on the block at these bytes of `source`, if syn finds one there.
pub(crate) fn with_body<T>(
    source: &str,
    edition: u16,
    bytes: &std::ops::Range<usize>,
    action: impl FnOnce(&syn::Block) -> T,
) -> Option<T> {
    struct Search<'f>(usize, Option<&'f syn::Block>);
    impl<'f> syn::visit::Visit<'f> for Search<'f> {
        fn visit_block(&mut self, block: &'f syn::Block) {
            match block.brace_token.span.open().byte_range().start == self.0 {
                true => self.1 = Some(block),
                false => syn::visit::visit_block(self, block),
            }
        }
    }
    let found = with_syntax(source, edition, |file| {
        let mut search = Search(bytes.start, None);
        syn::visit::Visit::visit_file(&mut search, file);
        search.1.map(action)
    });
    found.ok()?
}

/// Whether `text` may be a function's body. One in a macro's rules cannot be checked.
pub fn is_body(text: &str, edition: u16) -> bool {
    text.contains('$') || with_syntax(&format!("fn body() {text}"), edition, |_| ()).is_ok()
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

//! What a file asks of the compiler that instrumented sources may not satisfy as its own text does.

use crate::tokens::{self, is_punct, is_word, plain};
use proc_macro2::{TokenStream, TokenTree};

/// The lints that fire in instrumented code wherever they do in the user's. Others may not: an unused
/// argument is used once it is recorded.
const NEVER_HIDDEN: [&str; 15] = [
    "broken_intra_doc_links",
    "elided_lifetimes_in_paths",
    "missing_copy_implementations",
    "missing_debug_implementations",
    "missing_docs",
    "non_ascii_idents",
    "non_camel_case_types",
    "non_upper_case_globals",
    "private_bounds",
    "private_interfaces",
    "unexpected_cfgs",
    "unnameable_types",
    "unreachable_pub",
    "unsafe_code",
    "unsafe_op_in_unsafe_fn",
];

/// Whether instrumenting may silence the compiler's own `lint`.
pub fn may_hide_lint(lint: &str) -> bool {
    !lint.contains("::") && !NEVER_HIDDEN.contains(&&*lint.replace('-', "_"))
}

/// Whether an attribute in `code` makes an error of such a lint.
pub(super) fn denies_hidden_lint(code: TokenStream) -> bool {
    tokens::any(code, &mut |row, at| {
        let is_inner = is_punct(row.get(at + 1), '!');
        is_punct(row.get(at), '#')
            && matches!(row.get(at + 1 + usize::from(is_inner)), Some(TokenTree::Group(attribute)) if is_denial(attribute.stream()))
    })
}

fn is_denial(attribute: TokenStream) -> bool {
    let row = Vec::from_iter(attribute);
    (0..row.len()).any(|at| {
        let TokenTree::Group(list) = &row[at] else { return false };
        let before = tokens::before(&row, at, 1);
        if is_word(before, "deny") || is_word(before, "forbid") {
            let lints = Vec::from_iter(list.stream());
            let mut lints = lints.split(|token| is_punct(Some(token), ','));
            lints
                .any(|lint| matches!(lint, [TokenTree::Ident(name)] if may_hide_lint(&plain(name))))
        } else {
            // What stands in `doc(..)` is for doctests, which are never instrumented.
            !is_word(before, "doc") && is_denial(list.stream())
        }
    })
}

/// Whether `code` includes a source file as data, and so would get its instrumented text.
pub(super) fn includes_source(code: TokenStream) -> bool {
    tokens::any(code, &mut |row, at| {
        (is_word(row.get(at), "include_str") || is_word(row.get(at), "include_bytes"))
            && row.get(at + 2).is_some_and(|path| {
                let path = path.to_string();
                path.contains(".rs\"") || !path.contains('"')
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lint_that_is_known_to_stay_may_be_denied() {
        let denies = |code: &str| denies_hidden_lint(code.parse().unwrap());
        assert!(denies("#![cfg_attr(test, deny(missing_docs, warnings))]"));
        assert!(denies("fn f() { #[forbid(some_later_lint)] let a = 1; }"));
        assert!(!denies("#![deny(unsafe_code, clippy::all)] #![warn(unused)]"));
        assert!(!denies("fn f() { self.forbid(Name) }"));
        assert!(!denies("#![doc(test(attr(deny(warnings))))]"));
    }

    #[test]
    fn a_path_is_a_source_unless_it_is_seen_to_be_none() {
        let codes = ["include_str!(\"a.rs\")", "include_bytes!(file!())", "include_str!(\"a.md\")"];
        assert_eq!(codes.map(|code| includes_source(code.parse().unwrap())), [true, true, false]);
    }
}

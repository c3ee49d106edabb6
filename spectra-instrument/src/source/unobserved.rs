//! Finds the names in code that observations do not enter: `unsafe` blocks, and all macros but a few of
//! the standard library's. If that is test code, only the calls of those functions show what it gets.

use super::observing::is_entered;
use super::scope::Scope;
use crate::tokens::{self, is_punct, plain};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use syn::visit::{self, Visit};

/// The names of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unobserved {
    /// Those in what the file itself marks as test code.
    pub in_tests: BTreeSet<String>,
    /// The others, which only count if the whole file is test code.
    pub elsewhere: BTreeSet<String>,
}

pub(super) fn unobserved(file: &syn::File) -> Unobserved {
    let mut reader = Reader { scope: Scope::default().enter("", &file.attrs), ..Reader::default() };
    reader.visit_file(file);
    reader.found
}

#[derive(Default)]
struct Reader {
    found: Unobserved,
    scope: Scope,
}

impl Reader {
    fn add(&mut self, code: TokenStream) {
        // A macro may write whole tests.
        let is_test = self.scope.is_test || tokens::mentions(&code, "test");
        let names = if is_test { &mut self.found.in_tests } else { &mut self.found.elsewhere };
        tokens::any(code, &mut |row, at| {
            if let TokenTree::Ident(name) = &row[at] {
                names.insert(plain(name));
            }
            false
        });
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &syn::Item) {
        let attributes = match item {
            syn::Item::Fn(function) => &function.attrs[..],
            syn::Item::Macro(call) => &call.attrs,
            _ => &[],
        };
        let inner = self.scope.enter_item(item).enter("", attributes);
        let outer = std::mem::replace(&mut self.scope, inner);
        visit::visit_item(self, item);
        self.scope = outer;
    }

    fn visit_expr_unsafe(&mut self, block: &syn::ExprUnsafe) {
        self.add(block.to_token_stream());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if !is_entered(&tokens::last_name(&call.path)) {
            return self.add(call.tokens.clone());
        }
        tokens::any(call.tokens.clone(), &mut |row, at| {
            let is_macro = is_punct(row.get(at + 1), '!');
            if let TokenTree::Ident(name) = &row[at]
                && let Some(TokenTree::Group(inside)) = row.get(at + 1 + usize::from(is_macro))
                && (name == "unsafe" || (is_macro && !is_entered(&plain(name))))
            {
                self.add(inside.stream());
            }
            false
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_count_inside_unsafe_blocks_and_unknown_macros() {
        let source = "fn p() { m!(a()); } #[test] fn t() { b(); assert!(c(m!(d)), unsafe { e }); unsafe { f() } }";
        let found = super::unobserved(&syn::parse_file(source).unwrap());
        assert_eq!(Vec::from_iter(found.elsewhere), ["a"]);
        assert_eq!(Vec::from_iter(found.in_tests), ["d", "e", "f", "unsafe"]);
    }
}

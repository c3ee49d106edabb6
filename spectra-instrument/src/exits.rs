//! Finds the early exits of a body, so that each leaves through the labelled block.

use crate::tokens::{self, before, is_punct, is_word, last_name};
use proc_macro2::{TokenStream, TokenTree};
use syn::Expr;

/// Macros of std and well-known crates that return from the function they are used in.
const RETURNING: [&str; 6] = ["try", "ready", "bail", "ensure", "try_ready", "ensure_eq"];

/// Whether a `return` or `?` in `expression` belongs to another function than the one around it.
pub(crate) fn has_own_exits(expression: &Expr) -> bool {
    matches!(expression, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) | Expr::TryBlock(_))
}

/// Whether `tokens` hold a `return` or a `?` operator.
pub(crate) fn may_return(tokens: TokenStream) -> bool {
    tokens::any(tokens, &mut |row, at| {
        let operand = matches!(before(row, at, 1), Some(TokenTree::Group(_) | TokenTree::Ident(_)));
        // `$(..)?` is a repetition.
        is_word(row.get(at), "return")
            || (is_punct(row.get(at), '?') && operand && !is_punct(before(row, at, 2), '$'))
    })
}

pub(crate) fn is_known_to_return(name: &str) -> bool {
    RETURNING.contains(&name)
}

/// Whether a macro may return from a body, out of the rewriter's sight.
pub(crate) struct HiddenExits<'a> {
    pub returning: &'a dyn Fn(&str) -> bool,
    pub found: bool,
}

impl syn::visit::Visit<'_> for HiddenExits<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if !has_own_exits(expression) {
            syn::visit::visit_expr(self, expression);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        self.found |=
            is_known_to_return(&name) || (self.returning)(&name) || may_return(call.tokens.clone());
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

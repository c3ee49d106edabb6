//! Finds where a body would move its `&mut self`, which could then not be read at exit.
//!
//! Other `&mut` parameters are shadowed by a reborrow, but `self` cannot be bound again.

use crate::tokens::{self, before, is_punct, is_word, last_name, mentions};
use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Token};

/// The uses of `self` in a body, counted in the order in which syn visits them.
#[derive(Default)]
pub(crate) struct SelfMoves {
    /// Those to replace by `(&mut *self)`, with their numbers.
    pub places: Vec<(usize, Span)>,
    /// `self` may be moved where it cannot be replaced.
    pub uncertain: bool,
    uses: usize,
    /// The expression being visited is one whose parent only borrows it.
    borrowed: bool,
}

impl SelfMoves {
    pub fn find(body: &Block) -> SelfMoves {
        let mut moves = SelfMoves::default();
        moves.visit_block(body);
        moves
    }

    fn borrowing(&mut self, expression: &Expr) {
        self.borrowed = is_self(expression);
        self.visit_expr(expression);
    }

    fn arguments(&mut self, arguments: &Punctuated<Expr, Token![,]>) {
        for (index, argument) in arguments.iter().enumerate() {
            // If a later argument uses `self`, this one is a two-phase borrow already.
            match arguments.iter().skip(index + 1).any(|later| mentions(later, "self")) {
                true => self.borrowing(argument),
                false => self.visit_expr(argument),
            }
        }
    }
}

pub(crate) fn is_self(expression: &Expr) -> bool {
    matches!(expression, Expr::Path(path) if path.path.is_ident("self"))
}

impl Visit<'_> for SelfMoves {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Path(path) if is_self(expression) => {
                if !std::mem::take(&mut self.borrowed) {
                    self.places.push((self.uses, path.path.segments[0].ident.span()));
                }
                self.uses += 1;
            }
            Expr::Field(field) => self.borrowing(&field.base),
            Expr::Unary(unary) => self.borrowing(&unary.expr),
            Expr::Reference(reference) => self.borrowing(&reference.expr),
            Expr::Index(index) => {
                self.borrowing(&index.expr);
                self.visit_expr(&index.index);
            }
            Expr::MethodCall(call) => {
                self.borrowing(&call.receiver);
                self.arguments(&call.args);
            }
            Expr::Call(call) => {
                self.borrowing(&call.func);
                self.arguments(&call.args);
            }
            Expr::Closure(syn::ExprClosure { capture: Some(_), .. })
            | Expr::Async(syn::ExprAsync { capture: Some(_), .. }) => {
                self.uncertain |= mentions(expression, "self");
                visit::visit_expr(self, expression);
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        const BORROWING: [&str; 9] = [
            "write",
            "print",
            "eprint",
            "format",
            "assert",
            "debug_assert",
            "panic",
            "unreachable",
            "matches",
        ];
        let name = last_name(&call.path);
        let bare = tokens::any(call.tokens.clone(), &mut |row, at| {
            let is_borrowed = ['&', '*'].iter().any(|&mark| is_punct(before(row, at, 1), mark));
            is_word(row.get(at), "self")
                && !is_borrowed
                && !is_punct(row.get(at + 1), '.')
                && !is_punct(row.get(at + 1), ':')
        });
        let captures = mentions(&call.tokens, "move") && mentions(&call.tokens, "self");
        self.uncertain |=
            captures || (bare && !BORROWING.iter().any(|start| name.starts_with(start)));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

//! The places in a body at which a probe can tell that code has run.

use crate::tokens::{attributes, conditions};
use proc_macro2::TokenStream;
use quote::quote;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

/// A statement, or an expression that does not always run when its statement does.
pub(crate) struct Spot {
    pub bytes: Range<usize>,
    /// The code that has been reached when it is, but for the spots inside that.
    pub covers: Range<usize>,
    /// Nothing but a branch leads to it.
    pub starts_branch: bool,
    is_statement: bool,
    conditions: Vec<TokenStream>,
}

impl Spot {
    /// Its `code`, with a call of `probe` before it.
    pub fn with(&self, probe: &TokenStream, code: &TokenStream) -> TokenStream {
        let conditions = &self.conditions;
        match self.is_statement {
            true => quote!(#(#[cfg(#conditions)])* #probe; #code),
            false => quote!({ #probe; #code }),
        }
    }
}

/// The spots of a function's body, outer ones first. Those of a nested function are its own.
pub(crate) fn spots(body: &Block) -> Vec<Spot> {
    let mut search = Search(vec![]);
    if !body.stmts.is_empty() {
        search.visit_block(body);
    }
    search.0
}

struct Search(Vec<Spot>);

impl Search {
    fn branch(&mut self, code: &Expr, from: Option<usize>) {
        let bytes = code.span().byte_range();
        if from.is_some() || !matches!(code, Expr::Block(_)) {
            let covers = from.unwrap_or(bytes.start)..bytes.end;
            self.0.push(Spot {
                bytes,
                covers,
                starts_branch: true,
                is_statement: false,
                conditions: vec![],
            });
        }
    }
}

impl Visit<'_> for Search {
    fn visit_block(&mut self, block: &Block) {
        let braces = block.brace_token.span.join().byte_range();
        let is_code = |statement: &&Stmt| !matches!(statement, Stmt::Item(_));
        let statements = Vec::from_iter(
            block.stmts.iter().filter(is_code).map(|each| (each, each.span().byte_range())),
        );
        if block.stmts.is_empty() {
            let bytes = braces.end - 1..braces.end - 1;
            self.0.push(Spot {
                bytes,
                covers: braces.clone(),
                starts_branch: true,
                is_statement: true,
                conditions: vec![],
            });
        }
        for (at, (statement, bytes)) in statements.iter().enumerate() {
            let start = if at == 0 { braces.start } else { bytes.start };
            let end = statements.get(at + 1).map_or(braces.end, |next| next.1.start);
            self.0.push(Spot {
                bytes: bytes.clone(),
                covers: start..end,
                starts_branch: at == 0,
                is_statement: true,
                conditions: conditions(&attributes(statement)),
            });
            self.visit_stmt(statement);
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.branch(&arm.body, Some(arm.pat.span().byte_range().start));
        self.visit_expr(&arm.body);
    }

    fn visit_expr_if(&mut self, choice: &syn::ExprIf) {
        choice.else_branch.iter().for_each(|other| self.branch(&other.1, None));
        visit::visit_expr_if(self, choice);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.branch(&closure.body, None);
        self.visit_expr(&closure.body);
    }

    fn visit_expr_repeat(&mut self, array: &syn::ExprRepeat) {
        self.visit_expr(&array.expr);
    }

    fn visit_expr_const(&mut self, _: &syn::ExprConst) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_statement_and_each_branch_has_a_spot() {
        let source =
            "fn f() { a(); if b {} else if c { d } match e { 1 => g, _ => h(|| i) } fn j() { k } }";
        let covered = super::super::with_body(source, 2021, &(7..source.len()), |body| {
            Vec::from_iter(super::spots(body).into_iter().map(|spot| &source[spot.bytes]))
        });
        let expected = [
            "a();",
            "if b {} else if c { d }",
            "if c { d }",
            "",
            "d",
            "match e { 1 => g, _ => h(|| i) }",
            "g",
            "h(|| i)",
            "i",
        ];
        assert_eq!(covered.unwrap(), expected);
    }
}

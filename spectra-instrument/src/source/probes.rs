//! Walks a function's body, and puts a probe at each statement, branch and assigned local.

use super::splice::TokenSplices;
use crate::slots::assigned;
use crate::tokens::{attributes, conditions};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

/// The probe of an `else if` nests the rest of its chain in braces, and the compiler's stack is
/// limited too. Past this many links, only their blocks get probes.
const MAX_ELSE_IFS: usize = 64;

/// A place for a probe.
pub(crate) enum Spot<'s> {
    /// Before a statement, or an expression that does not always run when its statement does.
    Code {
        /// The bytes that are reached with it, but for the spots inside them.
        covers: Range<usize>,
        /// Only a branch leads to it.
        starts_branch: bool,
        /// The first line of a statement or a match arm. Other branches have none.
        line: Option<usize>,
    },
    /// After the statement on this line, which gives this local a value.
    Local(&'s syn::Ident, usize),
}

/// Gives the call to write at a spot, if any.
type Probe<'p> = dyn FnMut(Spot<'_>) -> Option<TokenStream> + 'p;

/// Asks `probe` at each spot of `body`, outer ones first. Nested items and constants are left out.
pub(crate) fn add_probes(body: &Block, splices: &mut TokenSplices, probe: &mut Probe<'_>) {
    if !body.stmts.is_empty() {
        Walk { splices, probe, open_ifs: 0 }.visit_block(body);
    }
}

struct Walk<'w, 'p> {
    splices: &'w mut TokenSplices,
    probe: &'w mut Probe<'p>,
    /// How many `if`s are around the code that is being walked.
    open_ifs: usize,
}

impl Walk<'_, '_> {
    /// `arm` is the pattern that leads to `code`, if one does.
    fn branch(&mut self, code: &Expr, arm: Option<Span>) {
        if arm.is_some() || !matches!(code, Expr::Block(_)) {
            let bytes = code.span().byte_range();
            let covers = arm.map_or(bytes.start, |arm| arm.byte_range().start)..bytes.end;
            let line = arm.map(|arm| arm.start().line);
            if let Some(probe) = (self.probe)(Spot::Code { covers, starts_branch: true, line }) {
                self.splices.wrap(bytes, |code| quote!({ #probe; #code }));
            }
        }
    }
}

impl Visit<'_> for Walk<'_, '_> {
    fn visit_block(&mut self, block: &Block) {
        let braces = block.brace_token.span.join().byte_range();
        let empty = Spot::Code { covers: braces.clone(), starts_branch: true, line: None };
        if block.stmts.is_empty()
            && let Some(probe) = (self.probe)(empty)
        {
            self.splices.replace(braces.end - 1..braces.end - 1, &quote!(#probe;));
        }
        let statements = block.stmts.iter().filter(|each| !matches!(each, Stmt::Item(_)));
        let statements = Vec::from_iter(statements.map(|each| (each, each.span())));
        for (at, (statement, span)) in statements.iter().enumerate() {
            let (bytes, line) = (span.byte_range(), span.start().line);
            let start = if at == 0 { braces.start } else { bytes.start };
            let end = statements.get(at + 1).map_or(braces.end, |next| next.1.byte_range().start);
            let spot = Spot::Code { covers: start..end, starts_branch: at == 0, line: Some(line) };
            if let Some(probe) = (self.probe)(spot) {
                let conditions = conditions(&attributes(statement));
                self.splices
                    .wrap(bytes.clone(), |code| quote!(#(#[cfg(#conditions)])* #probe; #code));
            }
            self.visit_stmt(statement);
            for local in assigned(statement) {
                if let Some(probe) = (self.probe)(Spot::Local(&local, line)) {
                    self.splices.append(bytes.end, &quote!(#probe;));
                }
            }
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.branch(&arm.body, Some(arm.pat.span()));
        self.visit_expr(&arm.body);
    }

    fn visit_expr_if(&mut self, choice: &syn::ExprIf) {
        if let Some((_, other)) =
            choice.else_branch.as_ref().filter(|_| self.open_ifs < MAX_ELSE_IFS)
        {
            self.branch(other, None);
        }
        self.open_ifs += 1;
        visit::visit_expr_if(self, choice);
        self.open_ifs -= 1;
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
    use super::*;

    #[test]
    fn each_statement_branch_and_local_has_a_spot() {
        let source = "{ let a = 1; if b {} else if c { d } match e { _ => h(|| i) } fn j() { k } }";
        let mut splices = TokenSplices::default();
        crate::source::with_body(source, 2021, &(0..source.len()), |body| {
            add_probes(body, &mut splices, &mut |spot| match spot {
                Spot::Code { .. } => Some(quote!(P)),
                Spot::Local(name, _) => Some(quote!(L(#name))),
            })
        });
        let text = crate::source::spliced(source, 0..source.len(), &splices.finish(source));
        let expected = "{ P; let a = 1; L(a); P; if b { P; } else { P; if c { P; d } }
            P; match e { _ => { P; h(|| { P; i }) } } fn j() { k } }";
        assert_eq!(text.replace(' ', ""), expected.replace([' ', '\n'], ""));
    }
}

//! Has a function record each statement that it reaches, and each value that a local takes.

use super::splice::Splice;
use crate::slots::assigned;
use crate::source::with_body;
use std::ops::Range;
use syn::Stmt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// What traces the function body at these bytes of `source`. The recorder's `step` takes a site
/// whose key is `step`, with the line as its instance.
pub fn steps(source: &str, edition: u16, body: &Range<usize>, reads_locals: bool) -> Vec<Splice> {
    let found = with_body(source, edition, body, |block| {
        let mut tracer = Tracer { reads_locals, splices: vec![] };
        tracer.visit_block(block);
        tracer.splices
    });
    found.unwrap_or_default()
}

struct Tracer {
    reads_locals: bool,
    splices: Vec<Splice>,
}

fn step(code: &impl Spanned, local: Option<&syn::Ident>) -> String {
    let (slot, value) = local
        .map(|name| (format!(" ={}", crate::tokens::plain(name)), format!("&{name}")))
        .unwrap_or_default();
    format!("__spectra::step(\"tstep@{}{slot}\", &[{value}]);", code.span().start().line)
}

impl Tracer {
    fn insert(&mut self, at: usize, text: String) {
        self.splices.push(Splice { bytes: at..at, text });
    }
}

impl Visit<'_> for Tracer {
    fn visit_stmt(&mut self, statement: &Stmt) {
        if matches!(statement, Stmt::Item(_)) {
            return;
        }
        let bytes = statement.span().byte_range();
        self.insert(bytes.start, step(statement, None));
        visit::visit_stmt(self, statement);
        for local in assigned(statement).iter().filter(|_| self.reads_locals).collect::<Vec<_>>() {
            self.insert(bytes.end, step(statement, Some(local)));
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let bytes = arm.body.span().byte_range();
        self.insert(bytes.start, format!("{{ {}", step(&arm.pat, None)));
        visit::visit_arm(self, arm);
        self.insert(bytes.end, "}".to_owned());
    }

    fn visit_expr_const(&mut self, _: &syn::ExprConst) {}
    fn visit_type(&mut self, _: &syn::Type) {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn statements_arms_and_locals_are_traced_on_their_lines() {
        let source = "fn f() {\nlet a = 1;\nmatch a {\n0 => g(),\n}\n}";
        let body = 7..source.len();
        let traced =
            super::super::spliced(source, body.clone(), &super::steps(source, 2021, &body, true));
        let words = Vec::from_iter(traced.split('"').skip(1).step_by(2));
        assert_eq!(words, ["tstep@2", "tstep@2 =a", "tstep@3", "tstep@4"]);
        assert!(
            syn::parse_str::<syn::Block>(&traced).is_ok() && traced.lines().count() == 6,
            "{traced}"
        );
    }
}

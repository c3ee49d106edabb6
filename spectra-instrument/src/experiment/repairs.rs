//! Small changes to code that has no base version. One that brings the base's behaviour back
//! points at its line.

use super::splice::Splice;
use crate::source::with_body;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit};

/// Methods that are easily taken for each other.
const OPPOSITES: [[&str; 2]; 12] = [
    ["min", "max"],
    ["first", "last"],
    ["any", "all"],
    ["find", "rfind"],
    ["is_some", "is_none"],
    ["is_ok", "is_err"],
    ["starts_with", "ends_with"],
    ["trim_start", "trim_end"],
    ["checked_add", "checked_sub"],
    ["saturating_add", "saturating_sub"],
    ["wrapping_add", "wrapping_sub"],
    ["leading_zeros", "trailing_zeros"],
];

/// One small change.
#[derive(Clone, Debug)]
pub struct Repair {
    /// What it does to the text.
    pub splice: Splice,
    /// It forces a branch, which also hides any fault on the way that is not taken.
    pub is_forced: bool,
}

/// Every repair of the function body at these bytes of `source`. `lost` are the literals that
/// the edit removed, any of which may belong where another stands.
pub fn repairs(source: &str, edition: u16, body: &Range<usize>, lost: &[&str]) -> Vec<Repair> {
    let found = with_body(source, edition, body, |block| {
        let mut search = Search { source, lost, found: vec![] };
        search.visit_block(block);
        search.found
    });
    found.unwrap_or_default()
}

struct Search<'s> {
    source: &'s str,
    lost: &'s [&'s str],
    found: Vec<Repair>,
}

impl Search<'_> {
    fn add<T: ToString>(
        &mut self,
        place: &impl Spanned,
        is_forced: bool,
        texts: impl IntoIterator<Item = T>,
    ) {
        let repair = |text: T| Repair {
            splice: Splice { bytes: place.span().byte_range(), text: text.to_string() },
            is_forced,
        };
        self.found.extend(texts.into_iter().map(repair));
    }

    fn swap_neighbours(&mut self, arguments: &[&Expr]) {
        for pair in arguments
            .windows(2)
            .filter(|pair| pair.iter().all(|argument| matches!(argument, Expr::Path(_))))
        {
            let [first, second] = [0, 1].map(|at| pair[at].span().byte_range());
            let text = format!("{}, {}", &self.source[second.clone()], &self.source[first.clone()]);
            self.found.push(Repair {
                splice: Splice { bytes: first.start..second.end, text },
                is_forced: false,
            });
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::If(branch) if matches!(*branch.cond, Expr::Let(_)) => {
                let otherwise = branch
                    .else_branch
                    .as_ref()
                    .map_or("{}", |other| &self.source[other.1.span().byte_range()]);
                self.add(branch, true, [otherwise]);
            }
            Expr::If(branch) => {
                self.add(&branch.cond, true, ["false", "true"]);
            }
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(not), .. }) => {
                self.add(not, false, [""])
            }
            Expr::Break(exit) if exit.expr.is_none() => {
                self.add(&exit.break_token, false, ["continue"])
            }
            Expr::Continue(next) => self.add(&next.continue_token, false, ["break"]),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Bool(flag) => self.add(flag, false, [!flag.value]),
                Lit::Str(text) if !text.value().is_empty() => self.add(text, false, ["\"\""]),
                Lit::Int(number) => {
                    let value = number.base10_parse::<u128>().ok();
                    let beside = value
                        .into_iter()
                        .flat_map(|value| [value.checked_sub(1), value.checked_add(1)])
                        .flatten();
                    self.add(
                        number,
                        false,
                        beside.map(|value| format!("{value}{}", number.suffix())),
                    );
                }
                _ => {}
            },
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_lit(&mut self, literal: &Lit) {
        let own = &self.source[literal.span().byte_range()];
        let kind = |text: &str| {
            (
                text.starts_with('b'),
                text.chars().next_back().filter(|last| matches!(last, '"' | '\'')),
            )
        };
        let lost = self.lost.iter().filter(|other| **other != own && kind(other) == kind(own));
        self.add(literal, false, lost.filter(|_| !matches!(literal, Lit::Bool(_))));
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        self.swap_neighbours(&Vec::from_iter(&call.args));
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.swap_neighbours(&Vec::from_iter(&call.args));
        let opposite = |pair: &[&'static str; 2]| {
            Some(pair[1 - pair.iter().position(|name| call.method == name)?])
        };
        self.add(&call.method, false, OPPOSITES.iter().find_map(opposite));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_bin_op(&mut self, operator: &BinOp) {
        let others: &[&str] = match operator {
            BinOp::Eq(_) => &["!="],
            BinOp::Ne(_) => &["=="],
            BinOp::Lt(_) => &["<=", ">"],
            BinOp::Le(_) => &["<", ">="],
            BinOp::Gt(_) => &[">=", "<"],
            BinOp::Ge(_) => &[">", "<="],
            BinOp::And(_) => &["||"],
            BinOp::Or(_) => &["&&"],
            BinOp::Add(_) => &["-"],
            BinOp::Sub(_) => &["+"],
            BinOp::Mul(_) => &["/"],
            BinOp::Div(_) => &["*"],
            BinOp::BitAnd(_) => &["|"],
            BinOp::BitOr(_) => &["&"],
            BinOp::Shl(_) => &[">>"],
            BinOp::Shr(_) => &["<<"],
            BinOp::AddAssign(_) => &["-="],
            BinOp::SubAssign(_) => &["+="],
            _ => &[],
        };
        self.add(operator, false, others);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_item(&mut self, _: &syn::Item) {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_branch_is_forced_and_its_parts_are_varied() {
        let source = "fn f() { if a < 1 { g(b, c).min(\"d\") } }";
        let found = super::repairs(source, 2021, &(7..source.len()), &[]);
        let texts = Vec::from_iter(found.iter().map(|repair| &*repair.splice.text));
        assert_eq!(texts, ["false", "true", "<=", ">", "0", "2", "max", "c, b", "\"\""]);
    }
}

//! Changes that a person makes by mistake: off by one, the wrong character, method or order.

use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit};

/// Some text, and what takes its place.
pub type Change = (proc_macro2::Span, String);

const OPPOSITES: [[&str; 2]; 9] = [
    ["min", "max"],
    ["first", "last"],
    ["any", "all"],
    ["is_some", "is_none"],
    ["is_ok", "is_err"],
    ["starts_with", "ends_with"],
    ["checked_add", "checked_sub"],
    ["wrapping_add", "wrapping_sub"],
    ["leading_zeros", "trailing_zeros"],
];

#[derive(Default)]
pub struct Slips {
    changes: Vec<Change>,
    /// The variables that are passed or assigned, each with its name.
    passed: Vec<Change>,
    /// The names that the file treats as numbers somewhere.
    numbers: BTreeSet<String>,
}

impl Slips {
    pub fn into_changes(self) -> impl Iterator<Item = Change> {
        let numbers =
            self.passed.into_iter().filter(move |passed| self.numbers.contains(&passed.1));
        self.changes.into_iter().chain(numbers.map(|(span, name)| (span, format!("({name} + 1)"))))
    }

    fn pass<'e>(&mut self, arguments: impl IntoIterator<Item = &'e Expr>) {
        let named: Vec<_> = arguments.into_iter().map(variable).collect();
        self.passed.extend(named.iter().flatten().cloned());
        for pair in named.windows(2) {
            if let [Some(first), Some(second)] = pair
                && let Some(both) = first.0.join(second.0)
            {
                self.changes.push((both, format!("{}, {}", second.1, first.1)));
            }
        }
    }

    fn count_with(&mut self, number: &Expr) {
        self.numbers.extend(variable(number).map(|variable| variable.1));
    }

    fn place(&mut self, index: &Expr) {
        self.count_with(index);
        self.pass([index]);
    }
}

fn variable(expression: &Expr) -> Option<Change> {
    let Expr::Path(path) = expression else { return None };
    path.path.get_ident().map(|name| (name.span(), name.to_string()))
}

impl Visit<'_> for Slips {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Call(call) => self.pass(&call.args),
            Expr::MethodCall(call) => {
                self.pass(&call.args);
                let opposite = OPPOSITES.iter().find_map(|pair| {
                    Some(pair[1 - pair.iter().position(|name| call.method == name)?])
                });
                self.changes.extend(opposite.map(|name| (call.method.span(), name.to_owned())));
            }
            Expr::Assign(assignment) => self.pass([&*assignment.right]),
            Expr::Return(exit) => self.pass(exit.expr.as_deref()),
            Expr::Index(index) => self.place(&index.index),
            Expr::Range(range) => {
                range.start.iter().chain(&range.end).for_each(|end| self.place(end))
            }
            Expr::Binary(binary) if !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.count_with(&binary.left);
                self.count_with(&binary.right);
            }
            Expr::Break(exit) => self.changes.push((exit.break_token.span, "continue".to_owned())),
            Expr::Continue(next) => {
                self.changes.push((next.continue_token.span, "break".to_owned()))
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_lit(&mut self, literal: &Lit) {
        let replacement = match literal {
            Lit::Byte(byte) => Some(format!("b'{}'", (byte.value() ^ 1).escape_ascii())),
            Lit::Char(letter) => {
                char::from_u32(u32::from(letter.value()) ^ 1).map(|other| format!("{other:?}"))
            }
            Lit::Str(text) => Some(format!("{:?}", text.value() + "x")),
            _ => None,
        };
        self.changes.extend(replacement.map(|text| (literal.span(), text)));
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

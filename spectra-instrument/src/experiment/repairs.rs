//! Small changes to code that has no base version. One that brings the base's behaviour back
//! points at its line.

use super::item::Edit;
use super::literals::Literals;
use super::operands::Lost;
use crate::source::{Splice, with_body};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit, Stmt};

/// How many recently named variables are tried in the place of a variable.
const RECENT: usize = 3;

/// The kind of a repair. Among repairs that work, an earlier kind is better evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// Another operator or literal.
    Token,
    /// Another variable or an operand of the base's, which may have the right value by chance.
    Operand,
    /// It forces a branch, which also hides any fault on the way that is not taken.
    Forced,
}

/// One small change.
#[derive(Clone, Debug)]
pub struct Repair {
    /// What it does to the text.
    pub splice: Splice,
    /// The smallest expression around it that a block can stand for.
    pub within: Range<usize>,
    /// What kind of change it is.
    pub way: Way,
}

/// Every repair of the function body at these bytes of `source`, which has these `edits`.
pub fn repairs(
    source: &str,
    edition: u16,
    body: &Range<usize>,
    edits: &[Edit],
    literals: &Literals,
) -> Vec<Repair> {
    let (lost, whole) = (&Lost::all(source, edits), vec![body.clone()]);
    let found = with_body(source, edition, body, |block| {
        let mut search = Search { source, literals, lost, whole, named: vec![], found: vec![] };
        search.visit_block(block);
        search.found
    });
    found.unwrap_or_default()
}

struct Search<'s> {
    source: &'s str,
    literals: &'s Literals,
    lost: &'s [Lost],
    /// The expressions so far that a block can stand for.
    whole: Vec<Range<usize>>,
    /// The variables so far, the latest last.
    named: Vec<&'s str>,
    found: Vec<Repair>,
}

/// A local, or a field of one.
fn is_variable(expression: &Expr) -> bool {
    match expression {
        Expr::Path(path) => path.path.get_ident().is_some_and(is_local),
        Expr::Field(field) => is_variable(&field.base),
        _ => false,
    }
}

fn is_local(name: &syn::Ident) -> bool {
    name.to_string().starts_with(char::is_lowercase)
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) => binds(&both.left) || binds(&both.right),
        other => matches!(other, Expr::Let(_)),
    }
}

impl Search<'_> {
    fn add<T: ToString>(
        &mut self,
        bytes: Range<usize>,
        way: Way,
        texts: impl IntoIterator<Item = T>,
    ) {
        let around = |whole: &&Range<usize>| whole.start <= bytes.start && bytes.end <= whole.end;
        let Some(within) = self.whole.iter().filter(around).min_by_key(|whole| whole.len()) else {
            return;
        };
        let repair = |text: T| Repair {
            splice: Splice { bytes: bytes.clone(), text: text.to_string() },
            within: within.clone(),
            way,
        };
        self.found.extend(texts.into_iter().map(repair));
    }

    fn change<T: ToString>(&mut self, token: &impl Spanned, texts: impl IntoIterator<Item = T>) {
        self.add(token.span().byte_range(), Way::Token, texts);
    }

    /// Notes expressions whose temporaries end with them, or that have none.
    fn note_whole<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        let all = expressions.into_iter().filter(|each| !binds(each));
        let all = all.map(|each| each.span().byte_range());
        self.whole.extend(all.filter(|bytes| !self.source[bytes.clone()].starts_with('#')));
    }

    fn note_named(&mut self, variable: &impl Spanned) {
        let name = &self.source[variable.span().byte_range()];
        self.named.retain(|other| *other != name);
        self.named.extend((name != "self").then_some(name));
    }

    fn vary_variables<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) {
        for operand in operands.into_iter().filter(|operand| is_variable(operand)) {
            let bytes = operand.span().byte_range();
            let others =
                self.named.iter().rev().filter(|name| **name != &self.source[bytes.clone()]);
            let others = Vec::from_iter(others.take(RECENT).copied());
            self.add(bytes, Way::Operand, others);
        }
    }

    fn put_back_in(&mut self, operand: &Expr) {
        let bytes = operand.span().byte_range();
        let around = |lost: &&Lost| lost.bytes.start <= bytes.start && bytes.end <= lost.bytes.end;
        let operands = self.lost.iter().find(around).into_iter().flat_map(|lost| &lost.operands);
        self.add(bytes, Way::Operand, operands);
    }

    fn force(&mut self, condition: &Expr) {
        self.note_whole([condition]);
        self.add(condition.span().byte_range(), Way::Forced, ["false", "true"]);
    }

    fn vary_arguments(&mut self, arguments: &[&Expr]) {
        let is_value = |argument: &&Expr| matches!(argument, Expr::Binary(_) | Expr::Lit(_));
        self.note_whole(arguments.iter().copied().filter(is_value));
        self.vary_variables(arguments.iter().copied());
        arguments.iter().for_each(|argument| self.put_back_in(argument));
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expression, _) => self.note_whole([expression]),
            Stmt::Local(syn::Local { init: Some(init), pat, .. }) if init.diverge.is_none() => {
                self.note_whole([&*init.expr]);
                self.visit_expr(&init.expr);
                return self.visit_pat(pat);
            }
            _ => {}
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.note_whole([&*arm.body]);
        visit::visit_arm(self, arm);
    }

    fn visit_pat_guard(&mut self, guarded: &syn::PatGuard) {
        self.force(&guarded.guard);
        visit::visit_pat_guard(self, guarded);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if field.colon_token.is_some() {
            self.vary_variables([&field.expr]);
            self.put_back_in(&field.expr);
        }
        self.visit_expr(&field.expr);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        if is_local(&binding.ident) {
            self.note_named(&binding.ident);
        }
        visit::visit_pat_ident(self, binding);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            _ if is_variable(expression) => return self.note_named(expression),
            Expr::Closure(closure) => self.note_whole([&*closure.body]),
            Expr::While(repeat) => self.note_whole([&*repeat.cond]),
            Expr::Binary(both) => self.vary_variables([&*both.left, &*both.right]),
            Expr::Index(index) => self.vary_variables([&*index.index]),
            Expr::Assign(assignment) => self.vary_variables([&*assignment.right]),
            Expr::Range(range) => {
                self.vary_variables(range.start.iter().chain(&range.end).map(|end| &**end))
            }
            Expr::If(branch) if matches!(*branch.cond, Expr::Let(_)) => {
                let otherwise = branch
                    .else_branch
                    .as_ref()
                    .map_or("{}", |other| &self.source[other.1.span().byte_range()]);
                self.add(branch.span().byte_range(), Way::Forced, [otherwise]);
            }
            Expr::If(branch) => self.force(&branch.cond),
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(not), .. }) => self.change(not, [""]),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_lit(&mut self, literal: &Lit) {
        let others = self.literals.instead_of(literal, &self.source[literal.span().byte_range()]);
        self.change(literal, others);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        self.vary_arguments(&Vec::from_iter(&call.args));
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.vary_arguments(&Vec::from_iter(&call.args));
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
        self.change(operator, others);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_item(&mut self, _: &syn::Item) {}
}

#[cfg(test)]
mod tests {
    /// The text of each repair, with that of the expression which it changes.
    fn repairs(source: &str) -> Vec<(String, &str)> {
        let found = super::repairs(
            source,
            2021,
            &(source.find('{').unwrap()..source.len()),
            &[],
            &Default::default(),
        );
        found.into_iter().map(|repair| (repair.splice.text, &source[repair.within])).collect()
    }

    #[test]
    fn a_branch_is_forced_and_its_parts_are_varied() {
        let found = repairs("fn f() { if A < 1 { g(b, c).min(\"d\") } }");
        let texts = Vec::from_iter(found.iter().map(|repair| &*repair.0));
        assert_eq!(texts, ["false", "true", "<=", ">", "0", "2", "\"\""]);
        assert_eq!([found[0].1, found[6].1], ["A < 1", "\"d\""]);
    }

    #[test]
    fn a_guard_is_forced_as_a_branch_is() {
        let found = repairs("fn f() { match A { _ if B => C } }");
        assert_eq!(found, [("false".to_owned(), "B"), ("true".to_owned(), "B")]);
    }

    #[test]
    fn an_operand_of_the_base_is_tried_in_the_code_that_replaced_it() {
        let [base, new] = ["fn f() { g(A); Old(B.next()) }", "fn f() { g(A); New { at: C } }"]
            .map(|text| crate::experiment::Lexed::new(text.to_owned()));
        let item = new.item("f", 1).unwrap();
        let edits = item.edits_since(&base.item("f", 1).unwrap());
        let found = super::repairs(&new.text, 2021, &item.bytes, &edits, &Default::default());
        let [repair] = &found[..] else { panic!("{found:?}") };
        assert_eq!(
            [&new.text[repair.splice.bytes.clone()], &repair.splice.text],
            ["C", "B.next()"]
        );
    }

    #[test]
    fn a_variable_gives_way_to_the_latest_others_even_in_a_macro() {
        let found = repairs("fn $f() { let month = self $(.$date)?.month; days(self.month) }");
        assert_eq!(found[0], ("month".to_owned(), "days(self.month)"));
    }
}

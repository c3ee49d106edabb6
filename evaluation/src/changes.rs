//! The small changes that can be made to a source file.

pub use crate::slips::Change;
use crate::slips::Slips;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// What a mutant changes.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// An operator, as cargo-mutants does
    Operators,
    /// A literal, or the sense of an `if`
    Literals,
    /// An assignment or a call is left out
    Statements,
    /// Off by one, or the wrong character, method or order, on an odd line
    Slips,
    /// Slips on an even line. The comparer is tuned on every kind but this one
    HeldOut,
}

/// Every change of one kind. A file that does not parse has none.
pub fn changes(source: &str, kind: Kind) -> Vec<Change> {
    fn found<V: Default + for<'a> Visit<'a>>(source: &str) -> V {
        let mut visitor = V::default();
        syn::parse_file(source).iter().for_each(|syntax| visitor.visit_file(syntax));
        visitor
    }
    match kind {
        Kind::Operators => found::<Operators>(source).0,
        Kind::Literals => found::<Literals>(source).0,
        Kind::Statements => found::<Statements>(source).0,
        Kind::Slips | Kind::HeldOut => {
            let parity = usize::from(matches!(kind, Kind::Slips));
            let slips = found::<Slips>(source).into_changes();
            slips.filter(|change| change.0.start().line % 2 == parity).collect()
        }
    }
}

#[derive(Default)]
struct Operators(Vec<Change>);

impl Visit<'_> for Operators {
    fn visit_bin_op(&mut self, operator: &syn::BinOp) {
        use syn::BinOp::*;
        let replacements: &[&str] = match operator {
            Eq(_) => &["!="],
            Ne(_) => &["=="],
            Lt(_) => &["<=", ">"],
            Le(_) => &["<", ">"],
            Gt(_) => &[">=", "<"],
            Ge(_) => &[">", "<"],
            And(_) => &["||"],
            Or(_) => &["&&"],
            Add(_) => &["-", "*"],
            Sub(_) => &["+", "/"],
            Mul(_) => &["+", "/"],
            Div(_) => &["%", "*"],
            Rem(_) => &["/"],
            BitAnd(_) => &["|"],
            BitOr(_) | BitXor(_) => &["&"],
            Shl(_) => &[">>"],
            Shr(_) => &["<<"],
            AddAssign(_) => &["-=", "*="],
            SubAssign(_) | MulAssign(_) => &["+="],
            BitOrAssign(_) | BitXorAssign(_) => &["&="],
            BitAndAssign(_) => &["|="],
            _ => &[],
        };
        self.0.extend(
            replacements.iter().map(|&replacement| (operator.span(), replacement.to_owned())),
        );
    }

    fn visit_expr_unary(&mut self, expression: &syn::ExprUnary) {
        if let syn::UnOp::Not(not) = expression.op {
            self.0.push((not.span, String::new()));
        }
        visit::visit_expr_unary(self, expression);
    }
}

#[derive(Default)]
struct Literals(Vec<Change>);

impl Visit<'_> for Literals {
    fn visit_expr_lit(&mut self, expression: &syn::ExprLit) {
        let replacement = match &expression.lit {
            syn::Lit::Bool(flag) => Some((!flag.value).to_string()),
            syn::Lit::Int(number) => {
                number.base10_parse::<u64>().ok().map(|n| format!("{}{}", n ^ 1, number.suffix()))
            }
            _ => None,
        };
        self.0.extend(replacement.map(|text| (expression.lit.span(), text)));
    }

    fn visit_expr_if(&mut self, expression: &syn::ExprIf) {
        if !matches!(
            *expression.cond,
            syn::Expr::Let(_) | syn::Expr::Binary(_) | syn::Expr::Unary(_)
        ) {
            self.0.push((expression.if_token.span, "if !".to_owned()));
        }
        visit::visit_expr_if(self, expression);
    }
}

#[derive(Default)]
struct Statements(Vec<Change>);

impl Visit<'_> for Statements {
    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        use syn::Expr::{Assign, Binary, Call, MethodCall, Try};
        if let syn::Stmt::Expr(
            done @ (Assign(_) | Binary(_) | Call(_) | MethodCall(_) | Try(_)),
            Some(_),
        ) = statement
        {
            self.0.push((done.span(), "()".to_owned()));
        }
        visit::visit_stmt(self, statement);
    }
}

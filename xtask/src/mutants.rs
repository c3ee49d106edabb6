//! Mutants: one small change, in a function that some test runs.

use crate::Evaluate;
use anyhow::{Result, ensure};
use serde_json::Value;
use spectra_tests::Repo;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use value_spectra::Recording;
use value_spectra::internal::Function;

/// What a mutant changes.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// An operator, as cargo-mutants does. The comparer is tuned on these
    Operators,
    /// A literal, or the sense of an `if`. The comparer is not tuned on these
    Others,
}

pub struct Mutant {
    /// The innermost function around it.
    pub function: Function,
    line: u32,
    bytes: Range<usize>,
    replacement: String,
    /// The whole file, without the mutation.
    source: String,
}

/// Records the working tree's tests to `path`.
pub fn record(repo: &Repo, path: &Path, arguments: &[&str]) -> Result<Recording> {
    let output = spectra_tests::run(repo.command(&["record"]).args(arguments).arg("-o").arg(path));
    ensure!(output.code == Some(0), "cannot record\n{}", output.stderr);
    Ok(Recording::load(path)?)
}

/// Every mutant of the functions that `recording` ran, in an order that the seed chooses.
pub fn shuffled(repo: &Repo, recording: &Recording, options: &Evaluate) -> Result<Vec<Mutant>> {
    let (catalog, cases) = recording.parts();
    let called: BTreeSet<_> = cases.iter().flat_map(|case| &case.first().called).collect();
    let functions = || catalog.functions.iter().filter(|function| function.parent.is_none());
    let mut mutants = Vec::new();
    for file in functions().map(|function| &function.file).collect::<BTreeSet<_>>() {
        let source = std::fs::read_to_string(repo.root.join(file))?;
        let (mut operators, mut others) = (Operators::default(), Others::default());
        for syntax in syn::parse_file(&source).iter() {
            operators.visit_file(syntax);
            others.visit_file(syntax);
        }
        let changes = match options.kind {
            Kind::Operators => {
                operators.0.into_iter().map(|(span, text)| (span, text.to_owned())).collect()
            }
            Kind::Others => others.0,
        };
        for (span, replacement) in changes {
            let line = span.start().line as u32;
            let around =
                functions().filter(|function| function.file == *file && holds(function, line));
            let innermost = around.max_by_key(|function| function.line);
            if let Some(function) =
                innermost.filter(|function| !function.is_test && called.contains(&function.key))
            {
                let (function, bytes, source) =
                    (function.clone(), span.byte_range(), source.clone());
                mutants.push(Mutant { function, line, bytes, replacement, source });
            }
        }
    }
    fastrand::Rng::with_seed(options.seed).shuffle(&mut mutants);
    Ok(mutants)
}

fn holds(function: &Function, line: u32) -> bool {
    (function.line..=function.last_line).contains(&line)
}

impl Mutant {
    /// Runs `action` while the working tree has the mutation.
    pub fn within<T>(&self, repo: &Repo, action: impl FnOnce() -> T) -> T {
        let mut mutated = self.source.clone();
        mutated.replace_range(self.bytes.clone(), &self.replacement);
        repo.write(&self.function.file, &mutated);
        let result = action();
        repo.write(&self.function.file, &self.source);
        result
    }

    /// The place of its function among the roots of a JSON report, from zero.
    pub fn rank(&self, report: &Value) -> Option<usize> {
        report["roots"].as_array()?.iter().position(|root| {
            root["file"] == self.function.file && root["line"] == self.function.line
        })
    }

    /// A line for the list of misses.
    pub fn miss(&self, report: &Value) -> String {
        let Mutant { function, line, replacement, .. } = self;
        let rank =
            self.rank(report).map_or("not named".to_owned(), |rank| format!("ranked {}", rank + 1));
        let first = report["roots"][0]["function"].as_str().unwrap_or("nothing");
        format!(
            "- `{}` ({}:{line}, `{}` to `{replacement}`): {rank}; first is `{first}`",
            function.path,
            function.file,
            &self.source[self.bytes.clone()]
        )
    }
}

#[derive(Default)]
struct Operators(Vec<(proc_macro2::Span, &'static str)>);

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
        self.0.extend(replacements.iter().map(|&replacement| (operator.span(), replacement)));
    }

    fn visit_expr_unary(&mut self, expression: &syn::ExprUnary) {
        if let syn::UnOp::Not(not) = expression.op {
            self.0.push((not.span, ""));
        }
        visit::visit_expr_unary(self, expression);
    }
}

#[derive(Default)]
struct Others(Vec<(proc_macro2::Span, String)>);

impl Visit<'_> for Others {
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

//! Has test code record each value that it receives: from a call, an `.await`, a macro or a constant,
//! and as an operand of an assertion.
//!
//! A site is `tseen@KEY.NUMBER.ORIGIN =TEXT`: the key of the function, the expression's number within
//! it, `file`, `measure` or `code`, and the expression's text.

use super::splice::TokenSplices;
use crate::tokens::{attributes, last_name, mentions, plain};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Macro, Pat, Token, UnOp, parse_quote};

/// Standard macros whose arguments are plain expressions. Any other may read them as syntax.
const TAKE_VALUES: [&str; 8] =
    ["print", "println", "eprint", "eprintln", "format", "write", "writeln", "vec"];
/// These only take a value apart. They get no number, so a test keeps its numbers when it gains one.
const UNWRAPPERS: [&str; 2] = ["unwrap", "expect"];
/// What they give comes from the environment, and may be a secret.
const READ_ENVIRONMENT: [&str; 3] = ["env::var", "env!", "option_env!"];
const READ_FILES: [&str; 11] = [
    "copy",
    "read",
    "read_to_string",
    "read_dir",
    "open",
    "metadata",
    "include_str",
    "include_bytes",
    "glob",
    "WalkDir",
    "load",
];
/// Times, sizes and hashes follow how the product works inside.
const MEASURE: [&str; 7] =
    ["now", "elapsed", "size_of", "size_of_val", "align_of", "finish", "hash_one"];
/// So many characters of an expression name it.
const TEXT_LENGTH: usize = 60;

/// Whether the values in a call of the macro with this `name` are observed.
pub(super) fn is_entered(name: &str) -> bool {
    name == "matches" || operands_of(name).is_some()
}

/// How many operands a standard macro asserts on, if its arguments are plain expressions.
fn operands_of(name: &str) -> Option<usize> {
    match name.trim_start_matches("debug_") {
        "assert" => Some(1),
        "assert_eq" | "assert_ne" => Some(2),
        other => TAKE_VALUES.contains(&other).then_some(0),
    }
}

/// Adds the observations to the `body` of the test function with this `key`. With `sees_unused`, the result
/// of a call counts even if the test drops it, since the function that gave it may not be recorded.
pub(super) fn add_observations(
    body: &Block,
    source: &str,
    key: &str,
    sees_unused: bool,
    runtime: &TokenStream,
    splices: &mut TokenSplices,
) {
    let role = if mentions(body, "unsafe") { "t!" } else { "t" };
    let head = format!("{role}seen@{key}");
    Observer { source, head, sees_unused, runtime, splices, count: 0 }.visit_block(body);
}

struct Observer<'o> {
    source: &'o str,
    head: String,
    sees_unused: bool,
    runtime: &'o TokenStream,
    splices: &'o mut TokenSplices,
    count: usize,
}

/// The names that a call or a macro goes by. The last is its own.
fn names(expression: &Expr) -> Vec<String> {
    match expression {
        Expr::Call(call) => match &*call.func {
            Expr::Path(function) => {
                function.path.segments.iter().map(|segment| plain(&segment.ident)).collect()
            }
            _ => vec![],
        },
        Expr::MethodCall(call) => vec![plain(&call.method)],
        Expr::Macro(call) => vec![last_name(&call.mac.path)],
        Expr::Await(wait) => names(&wait.base),
        _ => vec![],
    }
}

/// Whether it runs code that gives a value. A tuple struct or a variant only looks like that.
fn is_call(expression: &Expr) -> bool {
    let name = names(expression).pop().unwrap_or_default();
    match expression {
        Expr::Call(_) => !name.starts_with(char::is_uppercase),
        Expr::MethodCall(_) => !UNWRAPPERS.contains(&&*name),
        other => matches!(other, Expr::Await(_)),
    }
}

/// Whether the test spells out the value, but for any calls in it.
fn is_spelt_out(expression: &Expr) -> bool {
    match expression {
        Expr::Call(_) => !is_call(expression),
        Expr::Macro(call) => last_name(&call.mac.path) == "vec",
        Expr::Reference(inner) => is_spelt_out(&inner.expr),
        Expr::Unary(inner) => is_spelt_out(&inner.expr),
        Expr::Lit(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Range(_) => true,
        other => matches!(other, Expr::Struct(_)),
    }
}

/// The local, or field of one, on which a chain of method calls starts.
fn receiver(expression: &Expr) -> Option<&Expr> {
    fn is_place(expression: &Expr) -> bool {
        match expression {
            Expr::Field(field) => is_place(&field.base),
            other => matches!(other, Expr::Path(local) if local.path.get_ident().is_some()),
        }
    }
    let Expr::MethodCall(call) = expression else { return None };
    if is_place(&call.receiver) { Some(&call.receiver) } else { receiver(&call.receiver) }
}

/// Finds the locals that a pattern binds.
#[derive(Default)]
struct Bound(Vec<Expr>);

impl Visit<'_> for Bound {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = &pattern.ident;
        self.0.extend((!plain(name).starts_with(char::is_uppercase)).then(|| parse_quote!(#name)));
    }
}

impl Observer<'_> {
    fn text(&self, expression: &Expr) -> String {
        Vec::from_iter(self.source[expression.span().byte_range()].split_whitespace()).join(" ")
    }

    /// Numbers `expression`. It has no site if it must not be recorded, or cannot be wrapped.
    fn site(&mut self, expression: &Expr) -> Option<String> {
        let names = names(expression);
        let is_among = |all: &[&str]| names.iter().any(|name| all.contains(&&**name));
        let is_method = matches!(expression, Expr::MethodCall(_));
        let origin = match () {
            _ if is_among(&MEASURE) => "measure",
            _ if is_among(&READ_FILES) && (!is_method || is_among(&["open"])) => "file",
            _ => "code",
        };
        let whole = self.text(expression).replace(" .", ".");
        // A blank would end the slot's name.
        let mut text = String::from_iter(whole.replace(' ', "\u{a0}").chars().take(TEXT_LENGTH));
        text.extend((whole.chars().count() > TEXT_LENGTH).then_some('…'));
        self.count += 1;
        let start = whole.trim_start_matches("::").trim_start_matches("std::");
        let is_secret = READ_ENVIRONMENT.iter().any(|name| start.starts_with(name));
        (!is_secret && attributes(expression).is_empty())
            .then(|| format!("{}.{}.{origin} ={text}", self.head, self.count))
    }

    /// A statement that observes a `place`.
    fn statement(&mut self, place: &Expr) -> Option<TokenStream> {
        let (runtime, site) = (self.runtime, self.site(place)?);
        Some(quote!(#runtime::seen(#site, &#place);))
    }

    /// Observes a value without moving it. First comes the local that it asks, which an earlier
    /// statement may have changed in place.
    fn operand(&mut self, operand: &Expr) {
        if is_spelt_out(operand) {
            return self.visit_expr(operand);
        }
        let asked = receiver(operand).and_then(|place| self.statement(place));
        if let Some(site) = self.site(operand) {
            let runtime = self.runtime;
            self.splices.wrap(
                operand.span().byte_range(),
                |operand| quote!((*({ #asked }, #runtime::seen(#site, &(#operand))).1)),
            );
        }
        self.visit_inside(operand);
    }

    /// Visits what an expression is made of, whose own value needs no site.
    fn visit_inside(&mut self, expression: &Expr) {
        if is_call(expression) {
            self.count += 1;
            visit::visit_expr(self, expression);
        } else {
            self.visit_expr(expression);
        }
    }

    fn condition(&mut self, condition: &Expr) {
        use BinOp::*;
        match condition {
            Expr::Paren(inner) => self.condition(&inner.expr),
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => self.condition(&not.expr),
            Expr::Binary(both) if matches!(both.op, And(_) | Or(_)) => {
                [&both.left, &both.right].into_iter().for_each(|side| self.condition(side))
            }
            Expr::Binary(both)
                if matches!(both.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)) =>
            {
                [&both.left, &both.right].into_iter().for_each(|side| self.operand(side))
            }
            other if receiver(other).is_some() => self.operand(other),
            other => self.visit_expr(other),
        }
    }
}

impl Visit<'_> for Observer<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        let runtime = self.runtime;
        match expression {
            // The type that is expected behind a `&` may be one that the result only derefs to. A
            // tuple keeps that expectation from reaching the call.
            Expr::Reference(borrow) if is_call(&borrow.expr) => {
                if let Some(site) = self.site(&borrow.expr) {
                    self.splices.wrap(
                        borrow.expr.span().byte_range(),
                        |call| quote!((#runtime::seen(#site, #call),).0),
                    );
                }
                return visit::visit_expr(self, &borrow.expr);
            }
            Expr::Unsafe(_) | Expr::Const(_) => return,
            Expr::Repeat(array) => return self.visit_expr(&array.expr),
            _ if is_call(expression) => {
                if let Some(site) = self.site(expression) {
                    let bytes = expression.span().byte_range();
                    self.splices.wrap(bytes, |call| quote!(#runtime::seen(#site, #call)));
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        match statement {
            // The test does not look at what this gives.
            syn::Stmt::Expr(expression, Some(_)) if !self.sees_unused => {
                self.visit_inside(expression)
            }
            _ => visit::visit_stmt(self, statement),
        }
    }

    /// A macro may stand for a place or hold on to temporaries, so its value is read once it is bound.
    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        let pattern = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        if let (Pat::Ident(bound), Some(init), []) = (pattern, &local.init, &local.attrs[..])
            && matches!(*init.expr, Expr::Macro(_) | Expr::Path(_))
            && !is_spelt_out(&init.expr)
            && let Some(site) = self.site(&init.expr)
        {
            let (runtime, name) = (self.runtime, &bound.ident);
            self.splices
                .append(local.span().byte_range().end, &quote!(#runtime::seen(#site, &#name);));
        }
    }

    fn visit_expr_for_loop(&mut self, each: &syn::ExprForLoop) {
        let mut bound = Bound::default();
        bound.visit_pat(&each.pat);
        let items =
            TokenStream::from_iter(bound.0.iter().filter_map(|local| self.statement(local)));
        self.splices.wrap(each.body.span().byte_range(), |body| quote!({ #items #body }));
        visit::visit_expr_for_loop(self, each);
    }

    fn visit_macro(&mut self, call: &Macro) {
        let name = last_name(&call.path);
        if name == "matches" {
            let value = |input: ParseStream<'_>| {
                input.parse().and_then(|value| input.parse::<TokenStream>().map(|_| value))
            };
            return call.parse_body_with(value).iter().for_each(|value| self.visit_expr(value));
        }
        let Some(operands) = operands_of(&name) else { return };
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            return;
        };
        match operands {
            0 => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            1 => {
                let Some(condition) = arguments.first() else { return };
                // Without a message of its own, it would print the text that it is given.
                if arguments.len() == 1 {
                    let message = format!("assertion failed: {}", self.text(condition));
                    self.splices
                        .wrap(condition.span().byte_range(), |code| quote!(#code, "{}", #message));
                }
                self.condition(condition);
            }
            _ => arguments.iter().take(2).for_each(|operand| self.operand(operand)),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_pat(&mut self, _: &Pat) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observed(source: &str) -> String {
        let mut splices = TokenSplices::default();
        crate::source::with_body(source, 2021, &(0..source.len()), |body| {
            add_observations(body, source, "k", false, &quote!(S), &mut splices)
        });
        let text = crate::source::spliced(source, 0..source.len(), &splices.finish(source));
        assert!(syn::parse_str::<Block>(&text).is_ok(), "{text}");
        text
    }

    /// Each site, after the key of its function.
    fn sites(source: &str) -> Vec<String> {
        let text = observed(source).replace("\\u{a0}", " ");
        let rests = text.split("seen@k.").skip(1);
        rests.map(|rest| rest.split("\" ,").next().unwrap().to_owned()).collect()
    }

    #[test]
    fn calls_awaits_macros_and_operands_are_observed() {
        assert_eq!(
            sites("{ let a = Some(f(1).await); let b = m!(a); g(b); assert!(!h() && a.x > 2); }"),
            ["1.code =f(1).await", "2.code =f(1)", "3.code =m!(a)", "5.code =h()", "6.code =a.x"]
        );
        assert_eq!(
            sites("{ let a = (fs::read(p), Instant::now(), lock.read()); }"),
            ["1.file =fs::read(p)", "2.measure =Instant::now()", "3.code =lock.read()"]
        );
    }

    #[test]
    fn so_are_the_items_of_a_loop_and_the_local_that_an_assertion_asks() {
        assert_eq!(
            sites("{ for (a, None) in b { assert!(a.c.is_empty() && matches!(d(), 1 | 2)); } }"),
            ["1.code =a", "2.code =a.c", "3.code =a.c.is_empty()", "5.code =d()"]
        );
    }

    #[test]
    fn the_environment_constants_and_unknown_macros_are_left_alone() {
        let source =
            "{ const A: u8 = f(); let b = std::env::var(c).unwrap().len(); m!(g()); [0; h()] }";
        assert_eq!(observed(source), source);
    }

    #[test]
    fn an_operand_keeps_its_number_when_it_gains_an_unwrap() {
        let last = |source| sites(source).pop().unwrap();
        assert_eq!(last("{ assert_eq!(f(), 1); assert_eq!(a, 1); }"), "3.code =a");
        assert_eq!(last("{ assert_eq!(f().unwrap(), 1); assert_eq!(a, 1); }"), "3.code =a");
    }

    #[test]
    fn a_failing_assertion_says_what_the_user_wrote() {
        assert!(observed("{ assert!(f() > 1,); }").contains("\"assertion failed: f() > 1\""));
    }
}

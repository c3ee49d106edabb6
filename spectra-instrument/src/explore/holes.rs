//! Turns a test's code into pieces: its literals become holes, and its assertions observations.

use super::constants::{self, Constant, Kind};
use super::samples::Samples;
use super::script::{Among, Piece, Script, Slot, around, code};
use crate::source::with_syntax;
use crate::tokens::last_name;
use proc_macro2::{TokenStream, TokenTree};
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Item, Stmt, Token, UnOp};

pub(super) struct Maker<'s> {
    pub source: &'s str,
    pub script: Script,
    samples: &'s Samples,
    /// What takes the place of these bytes, in the order of the text.
    found: Vec<(Range<usize>, Vec<Piece>)>,
}

/// A literal, with its sign.
fn literal(value: &Expr) -> Option<(Kind, Constant, &str)> {
    match value {
        Expr::Lit(own) => {
            constants::of(&own.lit).map(|(kind, value)| (kind, value, own.lit.suffix()))
        }
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => match literal(expr)? {
            (kind, Constant::Number(number), suffix) => {
                Some((kind, Constant::Number(-number), suffix))
            }
            (kind, Constant::Float(number), suffix) => {
                Some((kind, Constant::Float(-number), suffix))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether it only spells out a value, as the expected side of an assertion does.
fn is_spelled_out(value: &Expr) -> bool {
    let is_type = |path: &syn::Path| last_name(path).starts_with(char::is_uppercase);
    match value {
        Expr::Lit(_) => true,
        Expr::Path(own) => is_type(&own.path),
        Expr::Macro(own) => own.mac.path.is_ident("vec"),
        Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => is_spelled_out(expr),
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(is_spelled_out)
        }
        Expr::Call(call) => is_spelled_out(&call.func) && call.args.iter().all(is_spelled_out),
        Expr::Struct(own) => own.fields.iter().all(|field| is_spelled_out(&field.expr)),
        Expr::MethodCall(call) => {
            (call.method == "into" || call.method.to_string().starts_with("to_"))
                && matches!(*call.receiver, Expr::Lit(_))
        }
        _ => false,
    }
}

/// For `vec![]`, `Vec::new()` and `&[]`, whether the list is owned.
fn empty_list(text: &str) -> Option<bool> {
    let text = text.replace(char::is_whitespace, "");
    matches!(&*text, "vec![]" | "Vec::new()" | "&[]").then(|| !text.starts_with('&'))
}

/// The values that an assertion's condition compares.
fn sides(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => sides(expr),
        Expr::Binary(both) if matches!(both.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
            vec![&both.left, &both.right]
        }
        whole => vec![whole],
    }
}

/// The pieces of the expression `text`, as a part of `script`.
pub(super) fn expression(text: &str, samples: &Samples, script: &mut Script) -> Option<Vec<Piece>> {
    let source = format!("const _: () = {text};");
    let pieces = with_syntax(&source, 2021, |file| {
        let Item::Const(item) = file.items.first()? else { return None };
        let mut maker = Maker { script: std::mem::take(script), ..Maker::new(&source, samples) };
        let pieces = maker.value(&item.expr);
        *script = maker.script;
        Some(pieces)
    });
    pieces.ok()?
}

impl<'s> Maker<'s> {
    pub fn new(source: &'s str, samples: &'s Samples) -> Maker<'s> {
        Maker { source, script: Script::default(), samples, found: vec![] }
    }

    pub fn value(&mut self, value: &Expr) -> Vec<Piece> {
        self.pieces(value.span().byte_range(), |maker| maker.visit_expr(value))
    }

    pub fn observation(&mut self, value: &Expr) -> Piece {
        let pieces = self.value(value);
        Piece::Observe(self.script.number(), pieces)
    }

    /// Makes a hole of each literal among the tokens of a macro's own syntax.
    pub fn visit_tokens(&mut self, tokens: TokenStream) {
        let mut is_attribute = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) if !is_attribute => self.visit_tokens(group.stream()),
                TokenTree::Literal(own) => {
                    let lit = syn::Lit::new(own.clone());
                    self.visit_expr(&Expr::Lit(syn::ExprLit { attrs: vec![], lit }));
                }
                _ => {}
            }
            is_attribute = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '#');
        }
    }

    /// These bytes of the source, with what `visit` finds in them.
    pub fn pieces(&mut self, bytes: Range<usize>, visit: impl FnOnce(&mut Self)) -> Vec<Piece> {
        let outer = std::mem::take(&mut self.found);
        visit(self);
        let (mut pieces, mut copied) = (Vec::new(), bytes.start);
        for (own, inner) in std::mem::replace(&mut self.found, outer) {
            pieces.extend(code(&self.source[copied..own.start]));
            pieces.extend(inner);
            copied = own.end;
        }
        pieces.extend(code(&self.source[copied..bytes.end]));
        pieces
    }

    fn slot(
        &mut self,
        whole: Range<usize>,
        written: String,
        (kind, usual, suffix): (Kind, Constant, &str),
        is_owned: bool,
    ) {
        let slot = Slot {
            number: self.script.number(),
            kind,
            usual,
            written,
            suffix: suffix.to_owned(),
            is_owned,
        };
        self.found.push((whole, vec![Piece::Slot(slot)]));
    }

    /// Returns whether the items are literals of one kind, so that the list is one slot.
    fn list(
        &mut self,
        whole: Range<usize>,
        items: &Punctuated<Expr, Token![,]>,
        is_owned: bool,
    ) -> bool {
        let literals = Vec::from_iter(items.iter().map_while(literal));
        let Some(&(kind, _, suffix)) = literals
            .first()
            .filter(|first| literals.len() == items.len() && first.0 != Kind::Bytes)
        else {
            return false;
        };
        let written = format!(
            "[{}]",
            Vec::from_iter(items.iter().map(|item| &self.source[item.span().byte_range()]))
                .join(", ")
        );
        self.slot(
            whole,
            written,
            (kind, Constant::List(literals.iter().map(|each| each.1.clone()).collect()), suffix),
            is_owned,
        );
        true
    }

    /// Lets an empty list have numbers or texts, if it is an argument. Elsewhere later code may decide
    /// its type, and a wrong guess would then break that code.
    fn arguments(&mut self, arguments: &Punctuated<Expr, Token![,]>) {
        for argument in arguments {
            let bytes = argument.span().byte_range();
            let Some(is_owned) = empty_list(&self.source[bytes.clone()]) else {
                self.visit_expr(argument);
                continue;
            };
            let mut ways = vec![code(&self.source[bytes.clone()])];
            for (kind, item, written) in [
                (Kind::Integer, Constant::Number(1), "[1]"),
                (Kind::Text, Constant::Bytes("a".into()), "[\"a\"]"),
            ] {
                let list = (kind, Constant::List(vec![item]), "");
                let fill = |own: &mut Self| own.slot(bytes.clone(), written.into(), list, is_owned);
                ways.push(self.pieces(bytes.clone(), fill));
            }
            self.found.extend(self.script.one_of(ways).map(|choice| (bytes, choice)));
        }
    }

    /// Lets a variant or a constant, such as `Method::GET`, be any other of its type.
    fn siblings(&mut self, path: &syn::Path) {
        let [.., owner, name] = Vec::from_iter(&path.segments)[..] else { return };
        let bytes = path.span().byte_range();
        let start = &self.source[bytes.start..name.span().byte_range().start];
        let [owner, name] = [owner, name].map(|segment| segment.ident.to_string());
        let names = self.samples.siblings(&owner, &name);
        let ways = names.into_iter().map(|each| code(format!("{start}{each}"))).collect();
        self.found.extend(self.script.choice(Among::Siblings, ways).map(|choice| (bytes, choice)));
    }

    fn observe(&mut self, whole: Range<usize>, values: Vec<&Expr>) {
        let pieces = self.observations(values);
        self.found.push((whole, pieces));
    }

    fn observations(&mut self, values: Vec<&Expr>) -> Vec<Piece> {
        let unknown = values.into_iter().filter(|value| !is_spelled_out(value));
        let mut all = Vec::from_iter(unknown.map(|value| self.observation(value)));
        if all.len() != 1 {
            let each = Vec::from_iter(all.into_iter().flat_map(|one| {
                let statement = [vec![one], code(";")].concat();
                [vec![self.script.optional(statement, true)], code(" ")].concat()
            }));
            all = around("{ ", each, "}");
        }
        all
    }
}

impl Visit<'_> for Maker<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(
                Expr::Assign(_) | Expr::Return(_) | Expr::Break(_) | Expr::Continue(_),
                _,
            ) => visit::visit_stmt(self, statement),
            Stmt::Expr(_, Some(_))
            | Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), _)
            | Stmt::Macro(syn::StmtMacro { semi_token: Some(_), .. }) => {
                let bytes = statement.span().byte_range();
                let pieces =
                    self.pieces(bytes.clone(), |maker| visit::visit_stmt(maker, statement));
                self.found.push((bytes, vec![self.script.optional(pieces, true)]));
            }
            Stmt::Item(Item::Fn(helper)) if helper.sig.constness.is_none() => {
                self.visit_block(&helper.block)
            }
            Stmt::Item(_) => {}
            _ => visit::visit_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, value: &Expr) {
        let bytes = || value.span().byte_range();
        match value {
            _ if let Some(own) = literal(value) => {
                self.slot(bytes(), self.source[bytes()].to_owned(), own, false)
            }
            Expr::Reference(own)
                if let (None, Expr::Array(list)) = (own.mutability, &*own.expr)
                    && self.list(bytes(), &list.elems, false) => {}
            Expr::MethodCall(call) if call.method == "expect" => self.visit_expr(&call.receiver),
            Expr::MethodCall(syn::ExprMethodCall { receiver: callee, args, .. })
            | Expr::Call(syn::ExprCall { func: callee, args, .. }) => {
                self.visit_expr(callee);
                self.arguments(args);
            }
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Path(own) => self.siblings(&own.path),
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, value),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let (name, whole) = (last_name(&call.path), call.span().byte_range());
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            // As in `vec![0; 8]`. Other macros may need their literals as they are.
            return if name == "vec" {
                self.visit_tokens(call.tokens.clone())
            };
        };
        let is_format = |value: &&Expr| matches!(literal(value), Some((Kind::Text, Constant::Bytes(text), _)) if text.contains(&b'{'));
        match (&*name, arguments.first()) {
            ("assert" | "debug_assert", Some(condition)) => self.observe(whole, sides(condition)),
            ("assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne", _) => {
                self.observe(whole, arguments.iter().take(2).collect())
            }
            // It may only compare its arguments, or it may call the product with them.
            _ if name.contains("assert") && !name.contains("match") => {
                let looking = self.observations(arguments.iter().collect());
                let calling = self.pieces(whole.clone(), |maker| {
                    arguments
                        .iter()
                        .filter(|value| !is_format(value))
                        .for_each(|value| maker.visit_expr(value))
                });
                self.found.extend(
                    self.script.one_of(vec![looking, calling]).map(|choice| (whole, choice)),
                );
            }
            ("println" | "print", Some(_)) => {
                let text = self.pieces(arguments.span().byte_range(), |maker| {
                    arguments.iter().skip(1).for_each(|value| maker.visit_expr(value))
                });
                let value = around("format!(", text, ")");
                self.found.push((whole, vec![Piece::Observe(self.script.number(), value)]));
            }
            ("vec", _) if self.list(whole, &arguments, true) => {}
            (_, Some(value)) if name.ends_with("matches") => self.visit_expr(value),
            (
                "concat" | "stringify" | "env" | "cfg" | "include_str" | "include_bytes" | "panic"
                | "eprintln",
                _,
            ) => {}
            _ => arguments
                .iter()
                .filter(|value| !is_format(value))
                .for_each(|value| self.visit_expr(value)),
        }
    }

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

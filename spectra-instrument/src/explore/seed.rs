//! Makes a script of a test or a doctest.

use super::constants::{self, Constant, Kind};
use super::home::{Helper, Home, dedented, helpers};
use super::script::{Piece, Script, Slot, Statement};
use crate::slots;
use crate::source::with_syntax;
use crate::tokens::{conditions, has_attribute, last_name, mentions};
use std::collections::BTreeMap;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Item, ItemFn, Stmt, Token, UnOp};

/// The script of each plain test in `source`, and what it needs around it, by the line of its name.
pub fn tests(source: &str, edition: u16) -> BTreeMap<u32, (Script, Home)> {
    fn collect(
        source: &str,
        items: &[Item],
        outer: &Home,
        found: &mut BTreeMap<u32, (Script, Home)>,
    ) {
        let levels: Vec<Vec<Helper>> =
            outer.levels.iter().cloned().chain([helpers(source, items)]).collect();
        let within = |attributes| {
            let own = conditions(attributes)
                .into_iter()
                .map(|condition| condition.to_string())
                .filter(|text| text != "test");
            Home {
                levels: levels.clone(),
                conditions: outer.conditions.iter().cloned().chain(own).collect(),
            }
        };
        for item in items {
            match item {
                Item::Mod(module) if let Some((_, inner)) = &module.content => {
                    collect(source, inner, &within(&module.attrs), found)
                }
                Item::Fn(test)
                    if has_attribute(&test.attrs, &["test"])
                        && !has_attribute(&test.attrs, &["should_panic"]) =>
                {
                    let line = test.sig.ident.span().start().line as u32;
                    found.extend(
                        script(source, &[], test)
                            .map(|script| (line, (script, within(&test.attrs)))),
                    );
                }
                _ => {}
            }
        }
    }
    let mut found = BTreeMap::new();
    _ = with_syntax(source, edition, |file| {
        collect(source, &file.items, &Home::default(), &mut found)
    });
    found
}

/// The text and the script of each doctest in `source` that is run and must pass.
pub fn doctests(source: &str, edition: u16) -> Vec<(String, Script)> {
    let (mut blocks, mut open) = (Vec::new(), None::<(bool, String)>);
    for line in source.lines().map(str::trim_start) {
        let Some(text) = line.strip_prefix("///").or(line.strip_prefix("//!")) else { continue };
        let (text, code) = (text.strip_prefix(' ').unwrap_or(text), text.trim_start());
        match (code.strip_prefix("```"), &mut open) {
            (Some(_), Some(_)) => {
                blocks.extend(open.take().filter(|block| block.0).map(|block| block.1))
            }
            (Some(tags), None) => {
                open = Some((
                    tags.split(',').all(|tag| matches!(tag.trim(), "" | "rust")),
                    String::new(),
                ))
            }
            (None, Some((_, block))) if code != "#" && !code.contains("#![") => {
                block.extend([code.strip_prefix("# ").unwrap_or(text), "\n"])
            }
            (None, _) => {}
        }
    }
    let of_block = |block: String| {
        let result = if block.trim_end().ends_with("(())") {
            "-> Result<(), impl std::fmt::Debug>"
        } else {
            ""
        };
        let text = if block.contains("fn main(") {
            block
        } else {
            format!("fn main() {result} {{\n{block}}}")
        };
        let script = with_syntax(&text, edition, |file| {
            let (main, others): (Vec<_>, Vec<_>) = file
                .items
                .iter()
                .partition(|item| matches!(item, Item::Fn(own) if own.sig.ident == "main"));
            let Item::Fn(main) = main.first()? else { return None };
            script(&text, &others, main)
        });
        Some((text, script.ok()??))
    };
    blocks.into_iter().filter_map(of_block).collect()
}

/// Unsafe code may rely on its literals, so it is never varied.
fn script(source: &str, items: &[&Item], test: &ItemFn) -> Option<Script> {
    if test.sig.asyncness.is_some()
        || !test.sig.inputs.is_empty()
        || mentions(&test.block, "unsafe")
    {
        return None;
    }
    let mut maker = Maker { source, script: Script::default(), found: vec![] };
    if let syn::ReturnType::Type(_, result) = &test.sig.output {
        maker.script.result = Some(source[result.span().byte_range()].to_owned());
    }
    for statement in
        items.iter().map(|&item| Stmt::Item(item.clone())).chain(test.block.stmts.iter().cloned())
    {
        let bytes = statement.span().byte_range();
        let mut pieces = maker.pieces(bytes.clone(), |maker| maker.visit_stmt(&statement));
        dedent(&mut pieces, &|code| dedented(source, bytes.clone(), code));
        let declared = if let Stmt::Local(local) = &statement {
            slots::of_pattern(&local.pat)
        } else {
            vec![]
        };
        maker.script.statements.push(Statement {
            pieces,
            declares: declared.into_iter().map(|slot| slot.name).collect(),
        });
    }
    Some(maker.script)
}

fn dedent(pieces: &mut [Piece], dedented: &dyn Fn(&str) -> String) {
    for piece in pieces {
        match piece {
            Piece::Code(code) => *code = dedented(code),
            Piece::Choice(choice) => {
                choice.ways.iter_mut().for_each(|way| dedent(&mut way.1, dedented))
            }
            Piece::Observe(_, value) => dedent(value, dedented),
            Piece::Slot(_) => {}
        }
    }
}

struct Maker<'s> {
    source: &'s str,
    script: Script,
    /// What takes the place of these bytes, in the order of the text.
    found: Vec<(Range<usize>, Vec<Piece>)>,
}

fn code(text: &str) -> Piece {
    Piece::Code(text.to_owned())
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

impl Maker<'_> {
    /// These bytes of the source, with what `visit` finds in them.
    fn pieces(&mut self, bytes: Range<usize>, visit: impl FnOnce(&mut Self)) -> Vec<Piece> {
        let outer = std::mem::take(&mut self.found);
        visit(self);
        let (mut pieces, mut copied) = (Vec::new(), bytes.start);
        for (own, inner) in std::mem::replace(&mut self.found, outer) {
            pieces.push(code(&self.source[copied..own.start]));
            pieces.extend(inner);
            copied = own.end;
        }
        pieces.push(code(&self.source[copied..bytes.end]));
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

    fn observe(&mut self, whole: Range<usize>, values: Vec<&Expr>) {
        let mut all = Vec::new();
        for value in values.into_iter().filter(|value| !is_spelled_out(value)) {
            let pieces = self.pieces(value.span().byte_range(), |maker| maker.visit_expr(value));
            all.push(Piece::Observe(self.script.number(), pieces));
        }
        if all.len() != 1 {
            let each = Vec::from_iter(
                all.into_iter()
                    .flat_map(|one| [self.script.optional(vec![one, code(";")], true), code(" ")]),
            );
            all = [vec![code("{ ")], each, vec![code("}")]].concat();
        }
        self.found.push((whole, all));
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
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, value),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let (name, whole) = (last_name(&call.path), call.span().byte_range());
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            return;
        };
        let is_format = |value: &&Expr| matches!(literal(value), Some((Kind::Text, Constant::Bytes(text), _)) if text.contains(&b'{'));
        match (&*name, arguments.first()) {
            ("assert" | "debug_assert", Some(condition)) => self.observe(whole, sides(condition)),
            ("assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne", _) => {
                self.observe(whole, arguments.iter().take(2).collect())
            }
            _ if name.contains("assert") && !name.contains("match") => {
                self.observe(whole, arguments.iter().collect())
            }
            ("println" | "print", Some(_)) => {
                let text = self.pieces(arguments.span().byte_range(), |maker| {
                    arguments.iter().skip(1).for_each(|value| maker.visit_expr(value))
                });
                let value = [vec![code("format!(")], text, vec![code(")")]].concat();
                self.found.push((whole, vec![Piece::Observe(self.script.number(), value)]));
            }
            ("vec", _) if self.list(whole, &arguments, true) => {}
            ("matches", Some(value)) => self.visit_expr(value),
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

#[cfg(test)]
mod tests {
    use crate::explore::{Script, Writing};

    fn shown(script: &Script) -> String {
        let writing = Writing {
            literal: &|_| Some("?".to_owned()),
            way: &|_| None,
            observation: &|_, value| format!("see({value})"),
        };
        syn::parse_file(&script.driver("name").0).unwrap();
        Vec::from_iter(script.statements.iter().map(|each| script.written(&each.pieces, &writing)))
            .join(" ")
    }

    #[test]
    fn inputs_become_holes_and_expected_values_go() {
        let source = r#"mod t { use super::*; fn help() {} fn other() {} #[test] fn a() {
            let n = f(-1, &[2, 3], [0; 4]).expect("why"); help();
            assert_eq!(g(n, "x"), Some(5)); println!("{}", match n { 6 => 7.0 });
        } }"#;
        let (script, home) = &super::tests(source, 2021)[&1];
        assert_eq!(
            shown(script),
            r#"let n = f(?, &?, [?; 4]).expect("why"); help(); see(g(n, ?)); see(format!("{}", match n { 6 => ? }));"#
        );
        let settled = home.settle("m", "fn b() { help() }", false);
        assert!(settled.contains("fn help") && !settled.contains("other"), "{settled}");
    }

    #[test]
    fn only_safe_doctests_that_run_are_taken() {
        let source = "/// ```\n/// # let a = 1;\n/// assert!(f(a) == 2);\n/// ```\n/// ```no_run\n/// g(3);\n/// ```\n/// ```\n/// unsafe { h(4) };\n/// ```";
        assert_eq!(
            Vec::from_iter(super::doctests(source, 2021).iter().map(|each| shown(&each.1))),
            ["let a = ?; see(f(a));"]
        );
    }
}

//! Gives a file's functions the probes that steer a search for inputs. Every token keeps its line.

use super::edits::Edits;
use super::macros;
use super::spots::spots;
use super::syntax::with_syntax;
use crate::slots::assigned;
use crate::tokens::plain;
use quote::quote;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, ImplItem, Item, Signature};

/// What a function tells of each run.
#[derive(Clone, Debug, PartialEq)]
pub enum Steering {
    /// The branches that it takes.
    Branches,
    /// Each statement that it reaches.
    Statements,
    /// Also how near its comparisons come, and the values of the locals with these names.
    Values(BTreeSet<String>),
}

/// A file with probes.
pub struct Steered {
    /// Its text.
    pub text: String,
    /// The number of each probe of a statement or a branch, and the bytes of the source that it stands for.
    pub probes: Vec<(u32, Range<usize>)>,
}

/// `steering` is asked with the line of each function's name. Probes take their numbers from `next`.
pub fn steer(
    source: &str,
    edition: u16,
    next: &mut u32,
    steering: &dyn Fn(u32) -> Option<Steering>,
) -> Option<Steered> {
    let steered = with_syntax(source, edition, |file| {
        let mut walker = Walker { steering, next, edits: Edits::default(), probes: vec![] };
        walker.visit_file(file);
        Steered { text: walker.edits.apply(source).0, probes: walker.probes }
    });
    steered.ok()
}

struct Walker<'w> {
    steering: &'w dyn Fn(u32) -> Option<Steering>,
    next: &'w mut u32,
    edits: Edits,
    probes: Vec<(u32, Range<usize>)>,
}

impl Walker<'_> {
    fn number(&mut self) -> u32 {
        *self.next += 1;
        *self.next
    }

    fn steering_of(&self, signature: &Signature) -> Option<Steering> {
        (self.steering)(signature.ident.span().start().line as u32)
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        if let Some(steering) = self.steering_of(signature) {
            for spot in spots(body)
                .into_iter()
                .filter(|spot| spot.starts_branch || steering != Steering::Branches)
            {
                let number = self.number();
                self.edits.wrap(spot.bytes.clone(), |code| {
                    spot.with(&quote!(__spectra::tick(#number)), &code)
                });
                self.probes.push((number, spot.covers));
            }
            if let Steering::Values(locals) = &steering {
                Values { walker: self, locals }.visit_block(body);
            }
        }
        self.visit_block(body);
    }
}

impl Visit<'_> for Walker<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => self.function(&function.sig, &function.block),
            Item::Macro(definition) if definition.ident.is_some() => {
                for template in macros::templates(&definition.mac).0 {
                    if self.steering_of(&template.signature).is_some() {
                        let (number, braces) = (self.number(), template.body.span().byte_range());
                        self.edits.append(braces.start + 1, &quote!(__spectra::tick(#number);));
                        self.probes.push((number, braces));
                    }
                }
            }
            Item::Macro(call) => {
                macros::items(&call.mac).iter().for_each(|item| self.visit_item(item))
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(method) => self.function(&method.sig, &method.block),
            ImplItem::Macro(call) => {
                macros::items(&call.mac).iter().for_each(|item| self.visit_impl_item(item))
            }
            _ => {}
        }
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        method.default.iter().for_each(|body| self.function(&method.sig, body));
    }
}

struct Values<'v, 'w> {
    walker: &'v mut Walker<'w>,
    locals: &'v BTreeSet<String>,
}

impl Visit<'_> for Values<'_, '_> {
    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        for local in assigned(statement).iter().filter(|local| self.locals.contains(&plain(local)))
        {
            let name = xxhash_rust::xxh3::xxh3_64(plain(local).as_bytes());
            self.walker.edits.append(
                statement.span().byte_range().end,
                &quote!(__spectra::local(#name, &#local);),
            );
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr_binary(&mut self, both: &syn::ExprBinary) {
        if matches!(
            both.op,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
        ) {
            let number = self.walker.number();
            for (side, is_right) in [(&both.left, false), (&both.right, true)] {
                let template = |code| quote!((*__spectra::side(#number, #is_right, &(#code))));
                self.walker.edits.wrap(side.span().byte_range(), template);
            }
        }
        visit::visit_expr_binary(self, both);
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probes_keep_each_line_and_only_chosen_functions_get_them() {
        let source =
            "fn a(n: u8) -> bool {\nlet m = n;\nm < 3 }\nfn b() { c(); d() }\nfn e() { f() }";
        let steering = |line| match line {
            1 => Some(Steering::Values(["m".to_owned()].into())),
            4 => Some(Steering::Branches),
            _ => None,
        };
        let text = steer(source, 2021, &mut 0, &steering).unwrap().text;
        syn::parse_file(&text).unwrap();
        assert_eq!(
            Vec::from_iter(text.lines().map(|line| line.matches("__spectra").count())),
            [0, 2, 3, 1, 0]
        );
    }
}

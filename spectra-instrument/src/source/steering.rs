//! Gives a file's functions the probes that steer a search for inputs. Every token keeps its line.

use super::macros;
use super::probes::{Spot, add_probes};
use super::splice::{TokenSplices, spliced};
use super::syntax::with_syntax;
use crate::tokens::plain;
use quote::quote;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, ImplItem, Item, Signature};

/// What a function's probes report of each run.
#[derive(Clone, Debug, PartialEq)]
pub enum Steering {
    /// The branches that it takes.
    Branches,
    /// Each statement that it reaches.
    Statements,
    /// Also how near its comparisons come, and the values of the parameters and locals with these names.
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
        let mut walker =
            Walker { steering, next, splices: TokenSplices::default(), probes: vec![] };
        walker.visit_file(file);
        Steered {
            text: spliced(source, 0..source.len(), &walker.splices.finish(source)),
            probes: walker.probes,
        }
    });
    steered.ok()
}

struct Walker<'w> {
    steering: &'w dyn Fn(u32) -> Option<Steering>,
    next: &'w mut u32,
    splices: TokenSplices,
    probes: Vec<(u32, Range<usize>)>,
}

fn take_number(next: &mut u32) -> u32 {
    *next += 1;
    *next
}

impl Walker<'_> {
    fn steering_of(&self, signature: &Signature) -> Option<Steering> {
        (self.steering)(signature.ident.span().start().line as u32)
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        if let Some(steering) = self.steering_of(signature) {
            let note = |local: &syn::Ident| {
                let Steering::Values(names) = &steering else { return None };
                let name = xxhash_rust::xxh3::xxh3_64(plain(local).as_bytes());
                names.contains(&plain(local)).then(|| quote!(__spectra::local(#name, &#local)))
            };
            for parameter in &signature.inputs {
                if let syn::FnArg::Typed(own) = parameter
                    && let syn::Pat::Ident(name) = &*own.pat
                    && let Some(probe) = note(&name.ident).filter(|_| own.attrs.is_empty())
                {
                    self.splices.append(body.span().byte_range().start + 1, &quote!(#probe;));
                }
            }
            add_probes(body, &mut self.splices, &mut |spot| match (spot, &steering) {
                (Spot::Code { starts_branch: false, .. }, Steering::Branches) => None,
                (Spot::Code { covers, .. }, _) => {
                    let number = take_number(self.next);
                    self.probes.push((number, covers));
                    Some(quote!(__spectra::tick(#number)))
                }
                (Spot::Local(local, _), _) => note(local),
            });
            if let Steering::Values(_) = steering {
                Comparisons(self).visit_block(body);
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
                        let (number, braces) =
                            (take_number(self.next), template.body.span().byte_range());
                        self.splices.append(braces.start + 1, &quote!(__spectra::tick(#number);));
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

/// Has each comparison report its two sides.
struct Comparisons<'c, 'w>(&'c mut Walker<'w>);

impl Visit<'_> for Comparisons<'_, '_> {
    fn visit_expr_binary(&mut self, both: &syn::ExprBinary) {
        if matches!(
            both.op,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
        ) {
            let number = take_number(self.0.next);
            for (side, is_right) in [(&both.left, false), (&both.right, true)] {
                let template = |code| quote!((*__spectra::side(#number, #is_right, &(#code))));
                self.0.splices.wrap(side.span().byte_range(), template);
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

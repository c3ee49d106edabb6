//! Walks a file, and hands each function, part of one, and type to what instruments it.

use super::functions::{Body, Function};
use super::rewriter::Rewriter;
use super::scope::Scope;
use super::settings::{Place, Settings};
use super::splice::Spliced;
use super::syntax::{fingerprint, with_syntax};
use super::unit::{Kind, Level, Unit};
use super::{futures, macros};
use crate::capture::View;
use crate::tokens::{last_name, plain};
use proc_macro2::Span;
use quote::{ToTokens, format_ident};
use serde::{Deserialize, Serialize};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, DeriveInput, Expr, ImplItem, Item, Signature};

/// An instrumented file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewritten {
    /// The new text.
    pub text: String,
    /// Its units, outer ones first.
    pub units: Vec<Unit>,
    /// Its structs and variants that have a field left out, which their `Debug` would show.
    pub concealed: Vec<String>,
    /// The bytes of each body that holds two versions.
    pub switches: Vec<std::ops::Range<usize>>,
}

/// Instruments `source`.
///
/// # Errors
/// Where `source` does not parse as items.
pub fn rewrite(source: &str, place: &Place, settings: &Settings<'_>) -> Result<Rewritten, String> {
    with_syntax(source, place.edition, |file| walk(source, file, place, settings))
}

pub(super) fn walk(
    source: &str,
    file: &syn::File,
    place: &Place,
    settings: &Settings<'_>,
) -> Rewritten {
    let mut rewriter = Rewriter::new(source, file, place, settings);
    rewriter.visit_file(file);
    let Rewriter { splices, mut units, concealed, .. } = rewriter;
    let spliced = Spliced::new(source, 0..source.len(), &splices.finish(source));
    units.iter_mut().for_each(|unit| unit.move_with(&spliced));
    Rewritten { text: spliced.text, units, concealed, switches: vec![] }
}

impl Rewriter<'_> {
    fn within(&mut self, scope: Scope, action: impl FnOnce(&mut Self)) {
        let (scope, function) = (std::mem::replace(&mut self.scope, scope), self.function.take());
        action(self);
        (self.scope, self.function) = (scope, function);
    }

    fn function_item(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        self.within(self.scope.enter(&plain(&signature.ident), attributes), |rewriter| {
            rewriter.function = rewriter.wrap_function(&Function {
                attributes,
                signature,
                body: Body::Parsed(body),
                is_partial: false,
            });
            rewriter.visit_block(body);
        });
    }

    /// Makes a unit of some `code` in the function that is being walked, if that is recorded.
    fn part(
        &mut self,
        kind: Kind,
        start: Span,
        code: &impl ToTokens,
        wrap: impl FnOnce(&mut Self, &Unit),
    ) {
        let Some(function) = self.function.filter(|_| self.settings.specialized) else { return };
        let (parent, mut scope) = (self.units[function].key.clone(), self.scope.clone());
        // Each kind is counted apart, so one kind does not move the keys of another.
        scope.identity = format!("{parent}::{{closure}}");
        let outer = std::mem::replace(&mut self.scope, scope);
        let mut unit = self.unit(kind, start, code.span(), fingerprint(&code.to_token_stream()));
        self.scope = outer;
        unit.parent = Some(parent);
        if unit.level == Level::Full {
            wrap(self, &unit);
        }
        self.units.push(unit);
    }

    fn macro_definition(&mut self, item: &syn::ItemMacro) {
        let (functions, structs) = macros::templates(&item.mac);
        structs.into_iter().for_each(|(data, whole)| self.add_view(data.into(), whole));
        for template in functions {
            let owner = template
                .owners
                .iter()
                .fold(self.scope.enter("", &item.attrs), |scope, owner| scope.enter_item(owner));
            let macros::Template { attributes, signature, body, is_partial, .. } = &template;
            self.within(owner.enter(&plain(&signature.ident), attributes), |rewriter| {
                rewriter.wrap_function(&Function {
                    attributes,
                    signature,
                    body: Body::Template(body),
                    is_partial: *is_partial,
                });
            });
        }
    }

    fn macro_call<T: syn::parse::Parse>(
        &mut self,
        attributes: &[Attribute],
        call: &syn::Macro,
        visit: fn(&mut Self, &T),
    ) {
        let outer = self.in_macro;
        self.in_macro |= !passes_items_through(call);
        self.within(self.scope.enter("", attributes), |rewriter| {
            macros::items(call).iter().for_each(|item| visit(rewriter, item))
        });
        self.in_macro = outer;
    }

    /// A macro such as `pin_project!` takes no impl, so the views of its types follow the call.
    fn types_in_call(&mut self, call: &syn::ItemMacro) {
        if self.in_macro || passes_items_through(&call.mac) {
            return;
        }
        let items = call.mac.parse_body::<syn::File>().ok().filter(|file| file.attrs.is_empty());
        for item in items.into_iter().flat_map(|file| file.items) {
            // A macro that is given no named field mostly writes a type of another shape.
            let has_names = |fields: &syn::Fields| matches!(fields, syn::Fields::Named(_));
            let mut input: DeriveInput = match item {
                Item::Struct(data) if has_names(&data.fields) => data.into(),
                Item::Enum(data) if data.variants.iter().any(|each| has_names(&each.fields)) => {
                    data.into()
                }
                _ => continue,
            };
            input.attrs.extend(call.attrs.iter().cloned());
            self.add_view(input, call.span());
        }
    }

    fn add_view(&mut self, input: DeriveInput, whole: Span) {
        if self.in_macro {
            return;
        }
        let name = plain(&input.ident);
        self.within(self.scope.enter(&name, &input.attrs), |rewriter| {
            let mut unit =
                rewriter.unit(Kind::Type, input.ident.span(), whole, fingerprint(&input));
            let settings = rewriter.settings;
            let formatter = |all: &std::collections::BTreeMap<String, &str>| {
                all.get(&name).filter(|_| settings.specialized).map(|own| format_ident!("{own}"))
            };
            let view = View {
                dialect: &rewriter.dialect,
                hides: &|field| (settings.redacts)(&format!("{}.{field}", rewriter.scope.path)),
                shown_by: formatter(&settings.knowledge.shown_by),
                printed_by: formatter(&settings.knowledge.printed_by),
            };
            rewriter.concealed.extend(view.concealed(&input));
            match view.implement(&input) {
                Ok(view) if unit.level == Level::Full => {
                    rewriter.splices.append(unit.bytes.end, &view)
                }
                _ => unit.level = Level::Off,
            }
            rewriter.units.push(unit);
        });
    }
}

/// Whether a macro only puts conditions on the items that it is given.
fn passes_items_through(call: &syn::Macro) -> bool {
    last_name(&call.path).starts_with("cfg")
}

impl Visit<'_> for Rewriter<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => {
                self.function_item(&function.attrs, &function.sig, &function.block)
            }
            Item::Struct(data) => self.add_view(data.clone().into(), data.span()),
            Item::Enum(data) => self.add_view(data.clone().into(), data.span()),
            Item::Union(data) => self.add_view(data.clone().into(), data.span()),
            Item::Macro(definition) if definition.ident.is_some() => {
                self.macro_definition(definition)
            }
            Item::Macro(call) => {
                self.types_in_call(call);
                self.macro_call(&call.attrs, &call.mac, |rewriter, item| rewriter.visit_item(item))
            }
            _ => self
                .within(self.scope.enter_item(item), |rewriter| visit::visit_item(rewriter, item)),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(method) => self.function_item(&method.attrs, &method.sig, &method.block),
            ImplItem::Macro(call) => self.macro_call(&call.attrs, &call.mac, |rewriter, item| {
                rewriter.visit_impl_item(item)
            }),
            _ => visit::visit_impl_item(self, item),
        }
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        if let Some(body) = &method.default {
            self.function_item(&method.attrs, &method.sig, body);
        }
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        if closure.asyncness.is_none() {
            self.part(Kind::Closure, closure.inputs_begin.span, closure, |rewriter, unit| {
                rewriter.wrap_closure(closure, unit)
            });
        }
        visit::visit_expr_closure(self, closure);
    }

    fn visit_expr_async(&mut self, block: &syn::ExprAsync) {
        self.part(Kind::AsyncBlock, block.async_token.span, block, |rewriter, unit| {
            rewriter.wrap_async_block(block, unit)
        });
        visit::visit_expr_async(self, block);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        match futures::polled_by_hand(local) {
            Some(spawning) => visit::visit_expr(self, spawning),
            None => visit::visit_local(self, local),
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Some(future) = futures::spawned_by(expression) {
            self.part(Kind::Spawn, future.span(), future, |rewriter, _| {
                rewriter.wrap_spawned(future)
            });
        }
        visit::visit_expr(self, expression);
    }
}

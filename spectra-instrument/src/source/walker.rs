//! Walks a file, and hands each function, closure and type to what instruments it.

use super::edits::Edits;
use super::functions::{Body, Function};
use super::scope::Scope;
use super::{Kind, Level, Place, Rewritten, Settings, Unit, fingerprint, macros};
use crate::capture::View;
use crate::template::Dialect;
use crate::tokens::{last_name, plain};
use proc_macro2::{Span, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::collections::HashMap;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, DeriveInput, ImplItem, Item, Signature};

pub(super) struct Walker<'a> {
    place: &'a Place,
    pub settings: &'a Settings<'a>,
    pub dialect: Dialect,
    pub edits: Edits,
    pub units: Vec<Unit>,
    concealed: Vec<String>,
    pub scope: Scope,
    /// The recorded function whose body is being walked, as an index into `units`.
    pub function: Option<usize>,
    /// How often each identity has occurred. `cfg` lets one occur twice.
    occurrences: HashMap<String, u32>,
    /// Inside a macro call that may not accept an added `impl`.
    in_macro: bool,
}

pub(super) fn rewrite(
    source: &str,
    file: &syn::File,
    place: &Place,
    settings: &Settings<'_>,
) -> Rewritten {
    // Edition 2015 reads a leading `::` as the crate's own root.
    let runtime = if settings.knowledge.lacks_prelude && place.edition > 2015 {
        quote!(::__spectra)
    } else {
        quote!(__spectra)
    };
    let mut walker = Walker {
        place,
        settings,
        dialect: Dialect {
            runtime,
            specialized: settings.specialized,
            linked: false,
            braces: Span::call_site(),
        },
        edits: Edits::default(),
        units: vec![],
        concealed: vec![],
        scope: Scope { path: place.module.clone(), is_test: place.is_test, ..Scope::default() }
            .enter("", &file.attrs),
        function: None,
        occurrences: HashMap::new(),
        in_macro: false,
    };
    walker.visit_file(file);
    let Walker { edits, mut units, concealed, .. } = walker;
    let (text, shifts) = edits.apply(source);
    units.iter_mut().for_each(|unit| unit.bytes = shifts.range(&unit.bytes));
    Rewritten { text, units, concealed }
}

impl Walker<'_> {
    /// A unit at the current scope, at the level that the settings allow.
    pub fn unit(&mut self, kind: Kind, name: Span, whole: Span, fingerprint: u64) -> Unit {
        let identity = format!("{kind:?} {} {}", self.place.file, self.scope.identity);
        let occurrence =
            self.occurrences.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let key = format!(
            "{:012x}",
            xxhash_rust::xxh3::xxh3_64_with_seed(identity.as_bytes(), (*occurrence).into()) >> 16
        );
        Unit {
            level: self.settings.levels.get(&key).copied().unwrap_or_default(),
            key,
            kind,
            path: self.scope.path.clone(),
            parent: None,
            line: name.start().line as u32,
            last_line: whole.end().line as u32,
            fingerprint,
            is_test: self.scope.is_test,
            conditions: self.scope.conditions.clone(),
            constants: vec![],
            reason: None,
            is_enclosed: false,
            is_hopeful: false,
            bytes: whole.byte_range(),
        }
    }

    fn within(&mut self, scope: Scope, action: impl FnOnce(&mut Self)) {
        let (scope, function) = (std::mem::replace(&mut self.scope, scope), self.function.take());
        action(self);
        (self.scope, self.function) = (scope, function);
    }

    fn written(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        self.within(self.scope.enter(&plain(&signature.ident), attributes), |walker| {
            walker.function = walker.wrap_function(&Function {
                attributes,
                signature,
                body: Body::Parsed(body),
                is_partial: false,
            });
            walker.visit_block(body);
        });
    }

    fn macro_definition(&mut self, item: &syn::ItemMacro) {
        for template in macros::templates(&item.mac) {
            let owner = template
                .owners
                .iter()
                .fold(self.scope.enter("", &item.attrs), |scope, owner| scope.enter_item(owner));
            let macros::Template { attributes, signature, body, is_partial, .. } = &template;
            self.within(owner.enter(&plain(&signature.ident), attributes), |walker| {
                walker.wrap_function(&Function {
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
        self.within(self.scope.enter("", attributes), |walker| {
            macros::items(call).iter().for_each(|item| visit(walker, item))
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
            let mut input: DeriveInput = match item {
                Item::Struct(data) => data.into(),
                Item::Enum(data) => data.into(),
                _ => continue,
            };
            input.attrs.extend(call.attrs.iter().cloned());
            self.data(input, call.span());
        }
    }

    fn data(&mut self, input: DeriveInput, whole: Span) {
        if self.in_macro {
            return;
        }
        let name = plain(&input.ident);
        self.within(self.scope.enter(&name, &input.attrs), |walker| {
            let mut unit = walker.unit(Kind::Type, input.ident.span(), whole, fingerprint(&input));
            let settings = walker.settings;
            let view = View {
                dialect: &walker.dialect,
                hides: &|field| (settings.redacts)(&format!("{}.{field}", walker.scope.path)),
                shown_by: settings
                    .knowledge
                    .shown_by
                    .get(&name)
                    .filter(|_| settings.specialized)
                    .map(|show| format_ident!("{show}")),
            };
            walker.concealed.extend(view.concealed(&input));
            match view.implement(&input) {
                Ok(view) if unit.level == Level::Full => walker.edits.append(unit.bytes.end, &view),
                _ => unit.level = Level::Off,
            }
            walker.units.push(unit);
        });
    }
}

/// Whether a macro only puts conditions on the items that it is given.
fn passes_items_through(call: &syn::Macro) -> bool {
    last_name(&call.path).starts_with("cfg")
}

impl Visit<'_> for Walker<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => self.written(&function.attrs, &function.sig, &function.block),
            Item::Struct(data) => self.data(data.clone().into(), data.span()),
            Item::Enum(data) => self.data(data.clone().into(), data.span()),
            Item::Union(data) => self.data(data.clone().into(), data.span()),
            Item::Macro(definition) if definition.ident.is_some() => {
                self.macro_definition(definition)
            }
            Item::Macro(call) => {
                self.types_in_call(call);
                self.macro_call(&call.attrs, &call.mac, |walker, item| walker.visit_item(item))
            }
            _ => self.within(self.scope.enter_item(item), |walker| visit::visit_item(walker, item)),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(method) => self.written(&method.attrs, &method.sig, &method.block),
            ImplItem::Macro(call) => {
                self.macro_call(&call.attrs, &call.mac, |walker, item| walker.visit_impl_item(item))
            }
            _ => visit::visit_impl_item(self, item),
        }
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        if let Some(body) = &method.default {
            self.written(&method.attrs, &method.sig, body);
        }
    }

    /// Makes each line that a test prints to standard error one write.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_in_test = self.scope.is_test
            && self.function.is_some_and(|function| self.units[function].level == Level::Full);
        let has_format =
            matches!(call.tokens.clone().into_iter().next(), Some(TokenTree::Literal(_)));
        if is_in_test
            && has_format
            && ["eprint", "eprintln"].iter().any(|name| call.path.is_ident(name))
        {
            let (span, runtime) = (call.delimiter.span(), &self.dialect.runtime);
            self.edits.wrap(
                span.open().byte_range().end..span.close().byte_range().start,
                |arguments| quote!("{}", #runtime::Whole(#runtime::format_args!(#arguments))),
            );
        }
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        if let Some(function) =
            self.function.filter(|_| self.settings.specialized && closure.asyncness.is_none())
        {
            let mut scope = self.scope.clone();
            scope.identity = format!("{}::{{closure}}", self.units[function].key);
            let outer = std::mem::replace(&mut self.scope, scope);
            let mut unit = self.unit(
                Kind::Closure,
                closure.inputs_begin.span,
                closure.span(),
                fingerprint(&closure.to_token_stream()),
            );
            self.scope = outer;
            unit.parent = Some(self.units[function].key.clone());
            if unit.level == Level::Full {
                self.wrap_closure(closure, &unit);
            }
            self.units.push(unit);
        }
        visit::visit_expr_closure(self, closure);
    }
}

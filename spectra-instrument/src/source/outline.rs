//! What other files need to know of a file: its modules, globals, macros and types.

use super::declarations::{Declaration, declarations};
use super::scope::Scope;
use super::syntax::{fingerprint, with_syntax};
use super::unobserved::{Unobserved, unobserved};
use super::{globals, macros, strictness};
use crate::exits;
use crate::tokens::{self, last_name, metas, plain};
use proc_macro2::TokenTree;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Lit, Meta};

/// What one file declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The files that it brings in.
    pub modules: Vec<Module>,
    /// Its constants and statics.
    pub constants: Vec<Constant>,
    /// The variants of each of its enums.
    pub enums: BTreeMap<String, Vec<String>>,
    /// Its fields that are arrays, each as `Type.field`.
    pub arrays: BTreeSet<String>,
    /// Each field of its structs, as the struct's name and its own, and whether only the product's
    /// code can read it.
    pub fields: Vec<(String, String, bool)>,
    /// Its items, in order.
    pub declarations: Vec<Declaration>,
    /// Every name that it uses.
    pub names: BTreeSet<String>,
    /// Those that it uses where observations do not reach.
    pub unobserved: Unobserved,
    /// It denies a lint that instrumenting may silence.
    pub denies_hidden_lint: bool,
    /// It includes a source file as data.
    pub includes_source: bool,
    pub(super) globals: BTreeMap<String, globals::Kind>,
    pub(super) returning_macros: BTreeSet<String>,
    /// The names in the fields of each type. A raw pointer is `*`.
    pub(super) types: BTreeMap<String, BTreeSet<String>>,
    pub(super) debug_impls: BTreeSet<String>,
    pub(super) display_impls: BTreeSet<String>,
    pub(super) lacks_prelude: bool,
}

/// A `mod name;`, or an `include!` of items.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// Nothing for an `include!`.
    pub name: Option<String>,
    /// What `#[path]` says, or may say under `cfg_attr`; or the included file.
    pub paths: Vec<String>,
    /// The inline modules around it, each with its `#[path]`.
    pub within: Vec<(String, Option<String>)>,
    /// Its `#[cfg]` conditions.
    pub conditions: Vec<String>,
    /// It is only compiled for tests.
    pub is_test: bool,
}

/// A constant, a static, or a `macro_rules!`, whose name then ends in `!`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// The line of its name.
    pub line: u32,
    /// A hash of its value's tokens.
    pub fingerprint: u64,
    /// The constants that its value names.
    pub constants: Vec<String>,
    /// It is only compiled for tests.
    pub is_test: bool,
}

/// Reads the outline of `source`.
///
/// # Errors
/// Where `source` does not parse as items.
pub fn outline(source: &str, edition: u16) -> Result<Outline, String> {
    with_syntax(source, edition, |file| {
        let mut reader =
            Reader { scope: Scope::default().enter("", &file.attrs), ..Reader::default() };
        reader.outline.lacks_prelude = source.contains("no_implicit_prelude");
        reader.visit_file(file);
        let code = file.to_token_stream();
        tokens::any(code.clone(), &mut |row, at| {
            if let TokenTree::Ident(name) = &row[at] {
                reader.outline.names.insert(plain(name));
            }
            false
        });
        let names =
            |words: [&str; 2]| words.iter().any(|&word| reader.outline.names.contains(word));
        Outline {
            declarations: declarations(file),
            unobserved: unobserved(file),
            denies_hidden_lint: names(["deny", "forbid"])
                && strictness::denies_hidden_lint(code.clone()),
            includes_source: names(["include_str", "include_bytes"])
                && strictness::includes_source(code),
            ..reader.outline
        }
    })
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    scope: Scope,
    within: Vec<(String, Option<String>)>,
    in_function: bool,
}

impl Reader {
    fn module(&mut self, name: Option<String>, paths: Vec<String>, attributes: &[Attribute]) {
        let Scope { conditions, is_test, .. } = self.scope.enter("", attributes);
        self.outline.modules.push(Module {
            name,
            paths,
            within: self.within.clone(),
            conditions,
            is_test,
        });
    }

    fn constant(&mut self, attributes: &[Attribute], name: &syn::Ident, value: &Expr) {
        self.value(attributes, plain(name), name, value.to_token_stream());
    }

    fn value(
        &mut self,
        attributes: &[Attribute],
        name: String,
        ident: &syn::Ident,
        value: proc_macro2::TokenStream,
    ) {
        let constants = globals::constant_names(value.clone());
        self.outline.constants.push(Constant {
            name,
            line: ident.span().start().line as u32,
            fingerprint: fingerprint(&value),
            constants,
            is_test: self.scope.enter("", attributes).is_test,
        });
    }

    fn fields<'f>(&mut self, name: &syn::Ident, fields: impl Iterator<Item = &'f syn::Field>) {
        let names = self.outline.types.entry(plain(name)).or_default();
        for (index, field) in fields.enumerate() {
            if matches!(field.ty, syn::Type::Array(_)) {
                let field = field.ident.as_ref().map_or(index.to_string(), plain);
                self.outline.arrays.insert(format!("{}.{field}", plain(name)));
            }
            tokens::any(field.ty.to_token_stream(), &mut |row, at| {
                if matches!(row[at], TokenTree::Ident(_)) || tokens::is_punct(row.get(at), '*') {
                    names.insert(row[at].to_string());
                }
                false
            });
        }
    }

    fn visibility(&mut self, data: &syn::ItemStruct) {
        let is_test = self.scope.enter("", &data.attrs).is_test;
        for (index, field) in data.fields.iter().enumerate() {
            let is_private = !is_test && !tokens::is_public(&field.vis);
            let name = field.ident.as_ref().map_or(index.to_string(), plain);
            self.outline.fields.push((plain(&data.ident), name, is_private));
        }
    }

    fn macro_item(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.value(&item.attrs, format!("{}!", plain(name)), name, item.mac.tokens.clone());
        }
        match (&item.ident, last_name(&item.mac.path).as_str()) {
            (Some(name), _) if exits::may_return(item.mac.tokens.clone()) => {
                _ = self.outline.returning_macros.insert(plain(name))
            }
            (Some(_), _) | (_, "thread_local") => {}
            (None, "include") => {
                if let Ok(path) = item.mac.parse_body::<syn::LitStr>() {
                    self.module(None, vec![path.value()], &item.attrs);
                }
            }
            (None, _) => macros::items(&item.mac).iter().for_each(|item| self.visit_item(item)),
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        if !self.in_function {
            self.outline.globals.extend(globals::declared(item));
        }
        match item {
            Item::Mod(module) if module.content.is_none() => {
                self.module(Some(plain(&module.ident)), paths(&module.attrs), &module.attrs)
            }
            Item::Mod(module) => {
                let inner = self.scope.enter_item(item);
                let outer = std::mem::replace(&mut self.scope, inner);
                self.within.push((plain(&module.ident), paths(&module.attrs).pop()));
                visit::visit_item_mod(self, module);
                self.within.pop();
                self.scope = outer;
            }
            Item::Const(constant) => {
                self.constant(&constant.attrs, &constant.ident, &constant.expr)
            }
            Item::Static(constant) => {
                self.constant(&constant.attrs, &constant.ident, &constant.expr)
            }
            Item::Struct(data) => {
                self.fields(&data.ident, data.fields.iter());
                self.visibility(data);
            }
            Item::Union(data) => {
                _ = self.outline.types.insert(plain(&data.ident), ["*".to_owned()].into())
            }
            Item::Enum(data) => {
                self.fields(&data.ident, data.variants.iter().flat_map(|variant| &variant.fields));
                self.outline.enums.insert(
                    plain(&data.ident),
                    data.variants.iter().map(|variant| plain(&variant.ident)).collect(),
                );
            }
            Item::Macro(item) => self.macro_item(item),
            Item::Impl(block) => {
                if let (Some((implemented, _)), syn::Type::Path(ty)) =
                    (&block.trait_, &*block.self_ty)
                    // Specialization cannot tell lifetimes apart, and would call it on any borrow.
                    && !constrains_lifetimes(block)
                {
                    match last_name(implemented).as_str() {
                        "Debug" => _ = self.outline.debug_impls.insert(last_name(&ty.path)),
                        "Display" => _ = self.outline.display_impls.insert(last_name(&ty.path)),
                        _ => {}
                    }
                }
                visit::visit_item_impl(self, block);
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.constant(&constant.attrs, &constant.ident, &constant.expr);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let outer = std::mem::replace(&mut self.in_function, true);
        visit::visit_block(self, block);
        self.in_function = outer;
    }
}

/// Whether an impl may hold for some lifetimes only.
fn constrains_lifetimes(block: &syn::ItemImpl) -> bool {
    let (generics, bounds, ty) = (&block.generics, &block.generics.where_clause, &block.self_ty);
    let used = crate::slots::lifetimes(&quote::quote!(#generics #ty #bounds));
    // A free lifetime is named twice: where it is declared, and in the type.
    used.iter()
        .any(|name| name == "static" || used.iter().filter(|other| *other == name).count() > 2)
}

fn paths(attributes: &[Attribute]) -> Vec<String> {
    let path = |meta| match meta {
        Meta::NameValue(syn::MetaNameValue {
            path,
            value: Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }),
            ..
        }) if path.is_ident("path") => Some(text.value()),
        _ => None,
    };
    metas(attributes).into_iter().filter_map(path).collect()
}

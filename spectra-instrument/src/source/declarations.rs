//! A file without its functions' bodies: all that can change behaviour with no call to show it.

use super::scope::Scope;
use super::syntax::fingerprint;
use crate::tokens::{has_attribute, imports, plain};
use quote::{ToTokens, quote};
use serde::{Deserialize, Serialize};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, Signature, Token, TraitItem};

/// One item of a file, without its body if it is a function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declaration {
    /// What a reader calls it, such as "the constant LIMIT".
    pub description: String,
    /// For a function whose callers must name it, the impls and modules around it, and its name.
    pub function: Option<String>,
    /// It is a test, which nothing calls.
    pub is_test: bool,
    /// It is a test, or lies in a module that only tests have.
    pub is_test_code: bool,
    /// The name by which code uses it, if it has one.
    pub name: Option<String>,
    /// For a `use`, each path that it brings in.
    pub imports: Vec<String>,
    /// A hash of its tokens. Of a body, it covers only that of a `const fn`.
    pub fingerprint: u64,
}

/// The items of `file`, in order.
pub(super) fn declarations(file: &syn::File) -> Vec<Declaration> {
    let mut reader = Reader::default();
    // No macro can read the docs of a file.
    let attributes = file.attrs.iter().filter(|attribute| !attribute.path().is_ident("doc"));
    reader.add("an attribute of the file".to_owned(), &quote!(#(#attributes)*));
    reader.visit_file(file);
    reader.found
}

/// Whether it is one of the compiler's own attributes, which make no code of their item.
fn is_inert(attribute: &Attribute) -> bool {
    const INERT: [&str; 10] = [
        "doc",
        "inline",
        "cold",
        "must_use",
        "allow",
        "expect",
        "cfg",
        "track_caller",
        "repr",
        "non_exhaustive",
    ];
    INERT.iter().any(|name| attribute.path().is_ident(name))
}

fn is_std_derive(attribute: &Attribute) -> bool {
    const DERIVES: [&str; 9] =
        ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];
    let is_std = |path: &syn::Path| DERIVES.iter().any(|name| path.is_ident(name));
    let paths = attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated);
    attribute.path().is_ident("derive") && paths.is_ok_and(|paths| paths.iter().all(is_std))
}

#[derive(Default)]
struct Reader {
    found: Vec<Declaration>,
    scope: Scope,
}

impl Reader {
    fn add(&mut self, description: String, syntax: &impl ToTokens) -> &mut Declaration {
        let scope = &self.scope.identity;
        let fingerprint = fingerprint(&quote!(#scope #syntax));
        let is_test_code = self.scope.is_test;
        self.found.push(Declaration {
            description,
            is_test_code,
            fingerprint,
            ..Declaration::default()
        });
        self.found.last_mut().expect("one was just added")
    }

    fn named(&mut self, kind: &str, name: &syn::Ident, syntax: &impl ToTokens) {
        self.add(format!("the {kind} {name}"), syntax).name = Some(plain(name));
    }

    /// A crate's derive may read doc comments. A fingerprint leaves those out, but for the ones in a string.
    fn data(&mut self, name: &syn::Ident, attributes: &[Attribute], item: &Item) {
        match attributes.iter().all(|attribute| is_inert(attribute) || is_std_derive(attribute)) {
            true => self.named("type", name, item),
            false => self.named("type", name, &item.to_token_stream().to_string()),
        }
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &Signature,
        body: Option<&syn::Block>,
    ) {
        let is_test = has_attribute(attributes, &["test"]);
        // Unedited code can reach one that overrides a trait's default, or that an attribute registers.
        let is_called_by_name =
            is_test || (self.scope.implements.is_none() && attributes.iter().all(is_inert));
        let (name, evaluated) =
            (plain(&signature.ident), body.filter(|_| signature.constness.is_some()));
        let kind = if evaluated.is_some() { "the const fn" } else { "the signature of" };
        self.found.push(Declaration {
            description: format!("{kind} {name}"),
            function: is_called_by_name.then(|| format!("{}::{name}", self.scope.identity)),
            is_test,
            is_test_code: self.scope.enter("", attributes).is_test,
            fingerprint: fingerprint(&quote!(#(#attributes)* #signature #evaluated)),
            name: Some(name),
            imports: vec![],
        });
        body.iter().for_each(|body| Nested(self).visit_block(body));
    }

    fn container(&mut self, description: String, head: &impl ToTokens, item: &Item) {
        let inner = self.scope.enter_item(item);
        let outer = std::mem::replace(&mut self.scope, inner);
        self.add(description, head);
        visit::visit_item(self, item);
        self.scope = outer;
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => {
                self.function(&function.attrs, &function.sig, Some(&function.block))
            }
            Item::Impl(block) => {
                let name =
                    self.scope.enter_item(item).identity.split_off(self.scope.identity.len() + 2);
                let head = syn::ItemImpl { items: vec![], ..block.clone() };
                self.container(format!("the impl {name}"), &head, item);
            }
            Item::Trait(block) => {
                let head = syn::ItemTrait { items: vec![], ..block.clone() };
                self.container(format!("the trait {}", block.ident), &head, item);
            }
            Item::Mod(module) => {
                let head = syn::ItemMod { content: None, ..module.clone() };
                self.container(format!("the module {}", module.ident), &head, item);
            }
            Item::Const(constant) => self.named("constant", &constant.ident, item),
            Item::Static(constant) => self.named("static", &constant.ident, item),
            Item::Struct(data) => self.data(&data.ident, &data.attrs, item),
            Item::Enum(data) => self.data(&data.ident, &data.attrs, item),
            Item::Type(alias) => self.named("type", &alias.ident, item),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => {
                self.named("macro", name, item)
            }
            Item::Macro(_) => _ = self.add("a macro's call".to_owned(), item),
            Item::Use(import) => {
                let paths = imports(&import.tree).iter().map(ToString::to_string).collect();
                self.add("an import".to_owned(), item).imports = paths;
            }
            _ => _ = self.add("an item".to_owned(), item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(method) => self.function(&method.attrs, &method.sig, Some(&method.block)),
            ImplItem::Const(constant) => self.named("constant", &constant.ident, item),
            _ => _ = self.add("an item of an impl".to_owned(), item),
        }
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(method) => {
                self.function(&method.attrs, &method.sig, method.default.as_ref())
            }
            _ => _ = self.add("an item of a trait".to_owned(), item),
        }
    }
}

/// Finds the items in a body that count outside it too.
struct Nested<'r>(&'r mut Reader);

impl Visit<'_> for Nested<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Impl(_) => self.0.visit_item(item),
            Item::Macro(definition) if has_attribute(&definition.attrs, &["macro_export"]) => {
                self.0.visit_item(item)
            }
            _ => visit::visit_item(self, item),
        }
    }
}

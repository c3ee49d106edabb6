//! What a workspace's code shows of the values that can be made: the variants and constants of each type,
//! and the expressions by which its tests make values of other crates' types.

use super::home::is_test;
use crate::source::with_syntax;
use crate::tokens::{conditions, imports, last_name, mentions};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Path};

/// The most variants that one place of a test can be, and the most expressions that are kept for a type.
const MAX_SIBLINGS: usize = 16;
const MAX_EXPRESSIONS: usize = 4;

/// Each map is by a type's name, without its path.
#[derive(Default)]
pub struct Samples {
    /// The variants without fields, and the constants of the type itself.
    defined: BTreeMap<String, BTreeSet<String>>,
    /// Those that some code uses as values, which is all that is known where a macro defines them.
    used: BTreeMap<String, BTreeSet<String>>,
    expressions: BTreeMap<String, Vec<String>>,
    /// The definitions of the macros that take literals.
    macros: BTreeMap<String, String>,
    /// The attribute of an async test, such as `#[tokio::test]`.
    pub(super) runtime: Option<String>,
    /// The words of the edits. A sibling that is one of them comes first.
    pub edited_words: BTreeSet<String>,
}

impl Samples {
    /// Learns from a file of the workspace.
    pub fn read(&mut self, source: &str, edition: u16) {
        _ = with_syntax(source, edition, |file| {
            Definitions(self).visit_file(file);
            let mut uses = Uses { samples: self, source, imports: BTreeMap::new() };
            uses.visit_file(file);
        });
    }

    /// Learns the variants and constants that a file of another crate defines.
    pub fn read_definitions(&mut self, source: &str, edition: u16) {
        _ = with_syntax(source, edition, |file| Definitions(self).visit_file(file));
    }

    /// The types whose variants or constants are used, and not defined in what was read.
    pub fn foreign_types(&self) -> Vec<String> {
        self.used.keys().filter(|name| !self.defined.contains_key(*name)).cloned().collect()
    }

    /// `name` and then its siblings, if it is a value of the type `owner`.
    pub(super) fn siblings<'s>(&'s self, owner: &str, name: &'s str) -> Vec<&'s str> {
        let known = self.defined.get(owner).or(self.used.get(owner));
        let Some(all) = known.filter(|all| all.contains(name)) else { return vec![] };
        let mut all = Vec::from_iter(all.iter().map(String::as_str));
        all.sort_by_key(|each| (*each != name, !self.edited_words.contains(*each)));
        all.truncate(MAX_SIBLINGS);
        all
    }

    /// Expressions that start with this type, and may give a value of it. They need no import.
    pub(super) fn expressions(&self, name: &str) -> &[String] {
        self.expressions.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn macro_with_literals(&self, name: &str) -> Option<&String> {
        self.macros.get(name)
    }
}

struct Definitions<'s>(&'s mut Samples);

impl Visit<'_> for Definitions<'_> {
    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        let plain = item
            .variants
            .iter()
            .filter(|each| each.fields.is_empty() && conditions(&each.attrs).is_empty());
        let known = self.0.defined.entry(item.ident.to_string()).or_default();
        known.extend(plain.map(|each| each.ident.to_string()));
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let syn::Type::Path(own) = &*block.self_ty else { return };
        let owner = last_name(&own.path);
        for item in &block.items {
            if let syn::ImplItem::Const(constant) = item
                && let syn::Type::Path(kind) = &constant.ty
                && (kind.path.is_ident("Self") || last_name(&kind.path) == owner)
                && !matches!(constant.vis, syn::Visibility::Inherited)
            {
                self.0.defined.entry(owner.clone()).or_default().insert(constant.ident.to_string());
            }
        }
    }
}

struct Uses<'s> {
    samples: &'s mut Samples,
    source: &'s str,
    /// The path of each name that the file has imported so far from another crate.
    imports: BTreeMap<String, String>,
}

/// The type that a path such as `http::Method::GET` starts from.
fn owner(path: &Path) -> Option<String> {
    let name = path.segments.iter().rev().nth(1)?.ident.to_string();
    (name.starts_with(char::is_uppercase) && name != "Self").then_some(name)
}

/// The path that a chain of calls starts with.
fn first_path(value: &Expr) -> Option<&Path> {
    match value {
        Expr::Path(own) => Some(&own.path),
        Expr::Call(call) => first_path(&call.func),
        Expr::MethodCall(call) => first_path(&call.receiver),
        _ => None,
    }
}

impl Uses<'_> {
    /// Adds the names in `tokens` that stand by themselves, or start a path.
    fn free_names(tokens: TokenStream, found: &mut Vec<proc_macro2::Ident>) {
        let mut follows_mark = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => Uses::free_names(group.stream(), found),
                TokenTree::Ident(name) if !follows_mark => found.push(name.clone()),
                _ => {}
            }
            follows_mark =
                matches!(token, TokenTree::Punct(mark) if matches!(mark.as_char(), '.' | ':'));
        }
    }

    /// The text of `value` with whole paths, if it uses no local and nothing of the file's own.
    fn standing_alone(&self, value: &Expr) -> Option<String> {
        let (bytes, mut names) = (value.span().byte_range(), Vec::new());
        Uses::free_names(value.to_token_stream(), &mut names);
        let mut text = self.source[bytes.clone()].to_owned();
        for name in names.iter().rev() {
            let (own, word) = (name.span().byte_range(), name.to_string());
            let is_crate =
                word.starts_with(char::is_lowercase) && self.source[own.end..].starts_with("::");
            match self.imports.get(&word) {
                Some(path) => {
                    text.replace_range(own.start - bytes.start..own.end - bytes.start, path)
                }
                None if matches!(&*word, "crate" | "super" | "self") => return None,
                None if is_crate
                    || matches!(&*word, "Some" | "None" | "vec" | "true" | "false") => {}
                None => return None,
            }
        }
        Some(text)
    }

    fn note(&mut self, value: &Expr) {
        let Some(name) = first_path(value).and_then(owner) else { return };
        let text = self.standing_alone(value).filter(|_| !mentions(value, "await"));
        let known = self.samples.expressions.entry(name).or_default();
        known.extend(text.filter(|text| known.len() < MAX_EXPRESSIONS && !known.contains(text)));
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for import in imports(&item.tree) {
            if let [first, .., last] = &import.path[..]
                && !matches!(&**first, "crate" | "super" | "self")
            {
                self.imports
                    .insert(import.rename.clone().unwrap_or(last.clone()), import.path.join("::"));
            }
        }
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        if is_test(&function.attrs) && function.sig.asyncness.is_some() {
            let paths = function.attrs.iter().map(|each| each.path());
            let mut runtimes = paths.filter(|path| {
                path.segments.len() > 1
                    && path.segments[0].ident != "crate"
                    && last_name(path) == "test"
            });
            let own = runtimes
                .next()
                .map(|path| format!("#[{}]\n", &self.source[path.span().byte_range()]));
            self.samples.runtime = self.samples.runtime.take().or(own);
        }
        visit::visit_item_fn(self, function);
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let text = &self.source[item.mac.span().byte_range()];
        if let Some(name) = item.ident.as_ref().filter(|_| text.contains(":literal")) {
            self.samples.macros.insert(name.to_string(), text.to_owned());
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let list = syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated;
        call.parse_body_with(list).iter().flatten().for_each(|each| self.visit_expr(each));
    }

    fn visit_local_init(&mut self, init: &syn::LocalInit) {
        self.note(&init.expr);
        visit::visit_local_init(self, init);
    }

    fn visit_expr_reference(&mut self, borrow: &syn::ExprReference) {
        self.note(&borrow.expr);
        self.visit_expr(&borrow.expr);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        // What is called is no value.
        for argument in &call.args {
            self.note(argument);
            self.visit_expr(argument);
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        call.args.iter().for_each(|argument| self.note(argument));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_path(&mut self, value: &syn::ExprPath) {
        let name = last_name(&value.path);
        if let Some(owner) = owner(&value.path).filter(|_| name.starts_with(char::is_uppercase)) {
            self.samples.used.entry(owner).or_default().insert(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_crates_constants_are_known_by_their_use_and_then_by_their_definition() {
        let mut samples = Samples::default();
        samples.read(
            "fn f() { g(Method::GET, Method::Own(1)); match m { Method::HEAD => () } }",
            2021,
        );
        assert_eq!(samples.siblings("Method", "HEAD"), ["HEAD", "GET"]);
        assert_eq!(samples.foreign_types(), ["Method"]);
        samples.read_definitions("impl Method { pub const GET: Self = A; pub const TRACE: Method = B; pub const MAX: u8 = 1; }", 2021);
        assert_eq!(samples.siblings("Method", "GET"), ["GET", "TRACE"]);
    }

    #[test]
    fn an_expression_is_kept_with_whole_paths_unless_it_needs_a_local() {
        let mut samples = Samples::default();
        samples.read(
            r#"use url::Url; fn t() { let a = Url::parse("a").unwrap(); f(&Url::parse(a)); }"#,
            2021,
        );
        assert_eq!(samples.expressions("Url"), [r#"url::Url::parse("a").unwrap()"#]);
    }
}

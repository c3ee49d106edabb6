//! The statics and thread-locals that a function names, and that can change.

use crate::capture::is_plain_data;
use crate::tokens::{self, is_punct, last_name, plain};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, ItemStatic, Macro, Path, StaticMutability, Stmt, Type};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    /// A static or thread-local that is safe to borrow.
    Shared,
    /// A `static mut` of plain numbers.
    Racy,
    /// A `lazy_static!`, which cannot be read without forcing it.
    Hidden,
}

/// The globals that `item` declares, and that are safe to read at any time.
pub(super) fn declared(item: &Item) -> Vec<(String, Kind)> {
    match item {
        Item::Static(global) if matches!(global.mutability, StaticMutability::Mut(_)) => {
            is_plain_data(&global.ty)
                .then(|| (plain(&global.ident), Kind::Racy))
                .into_iter()
                .collect()
        }
        Item::Static(global) if !is_constant(&global.ty) => {
            vec![(plain(&global.ident), Kind::Shared)]
        }
        Item::Macro(item) if last_name(&item.mac.path) == "lazy_static" => lazy_statics(&item.mac),
        Item::Macro(item) => thread_locals(&item.mac),
        _ => vec![],
    }
}

fn is_constant(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => is_constant(&reference.elem),
        Type::Slice(slice) => is_constant(&slice.elem),
        Type::Array(array) => is_constant(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_constant),
        Type::Path(path) if path.path.is_ident("str") => true,
        _ => is_plain_data(ty),
    }
}

fn lazy_statics(call: &Macro) -> Vec<(String, Kind)> {
    let row: Vec<_> = call.tokens.clone().into_iter().collect();
    let declarations = row.windows(3).filter(|words| tokens::is_word(words.first(), "static"));
    declarations.map(|words| (words[2].to_string(), Kind::Hidden)).collect()
}

fn thread_locals(call: &Macro) -> Vec<(String, Kind)> {
    if last_name(&call.path) != "thread_local" {
        return vec![];
    }
    let all = |input: ParseStream| {
        let mut found = Vec::new();
        while input.fork().parse::<ItemStatic>().is_ok() {
            found.push(input.parse::<ItemStatic>()?);
        }
        input.parse::<TokenStream>().map(|_| found)
    };
    let tokens = &call.tokens;
    let found = all.parse2(quote::quote!(#tokens;)).unwrap_or_default();
    found
        .iter()
        .filter(|local| is_inert(&local.expr))
        .map(|local| (plain(&local.ident), Kind::Shared))
        .collect()
}

/// Whether running an initialiser early goes unnoticed: it only builds std's plain containers.
fn is_inert(initialiser: &Expr) -> bool {
    const WORDS: [&str; 20] = [
        "std",
        "core",
        "cell",
        "collections",
        "Cell",
        "RefCell",
        "OnceCell",
        "Vec",
        "VecDeque",
        "String",
        "BTreeMap",
        "BTreeSet",
        "HashMap",
        "HashSet",
        "new",
        "into",
        "None",
        "Some",
        "true",
        "false",
    ];
    matches!(initialiser, Expr::Const(_))
        || !tokens::any(
            initialiser.to_token_stream(),
            &mut |row, at| matches!(&row[at], TokenTree::Ident(word) if word != "vec" && !WORDS.iter().any(|known| word == known)),
        )
}

/// A global that a body names.
pub(super) struct Named {
    pub path: Path,
    pub kind: Kind,
    /// The body itself declares or imports it.
    pub is_local: bool,
}

pub(super) fn named_in(body: &Block, known: &BTreeMap<String, Kind>) -> Vec<Named> {
    let mut local = BTreeMap::new();
    for statement in &body.stmts {
        match statement {
            Stmt::Item(item) => local.extend(declared(item)),
            Stmt::Macro(statement) => local.extend(thread_locals(&statement.mac)),
            _ => {}
        }
    }
    let is_global =
        |word: &syn::Ident| [known, &local].iter().any(|all| all.contains_key(&plain(word)));
    let names_one = |row: &[TokenTree], at: usize| matches!(&row[at], TokenTree::Ident(word) if is_global(word));
    if (known.is_empty() && local.is_empty())
        || !tokens::any(body.to_token_stream(), &mut { names_one })
    {
        return vec![];
    }
    let mut paths = Paths::default();
    paths.visit_block(body);
    let mut named: Vec<Named> = Vec::new();
    for path in paths.0 {
        let name = last_name(&path);
        let imported = body.stmts.iter().any(|statement| matches!(statement, Stmt::Item(Item::Use(import)) if tokens::mentions(import, &name)));
        if let Some(&kind) = local.get(&name).or(known.get(&name))
            && !named.iter().any(|earlier| last_name(&earlier.path) == name)
        {
            named.push(Named { path, kind, is_local: imported || local.contains_key(&name) });
        }
    }
    named
}

#[derive(Default)]
struct Paths(Vec<Path>);

impl Visit<'_> for Paths {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Path(path) if path.qself.is_none() && path.attrs.is_empty() => {
                self.0.push(path.path.clone())
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        // What is compiled conditionally may name what does not exist.
        if tokens::conditions(&tokens::attributes(statement)).is_empty() {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        if let Ok(arguments) = call
            .parse_body_with(syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated)
        {
            arguments.iter().for_each(|argument| self.visit_expr(argument));
        }
    }

    fn visit_item(&mut self, _: &Item) {}
}

/// The names in `tokens` that are written as constants are, and those of the macros that it calls.
pub(super) fn constant_names(tokens: TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    tokens::any(tokens, &mut |row, at| {
        if let TokenTree::Ident(word) = &row[at] {
            let is_macro = is_punct(row.get(at + 1), '!')
                && matches!(row.get(at + 2), Some(TokenTree::Group(_)));
            let name = if is_macro { format!("{word}!") } else { word.to_string() };
            let is_capital = name.len() > 1
                && name.starts_with(char::is_uppercase)
                && !name.contains(char::is_lowercase);
            if (is_macro || is_capital) && !names.contains(&name) {
                names.push(name);
            }
        }
        false
    });
    names
}

//! Questions about raw tokens, for what syn does not parse.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;

/// Stands for the `$` of a metavariable while syn parses it.
pub(crate) const METAVARIABLE: &str = "__spectra_dollar_";

/// Whether `test` holds of any token at any depth. It gets the token's row and its index there.
pub(crate) fn any(tokens: TokenStream, test: &mut dyn FnMut(&[TokenTree], usize) -> bool) -> bool {
    let row: Vec<_> = tokens.into_iter().collect();
    (0..row.len()).any(|at| {
        test(&row, at) || matches!(&row[at], TokenTree::Group(group) if any(group.stream(), test))
    })
}

pub(crate) fn mentions(syntax: &impl ToTokens, word: &str) -> bool {
    any(syntax.to_token_stream(), &mut |row, at| is_word(row.get(at), word))
}

pub(crate) fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub(crate) fn is_punct(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

/// The token `back` places before `at`.
pub(crate) fn before(row: &[TokenTree], at: usize, back: usize) -> Option<&TokenTree> {
    row.get(at.checked_sub(back)?)
}

/// Whether the token at `at` is a `:` that is no part of a `::`.
pub(crate) fn is_lone_colon(row: &[TokenTree], at: usize) -> bool {
    let joins = |at: usize| {
        matches!(&row[at], TokenTree::Punct(p) if p.as_char() == ':' && p.spacing() == Spacing::Joint)
            && is_punct(row.get(at + 1), ':')
    };
    is_punct(row.get(at), ':') && !joins(at) && !(at > 0 && joins(at - 1))
}

/// The last segment of `path`.
pub(crate) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| plain(&segment.ident)).unwrap_or_default()
}

/// `ident` without its `r#`.
pub(crate) fn plain(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

/// The conditions of the `#[cfg]` attributes among `attributes`.
pub(crate) fn conditions(attributes: &[syn::Attribute]) -> Vec<TokenStream> {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).map(|list| list.tokens.clone()).collect()
}

/// Each attribute, and each that a `cfg_attr` may apply.
pub(crate) fn metas(attributes: &[syn::Attribute]) -> Vec<syn::Meta> {
    let inner = |attribute: &syn::Attribute| {
        let list = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        match attribute.path().is_ident("cfg_attr") {
            true => attribute
                .parse_args_with(list)
                .map_or(vec![], |all| all.into_iter().skip(1).collect()),
            false => vec![attribute.meta.clone()],
        }
    };
    attributes
        .iter()
        .filter(|attribute| !attribute.path().is_ident("doc"))
        .flat_map(inner)
        .collect()
}

pub(crate) fn has_attribute(attributes: &[syn::Attribute], names: &[&str]) -> bool {
    metas(attributes).iter().any(|meta| names.contains(&last_name(meta.path()).as_str()))
}

/// The outer attributes that `syntax` starts with.
pub(crate) fn attributes(syntax: &impl ToTokens) -> Vec<syn::Attribute> {
    let leading = |input: syn::parse::ParseStream<'_>| {
        let attributes = input.call(syn::Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    syn::parse::Parser::parse2(leading, syntax.to_token_stream()).unwrap_or_default()
}

/// One name that a `use` brings in.
pub(crate) struct Import {
    /// It ends in `*` for a glob.
    pub path: Vec<String>,
    pub rename: Option<String>,
}

impl std::fmt::Display for Import {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.path.join("::"))?;
        self.rename.iter().try_for_each(|name| write!(formatter, " as {name}"))
    }
}

/// The one rule for privacy, in a comparison, an upgrade and a search: only a plain `pub` lets another
/// crate use an item or a field.
pub(crate) fn is_public(visibility: &syn::Visibility) -> bool {
    matches!(visibility, syn::Visibility::Public(_))
}

/// The names that `tree` brings in.
pub(crate) fn imports(tree: &syn::UseTree) -> Vec<Import> {
    let leaf = |name: &syn::Ident, rename: Option<&syn::Ident>| {
        let path = Vec::from_iter(Some(name.to_string()).filter(|name| name != "self"));
        vec![Import { path, rename: rename.map(ToString::to_string) }]
    };
    match tree {
        syn::UseTree::Name(name) => leaf(&name.ident, None),
        syn::UseTree::Rename(name) => leaf(&name.ident, Some(&name.rename)),
        syn::UseTree::Glob(_) => vec![Import { path: vec!["*".to_owned()], rename: None }],
        syn::UseTree::Group(group) => group.items.iter().flat_map(imports).collect(),
        syn::UseTree::Path(step) => {
            let mut inner = imports(&step.tree);
            inner.iter_mut().for_each(|each| each.path.insert(0, step.ident.to_string()));
            inner
        }
    }
}

//! What surrounds an item: its path, its conditions, and whether it is test code.

use crate::options::Options;
use crate::tokens::METAVARIABLE;
use crate::tokens::{self, last_name, plain};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item};

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub path: String,
    /// The path within the file, with generic arguments, which tell impls apart.
    pub identity: String,
    pub conditions: Vec<String>,
    pub is_test: bool,
    /// The trait that the enclosing impl is for.
    pub implements: Option<String>,
    /// The options of an enclosing `#[spectra]`.
    pub annotation: Option<Options>,
}

impl Scope {
    pub fn enter(&self, name: &str, attributes: &[Attribute]) -> Scope {
        let name = name.replace(METAVARIABLE, "$");
        let conditions = tokens::conditions(attributes);
        let mut inner = self.clone();
        inner.is_test |= conditions.iter().any(|condition| needs_test(condition.clone()));
        inner.is_test |= tokens::has_attribute(
            attributes,
            &["test", "bench", "rstest", "test_case", "quickcheck", "proptest"],
        );
        inner.conditions.extend(
            conditions.iter().map(ToString::to_string).filter(|text| !text.contains(METAVARIABLE)),
        );
        if !name.is_empty() {
            inner.path = format!("{}::{name}", self.path);
            inner.identity = format!("{}::{name}", self.identity);
        }
        if let Some(Ok(own)) = Options::find(attributes) {
            inner.annotation = Some(own.within(&self.annotation.clone().unwrap_or_default()));
        }
        inner
    }

    /// The scope inside an impl, trait or module.
    pub fn enter_item(&self, item: &Item) -> Scope {
        match item {
            Item::Mod(module) => self.enter(&plain(&module.ident), &module.attrs),
            Item::Trait(block) => self.enter(&plain(&block.ident), &block.attrs),
            Item::Impl(block) => {
                let type_name = match &*block.self_ty {
                    syn::Type::Path(path) if path.qself.is_none() => segment(&path.path),
                    other => compact(other),
                };
                let name = match &block.trait_ {
                    Some((path, _)) => format!("<{type_name} as {}>", segment(path)),
                    None => type_name.split('<').next().unwrap_or_default().to_owned(),
                };
                Scope {
                    implements: block.trait_.as_ref().map(|(path, _)| last_name(path)),
                    ..self.enter(&name, &block.attrs)
                }
            }
            _ => self.clone(),
        }
    }
}

/// The last segment of `path`, with its arguments but for lifetimes, which refactoring elides.
fn segment(path: &syn::Path) -> String {
    let arguments: Vec<_> = match path.segments.last().map(|segment| &segment.arguments) {
        Some(syn::PathArguments::AngleBracketed(list)) => list
            .args
            .iter()
            .filter(|argument| !matches!(argument, syn::GenericArgument::Lifetime(_)))
            .map(compact)
            .collect(),
        _ => vec![],
    };
    if arguments.is_empty() {
        last_name(path)
    } else {
        format!("{}<{}>", last_name(path), arguments.join(", "))
    }
}

/// A type as people write it, without lifetimes.
fn compact(syntax: &impl ToTokens) -> String {
    let spaced = syntax.to_token_stream().to_string();
    let mut text = String::new();
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    for word in spaced.split(' ').filter(|word| !word.starts_with('\'')) {
        if (text.ends_with(is_name) && word.starts_with(is_name)) || text.ends_with([',', ';']) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text.replace("<, ", "<").replace("<>", "")
}

/// Whether a `cfg` condition can only hold in a test build.
fn needs_test(condition: TokenStream) -> bool {
    match condition.into_iter().collect::<Vec<_>>().as_slice() {
        [TokenTree::Ident(word)] => word == "test",
        [TokenTree::Ident(word), TokenTree::Group(list)] if word == "all" => {
            let list: Vec<_> = list.stream().into_iter().collect();
            list.split(|token| tokens::is_punct(Some(token), ','))
                .any(|part| needs_test(part.iter().cloned().collect()))
        }
        _ => false,
    }
}

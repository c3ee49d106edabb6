//! What users write in `#[spectra(..)]`, on functions and on fields.

use crate::tokens::{last_name, metas, plain};
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Ident, LitStr, Meta, Path, Result, Token};

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub skip: Vec<Ident>,
    pub skip_all: bool,
    pub name: Option<LitStr>,
    pub globals: Vec<Path>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Options> {
        let mut options = Options::default();
        let mut seen = Vec::new();
        syn::meta::parser(|option| {
            let word = last_name(&option.path);
            if seen.contains(&word) {
                return Err(option.error(format!("`{word}` is given twice")));
            }
            match word.as_str() {
                "skip" => options.skip = list(&option, Ident::parse_any, "`skip` takes argument names: `skip(a, b)`")?,
                "globals" => options.globals = list(&option, Path::parse, "`globals` takes the names of statics: `globals(X, Y)`")?,
                "skip_all" if option.input.is_empty() || option.input.peek(Token![,]) => options.skip_all = true,
                "skip_all" => return Err(option.error("`skip_all` takes no value")),
                "name" => options.name = Some(name(&option)?),
                _ => return Err(option.error("unknown option; expected `skip(..)`, `skip_all`, `name = \"..\"` or `globals(..)`")),
            }
            if options.skip_all && !options.skip.is_empty() {
                return Err(option.error("use `skip(..)` or `skip_all`, not both"));
            }
            seen.push(word);
            Ok(())
        })
        .parse2(tokens)?;
        Ok(options)
    }

    /// The options of the `#[spectra]` among `attributes`, if there is one.
    pub fn find(attributes: &[Attribute]) -> Option<Result<Options>> {
        arguments(attributes).next().map(|tokens| Options::parse(tokens?))
    }

    /// These options, with those of the impl, trait or module around them.
    pub fn within(mut self, outer: &Options) -> Options {
        self.skip.extend(outer.skip.iter().cloned());
        self.skip_all |= outer.skip_all;
        self.globals.extend(outer.globals.iter().cloned());
        self
    }

    pub fn skips(&self, name: &str) -> bool {
        self.skip_all || self.skip.iter().any(|skipped| plain(skipped) == name)
    }
}

pub(crate) fn is_ours(path: &Path) -> bool {
    last_name(path) == "spectra"
}

fn arguments(attributes: &[Attribute]) -> impl Iterator<Item = Result<TokenStream>> {
    metas(attributes).into_iter().filter(|meta| is_ours(meta.path())).map(|meta| match meta {
        Meta::Path(_) => Ok(TokenStream::new()),
        Meta::List(list) => Ok(list.tokens),
        Meta::NameValue(_) => {
            Err(Error::new_spanned(meta, "options go in parentheses: `#[spectra(..)]`"))
        }
    })
}

fn list<T>(
    option: &ParseNestedMeta,
    item: fn(ParseStream) -> Result<T>,
    usage: &str,
) -> Result<Vec<T>> {
    if !option.input.peek(syn::token::Paren) {
        return Err(option.error(usage));
    }
    let content;
    syn::parenthesized!(content in option.input);
    let items = content
        .parse_terminated(item, Token![,])
        .map_err(|error| Error::new(error.span(), usage))?;
    Ok(items.into_iter().collect())
}

fn name(option: &ParseNestedMeta) -> Result<LitStr> {
    let text = option.value().and_then(|value| value.parse::<LitStr>()).ok();
    text.filter(|text| !text.value().trim().is_empty())
        .ok_or_else(|| option.error("`name` takes a string that is not empty: `name = \"parse\"`"))
}

/// How a field is captured.
pub(crate) enum FieldOption {
    Plain,
    Skip,
    /// Through a function that takes a reference to it.
    With(Path),
}

impl FieldOption {
    pub fn find(attributes: &[Attribute]) -> Result<FieldOption> {
        let mut found = FieldOption::Plain;
        for tokens in arguments(attributes) {
            syn::meta::parser(|option| {
                if !matches!(found, FieldOption::Plain) {
                    return Err(
                        option.error("a field takes one option: `skip` or `with = function`")
                    );
                }
                found = match last_name(&option.path).as_str() {
                    "skip" => FieldOption::Skip,
                    "with" => FieldOption::With(function(option.value()?)?),
                    _ => {
                        return Err(option
                            .error("unknown option; a field takes `skip` or `with = function`"));
                    }
                };
                Ok(())
            })
            .parse2(tokens?)?;
        }
        Ok(found)
    }
}

/// A path, which serde's users will put in quotes.
fn function(input: ParseStream) -> Result<Path> {
    if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
}

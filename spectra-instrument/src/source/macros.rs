//! Finds the items in macro calls, and the functions that a `macro_rules!` writes.

use crate::tokens::{METAVARIABLE, before, is_punct, is_word, last_name};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use std::ops::Range;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, ItemStruct, Macro, Signature};

/// The items passed to a macro such as `cfg_if!`, whole or in braces.
pub(crate) fn items<T: Parse>(call: &Macro) -> Vec<T> {
    fn search<T: Parse>(tokens: TokenStream, found: &mut Vec<T>) {
        let all = |input: ParseStream| {
            std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
        };
        match all.parse2(tokens.clone()) {
            Ok::<Vec<T>, _>(items) => found.extend(items),
            Err(_) => {
                for token in tokens {
                    if let TokenTree::Group(group) = token
                        && group.delimiter() == Delimiter::Brace
                    {
                        search(group.stream(), found);
                    }
                }
            }
        }
    }
    let mut found = Vec::new();
    // These take syntax as data.
    if !["quote", "stringify", "macro_rules"]
        .iter()
        .any(|word| last_name(&call.path).contains(word))
    {
        search(call.tokens.clone(), &mut found);
    }
    found
}

/// A function in the body of a `macro_rules!`.
pub(super) struct Template {
    pub attributes: Vec<Attribute>,
    pub signature: Signature,
    /// Some of the signature is repeated, or cannot be parsed, so its slots are not known.
    pub is_partial: bool,
    pub body: Group,
    /// The `impl`, `trait` and `mod` around it, without their contents.
    pub owners: Vec<syn::Item>,
}

/// Its functions; and its structs, each with its span.
pub(super) fn templates(definition: &Macro) -> (Vec<Template>, Vec<(ItemStruct, Span)>) {
    let rules: Vec<_> = definition.tokens.clone().into_iter().collect();
    let mut search = Search::default();
    for (at, token) in rules.iter().enumerate() {
        if let (TokenTree::Group(transcriber), true) = (token, is_punct(before(&rules, at, 1), '>'))
        {
            let row = search.flatten(transcriber.stream());
            search.scan(&row);
        }
    }
    (search.found, search.structs)
}

/// See [`Search::flatten`].
pub(super) fn flattened(tokens: TokenStream) -> TokenStream {
    Search::default().flatten(tokens).into_iter().collect()
}

#[derive(Default)]
struct Search {
    repetitions: Vec<Range<usize>>,
    owners: Vec<syn::Item>,
    found: Vec<Template>,
    structs: Vec<(ItemStruct, Span)>,
}

impl Search {
    /// Turns metavariables into names, and repetitions into one round of their contents.
    fn flatten(&mut self, tokens: TokenStream) -> Vec<TokenTree> {
        let mut flat = Vec::new();
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match (&token, tokens.peek().filter(|_| is_punct(Some(&token), '$')).cloned()) {
                (_, Some(TokenTree::Ident(name))) => {
                    tokens.next();
                    let span = token.span().join(name.span()).unwrap_or(name.span());
                    flat.push(
                        Ident::new(&format!("{METAVARIABLE}{}", crate::tokens::plain(&name)), span)
                            .into(),
                    );
                }
                (_, Some(TokenTree::Group(repeated))) => {
                    self.repetitions.push(repeated.span().byte_range());
                    flat.extend(self.flatten(repeated.stream()));
                    tokens.find(|token| {
                        ['*', '+', '?'].iter().any(|&mark| is_punct(Some(token), mark))
                    });
                }
                (TokenTree::Group(group), _) => {
                    let mut rebuilt = Group::new(
                        group.delimiter(),
                        self.flatten(group.stream()).into_iter().collect(),
                    );
                    rebuilt.set_span(group.span());
                    flat.push(rebuilt.into());
                }
                _ => flat.push(token),
            }
        }
        flat
    }

    fn scan(&mut self, row: &[TokenTree]) {
        let mut start = 0;
        for (at, token) in row.iter().enumerate() {
            match token {
                TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                    self.structure(&row[start..=at]);
                    self.item(&row[start..at], body);
                    start = at + 1;
                }
                _ if is_punct(Some(token), ';') => {
                    self.structure(&row[start..=at]);
                    start = at + 1;
                }
                _ => {}
            }
        }
    }

    /// Takes a struct whose fields are written out, and not repeated.
    fn structure(&mut self, item: &[TokenTree]) {
        let rest = &item
            [item.iter().position(|token| is_word(Some(token), "struct")).unwrap_or(item.len())..];
        let Some(span) =
            rest.first().zip(rest.last()).and_then(|(first, last)| first.span().join(last.span()))
        else {
            return;
        };
        let is_repeated =
            self.repetitions.iter().any(|repetition| span.byte_range().contains(&repetition.start));
        let is_conditional = item.iter().any(|token| {
            crate::tokens::mentions(token, "cfg") || crate::tokens::mentions(token, "packed")
        });
        self.structs.extend(
            syn::parse2(quote!(#(#rest)*))
                .ok()
                .filter(|_| !is_repeated && !is_conditional)
                .map(|parsed| (parsed, span)),
        );
    }

    fn item(&mut self, header: &[TokenTree], body: &Group) {
        let keyword = header.iter().position(|token| {
            ["fn", "impl", "trait", "mod"].iter().any(|word| is_word(Some(token), word))
        });
        match keyword {
            Some(at) if is_word(header.get(at), "fn") => self.function(header, at, body),
            Some(at) => {
                let header = &header[at..];
                let owner = syn::parse2(quote!(#(#header)* {}))
                    .unwrap_or(syn::Item::Verbatim(TokenStream::new()));
                self.owners.push(owner);
                self.scan(&body.stream().into_iter().collect::<Vec<_>>());
                self.owners.pop();
            }
            None if header
                .windows(2)
                .any(|words| is_word(words.first(), "const") && is_word(words.get(1), "_")) =>
            {
                self.scan(&body.stream().into_iter().collect::<Vec<_>>())
            }
            None => {}
        }
    }

    fn function(&mut self, header: &[TokenTree], keyword: usize, body: &Group) {
        let Some(TokenTree::Ident(name)) = header.get(keyword + 1) else { return };
        let (lead, rest) = header.split_at(keyword);
        let qualifiers: Vec<_> = lead
            .iter()
            .filter(|token| {
                ["const", "async", "unsafe"].iter().any(|word| is_word(Some(token), word))
            })
            .collect();
        let attributes = lead.windows(2).filter(|pair| is_punct(pair.first(), '#'));
        let attributes = attributes
            .filter_map(|pair| Attribute::parse_outer.parse2(quote!(#(#pair)*)).ok())
            .flatten()
            .collect();
        let bytes = rest[0].span().byte_range().start..body.span().byte_range().start;
        let is_repeated =
            self.repetitions.iter().any(|repetition| bytes.contains(&repetition.start));
        // A metavariable's body or bound may end the header, so a signature must use all of it.
        let whole = syn::parse2(quote!(#(#qualifiers)* #(#rest)*)).ok().filter(|_| !is_repeated);
        let is_partial = whole.is_none();
        if let Some(signature) =
            whole.or_else(|| syn::parse2(quote!(#(#qualifiers)* fn #name() -> _)).ok())
        {
            self.found.push(Template {
                attributes,
                signature,
                is_partial,
                body: body.clone(),
                owners: self.owners.clone(),
            });
        }
    }
}

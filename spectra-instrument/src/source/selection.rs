//! Which functions to record where only an edit is: a deviation can only begin in what was edited.

use super::scope::Scope;
use crate::tokens::{self, plain};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::{ReturnType, Signature};

/// The functions of the product that one file records. Test code is always recorded.
#[derive(Clone, Debug, Default, Hash)]
pub struct Selection {
    /// The fingerprints of the edited functions, as either version has them.
    pub edited: BTreeSet<u64>,
    /// The names in those. What an edited function passes to another may have an effect that no test sees.
    pub callees: BTreeSet<String>,
    /// The names in the test code whose values are not observed.
    pub unobserved: BTreeSet<String>,
    /// The names of changed items. Each function that uses one is recorded.
    pub items: BTreeSet<String>,
}

impl Selection {
    /// Whether it has the function in `scope` with this `signature`, `body` and `fingerprint`.
    pub(super) fn has(
        &self,
        scope: &Scope,
        signature: &Signature,
        body: &TokenStream,
        fingerprint: u64,
    ) -> bool {
        // Many types have a `new`, and a call names the one that it means.
        let owner = owner_in(&scope.identity)
            .filter(|_| signature.receiver().is_none() && scope.implements.is_none());
        let is_among = |names: &BTreeSet<String>| {
            names.contains(&plain(&signature.ident))
                && owner.is_none_or(|owner| names.contains(owner))
        };
        let mut is_item = |row: &[TokenTree], at: usize| matches!(&row[at], TokenTree::Ident(word) if self.items.contains(&plain(word)));
        self.edited.contains(&fingerprint)
            || (is_among(&self.callees) && !is_getter(signature))
            || is_among(&self.unobserved)
            || (!self.items.is_empty() && tokens::any(quote!(#signature #body), &mut is_item))
    }
}

/// The type in whose impl the function with this `path` stands.
pub(super) fn owner_in(path: &str) -> Option<&str> {
    words(path.rsplit("::").nth(1)?).next().filter(|name| name.starts_with(char::is_uppercase))
}

/// Such a function is told nothing, and is called for its value, which its caller's own values show.
fn is_getter(signature: &Signature) -> bool {
    let is_shared = signature.receiver().is_some_and(|own| {
        !tokens::mentions(own, "mut") && own.to_token_stream().to_string().contains('&')
    });
    let has_value = matches!(signature.output, ReturnType::Type(..))
        && !tokens::mentions(&signature.output, "Result");
    is_shared && has_value && signature.inputs.len() == 1 && signature.asyncness.is_none()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

//! The state of one file while it is instrumented.

use super::scope::Scope;
use super::settings::{Place, Settings};
use super::splice::TokenSplices;
use super::unit::{Kind, Unit};
use crate::template::Dialect;
use proc_macro2::Span;
use quote::quote;
use std::collections::HashMap;

pub(super) struct Rewriter<'a> {
    pub source: &'a str,
    place: &'a Place,
    pub settings: &'a Settings<'a>,
    pub dialect: Dialect,
    pub splices: TokenSplices,
    pub units: Vec<Unit>,
    pub concealed: Vec<String>,
    pub scope: Scope,
    /// The recorded function whose body is being walked, as an index into `units`.
    pub function: Option<usize>,
    /// How often each identity has occurred. `cfg` lets one occur twice.
    occurrences: HashMap<String, u32>,
    /// Inside a macro call that may not accept an added `impl`.
    pub in_macro: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        source: &'a str,
        file: &syn::File,
        place: &'a Place,
        settings: &'a Settings<'a>,
    ) -> Self {
        // Edition 2015 reads a leading `::` as the crate's own root.
        let runtime = if settings.knowledge.lacks_prelude && place.edition > 2015 {
            quote!(::__spectra)
        } else {
            quote!(__spectra)
        };
        Rewriter {
            source,
            place,
            settings,
            dialect: Dialect {
                runtime,
                specialized: settings.specialized,
                linked: false,
                braces: Span::call_site(),
            },
            splices: TokenSplices::default(),
            units: vec![],
            concealed: vec![],
            scope: Scope { path: place.module.clone(), is_test: place.is_test, ..Scope::default() }
                .enter("", &file.attrs),
            function: None,
            occurrences: HashMap::new(),
            in_macro: false,
        }
    }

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
            body: 0..0,
            probes: vec![],
        }
    }
}

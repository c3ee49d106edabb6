//! What the files of a package know of each other. Names stand for items: nothing is resolved.

use super::globals;
use super::outline::Outline;
use std::collections::{BTreeMap, BTreeSet};

/// The joined outlines of a package.
#[derive(Clone, Debug, Default, Hash)]
pub struct Knowledge {
    pub(super) globals: BTreeMap<String, globals::Kind>,
    pub(super) returning_macros: BTreeSet<String>,
    /// The recorder's function that formats each type whose fields hide its contents.
    pub(super) shown_by: BTreeMap<String, &'static str>,
    /// The one that prints each type whose formatting is written by hand.
    pub(super) printed_by: BTreeMap<String, &'static str>,
    pub(super) lacks_prelude: bool,
}

impl Knowledge {
    /// Joins `outlines`.
    pub fn new(outlines: &[&Outline]) -> Knowledge {
        let mut knowledge = Knowledge::default();
        for outline in outlines {
            knowledge.globals.extend(outline.globals.clone());
            knowledge.returning_macros.extend(outline.returning_macros.iter().cloned());
            knowledge.lacks_prelude |= outline.lacks_prelude;
            knowledge
                .printed_by
                .extend(outline.debug_impls.iter().map(|name| (name.clone(), "print_debug")));
        }
        let displayed = outlines.iter().flat_map(|outline| &outline.display_impls);
        knowledge.printed_by.extend(displayed.map(|name| (name.clone(), "print_display")));
        let formatter = |name: &String| {
            let debug = outlines
                .iter()
                .any(|outline| outline.debug_impls.contains(name))
                .then_some("show_debug");
            debug.or(outlines
                .iter()
                .any(|outline| outline.display_impls.contains(name))
                .then_some("show_display"))
        };
        // A type that cannot format itself passes its blindness on to the types that hold it.
        let mut blind: BTreeSet<&str> =
            ["*", "NonNull", "AtomicPtr", "MaybeUninit", "ManuallyDrop"].into();
        loop {
            let known = blind.len();
            for (name, fields) in outlines.iter().flat_map(|outline| &outline.types) {
                if fields.iter().any(|field| blind.contains(field.as_str())) {
                    match formatter(name) {
                        Some(show) => _ = knowledge.shown_by.insert(name.clone(), show),
                        None => _ = blind.insert(name),
                    }
                }
            }
            if blind.len() == known {
                return knowledge;
            }
        }
    }
}

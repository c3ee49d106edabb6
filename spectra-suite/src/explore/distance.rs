//! How many calls lie between each function and the edits. Calls are only known by their names.

use crate::diff::Pass;
use crate::edits::words;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::Function;

/// A function from which it takes more calls than this to reach an edit is as far as any.
pub(super) const FAR: u32 = 6;
/// So many of the nearest callers are on the way to the edits, and as many of the functions that those call.
const ON_THE_WAY: usize = 40;

pub(super) struct Distances<'p> {
    /// The functions that are aimed at, then their callers, then those of these, and so on.
    pub levels: Vec<Vec<&'p Function>>,
    /// By the path of each function that both versions have.
    pub shared: BTreeMap<&'p str, u32>,
    product: Vec<&'p Function>,
}

impl<'p> Distances<'p> {
    /// From the functions with these `keys`.
    pub fn to(pass: &'p Pass, keys: &BTreeSet<&String>) -> Distances<'p> {
        let product =
            Vec::from_iter(pass.new.catalog.functions.iter().filter(|each| each.is_product()));
        let (mut found, mut levels) = (BTreeMap::new(), Vec::new());
        let mut level =
            Vec::from_iter(product.iter().copied().filter(|each| keys.contains(&each.key)));
        for distance in 0..FAR {
            let names = BTreeSet::from_iter(level.iter().map(|each| each.name()));
            found.extend(level.iter().map(|each| (&each.path, distance)));
            let calls = |each: &Function| words(&each.source).any(|word| names.contains(word));
            let callers =
                product.iter().filter(|each| !found.contains_key(&each.path) && calls(each));
            levels.push(std::mem::replace(&mut level, callers.copied().collect()));
        }
        let before = BTreeSet::from_iter(pass.base.functions.iter().map(|each| &each.path));
        let shared = product.iter().filter(|each| before.contains(&each.path));
        let shared =
            shared.map(|each| (&*each.path, found.get(&each.path).copied().unwrap_or(FAR)));
        Distances { levels, shared: shared.collect(), product }
    }

    /// The nearest callers, nearest first.
    pub fn callers(&self) -> impl Iterator<Item = &'p Function> {
        self.levels[1..].iter().flatten().copied().take(ON_THE_WAY)
    }

    /// The functions that may decide whether an input gets to an edit: its callers, and what it and they call.
    pub fn guards(&self) -> Vec<&'p Function> {
        let mut by_name = BTreeMap::<&str, Vec<&Function>>::new();
        self.product.iter().for_each(|each| by_name.entry(each.name()).or_default().push(each));
        let (near, mut seen) =
            (self.levels[0].iter().copied().chain(self.callers()), BTreeSet::new());
        let named = near.flat_map(|each| words(&each.source)).filter(|&word| seen.insert(word));
        // A name that many functions have says little.
        let callees = named.filter_map(|word| by_name.get(word)).filter(|all| all.len() <= 2);
        self.callers().chain(callees.flatten().copied().take(ON_THE_WAY)).collect()
    }
}

//! The path by which another crate names each item.

use crate::tokens::Import;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A name is followed through at most this many re-exports, which may form a circle.
const MAX_REEXPORTS: usize = 6;

/// By module, its public names, each with the path of its definition.
type Names<'e> = BTreeMap<&'e String, Vec<(String, String)>>;

/// What each module makes public. A path starts with the crate's name.
#[derive(Default)]
pub(super) struct Exports {
    /// The names of the public items and modules that each module defines.
    pub defined: BTreeMap<String, Vec<String>>,
    pub imported: BTreeMap<String, Vec<Import>>,
    pub modules: BTreeSet<String>,
}

impl Exports {
    /// The module that `path` leads to from `module`.
    fn module(&self, module: &str, path: &[String]) -> Option<String> {
        let root = module.split("::").next()?;
        let follow = |start: &str| {
            let step = |at: String, name: &String| match &**name {
                "crate" => root.to_owned(),
                "self" => at,
                "super" => at.rsplit_once("::").map_or(root, |split| split.0).to_owned(),
                name => format!("{at}::{name}"),
            };
            Some(path.iter().fold(start.to_owned(), step))
                .filter(|found| self.modules.contains(found))
        };
        // In edition 2015, an import starts at the root.
        follow(module).or_else(|| follow(root))
    }

    /// The public names in `module`: its own, and those that it imports of the `known` ones.
    fn names(&self, module: &str, known: &Names<'_>) -> Vec<(String, String)> {
        let own = self.defined.get(module).into_iter().flatten();
        let mut all = Vec::from_iter(own.map(|name| (name.clone(), format!("{module}::{name}"))));
        for Import { path, rename } in self.imported.get(module).into_iter().flatten() {
            let Some((last, way)) = path.split_last() else { continue };
            let there = self.module(module, way).and_then(|found| known.get(&found));
            let chosen = there.into_iter().flatten().filter(|each| last == "*" || each.0 == *last);
            all.extend(
                chosen.cloned().map(|(name, defined)| (rename.clone().unwrap_or(name), defined)),
            );
        }
        let mut seen = BTreeSet::new();
        all.retain(|each| seen.insert(each.clone()));
        all
    }

    /// By the path of its definition, the shortest public path of each item.
    pub fn public_paths(&self, root: &str) -> BTreeMap<String, String> {
        let mut names = (0..=MAX_REEXPORTS).fold(Names::new(), |known, _| {
            self.modules.iter().map(|module| (module, self.names(module, &known))).collect()
        });
        let (mut paths, mut pending) =
            (BTreeMap::new(), VecDeque::from([(root.to_owned(), root.to_owned())]));
        while let Some((module, public)) = pending.pop_front() {
            for (name, defined) in names.remove(&module).unwrap_or_default() {
                if names.contains_key(&defined) {
                    pending.push_back((defined.clone(), format!("{public}::{name}")));
                }
                paths.entry(defined).or_insert(format!("{public}::{name}"));
            }
        }
        paths
    }
}

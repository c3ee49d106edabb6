//! Which function of the base version is which of the new one. Line numbers play no part.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::hash::Hash;
use value_spectra::internal::{Catalog, Constant, Function};

/// One of the two versions. It indexes pairs.
pub(crate) type Side = usize;
pub(crate) const BASE: Side = 0;
pub(crate) const NEW: Side = 1;

/// A function of either version. One that both have has one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(usize);

pub(crate) struct Identities<'c> {
    pub catalogs: [&'c Catalog; 2],
    /// Each function as each side has it.
    functions: Vec<[Option<&'c Function>; 2]>,
    by_key: [FxHashMap<&'c str, FunctionId>; 2],
    /// The names of edited constants, and of those that use them, each with the edited one's name.
    changed_constants: FxHashMap<&'c str, &'c str>,
    pub changed_dependencies: Vec<String>,
}

impl<'c> Identities<'c> {
    pub fn new(base: &'c Catalog, new: &'c Catalog) -> Identities<'c> {
        let mut identities = Identities {
            catalogs: [base, new],
            functions: vec![],
            by_key: Default::default(),
            changed_constants: changed_constants(base, new),
            changed_dependencies: changed_dependencies(base, new),
        };
        let functions = |catalog: &'c Catalog| {
            catalog.functions.iter().filter(|function| function.parent.is_none()).collect()
        };
        let mut left = [functions(base), functions(new)];
        identities.pair(&mut left, true, |_, _, function| Some((&function.file, &function.path)));
        identities.pair(&mut left, false, |_, _, function| Some(&function.path));
        identities.pair(&mut left, false, |_, _, function| {
            Some((function.is_test, function.path.rsplitn(3, "::").take(2).collect::<Vec<_>>()))
        });
        identities
            .pair(&mut left, false, |_, _, function| Some((function.is_test, function.name())));
        // A renamed function keeps its body.
        identities.pair(&mut left, false, |_, _, function| {
            (function.fingerprint != 0).then_some((function.is_test, function.fingerprint))
        });
        identities.keep_apart(left);

        let closures = |catalog: &'c Catalog| {
            catalog.functions.iter().filter(|function| function.parent.is_some()).collect()
        };
        let mut left = [closures(base), closures(new)];
        let owner =
            |known: &Self, side, closure: &Function| known.id(side, closure.parent.as_ref()?);
        identities.pair(&mut left, true, |known, side, closure| {
            Some((owner(known, side, closure)?, closure.fingerprint))
        });
        identities.pair(&mut left, true, owner);
        identities.keep_apart(left);
        identities
    }

    /// Pairs the functions whose `label` is equal and unique; or, `in_order`, equally frequent.
    fn pair<L: Eq + Hash>(
        &mut self,
        left: &mut [Vec<&'c Function>; 2],
        in_order: bool,
        label: impl Fn(&Self, Side, &'c Function) -> Option<L>,
    ) {
        let mut groups = FxHashMap::<L, [Vec<&Function>; 2]>::default();
        for side in [BASE, NEW] {
            for &function in &left[side] {
                if let Some(label) = label(self, side, function) {
                    groups.entry(label).or_default()[side].push(function);
                }
            }
        }
        for [base, new] in groups
            .into_values()
            .filter(|[base, new]| base.len() == new.len() && (in_order || base.len() == 1))
        {
            base.into_iter().zip(new).for_each(|(base, new)| self.add([Some(base), Some(new)]));
        }
        for side in [BASE, NEW] {
            left[side].retain(|function| !self.by_key[side].contains_key(function.key.as_str()));
        }
    }

    fn keep_apart(&mut self, [base, new]: [Vec<&'c Function>; 2]) {
        base.into_iter().for_each(|function| self.add([Some(function), None]));
        new.into_iter().for_each(|function| self.add([None, Some(function)]));
    }

    fn add(&mut self, versions: [Option<&'c Function>; 2]) {
        for (keys, function) in self.by_key.iter_mut().zip(versions) {
            keys.extend(
                function.map(|function| (function.key.as_str(), FunctionId(self.functions.len()))),
            );
        }
        self.functions.push(versions);
    }

    pub fn id(&self, side: Side, key: &str) -> Option<FunctionId> {
        self.by_key[side].get(key).copied()
    }

    pub fn versions(&self, id: FunctionId) -> [Option<&'c Function>; 2] {
        self.functions[id.0]
    }

    /// The function as the new version has it, or else as the base does.
    pub fn function(&self, id: FunctionId) -> &'c Function {
        let [base, new] = self.versions(id);
        new.or(base).expect("a function is in at least one version")
    }

    /// Whether both versions record it.
    pub fn is_shared(&self, id: FunctionId) -> bool {
        self.versions(id).iter().all(|version| version.is_some_and(|function| function.is_recorded))
    }

    /// The function that defines a closure. Any other function is its own.
    pub fn owner(&self, id: FunctionId) -> FunctionId {
        let side = if self.versions(id)[NEW].is_some() { NEW } else { BASE };
        self.function(id).parent.as_ref().and_then(|parent| self.id(side, parent)).unwrap_or(id)
    }

    /// Whether its source is known to differ.
    pub fn is_edited(&self, id: FunctionId) -> bool {
        let [base, new] =
            self.versions(id).map(|version| version.map(|function| function.fingerprint));
        base != new
    }

    /// Whether its source differs, or that of a constant it names, or is not known.
    pub fn may_have_changed(&self, id: FunctionId) -> bool {
        self.is_edited(id)
            || self.function(id).fingerprint == 0
            || self.edited_constants(id).next().is_some()
    }

    pub fn edited_constants(&self, id: FunctionId) -> impl Iterator<Item = &'c str> {
        self.function(id)
            .constants
            .iter()
            .filter_map(|name| self.changed_constants.get(name.as_str()).copied())
    }

    /// Whether the `Debug` or `Display` of the type with this name was edited.
    pub fn is_formatting_edited(&self, type_name: &str) -> bool {
        let owner = format!("::<{type_name}");
        let formats =
            |function: &Function| function.name() == "fmt" && function.path.contains(&owner);
        (0..self.functions.len())
            .map(FunctionId)
            .any(|id| self.is_edited(id) && formats(self.function(id)))
    }

    /// Whether one variant of an enum seems to have been renamed to the other.
    pub fn is_renamed_variant(&self, type_name: &str, variants: [&str; 2]) -> bool {
        let lacks = |side: Side, variant: &str| {
            self.catalogs[side]
                .enums
                .get(type_name)
                .is_some_and(|all| !all.iter().any(|known| known == variant))
        };
        lacks(NEW, variants[BASE]) && lacks(BASE, variants[NEW])
    }
}

fn changed_constants<'c>(base: &'c Catalog, new: &'c Catalog) -> FxHashMap<&'c str, &'c str> {
    let before: FxHashSet<_> =
        base.constants.iter().map(|constant| (&constant.name, constant.fingerprint)).collect();
    let names: FxHashSet<_> = new.constants.iter().map(|constant| &constant.name).collect();
    let gone: FxHashSet<_> =
        before.iter().filter(|old| !names.contains(old.0)).map(|old| old.1).collect();
    let is_renamed = |constant: &Constant| {
        gone.contains(&constant.fingerprint)
            && !base.constants.iter().any(|old| old.name == constant.name)
    };
    let edited = new.constants.iter().filter(|constant| {
        !before.contains(&(&constant.name, constant.fingerprint)) && !is_renamed(constant)
    });
    let mut changed: FxHashMap<_, _> =
        edited.map(|constant| (constant.name.as_str(), constant.name.as_str())).collect();
    loop {
        let known = changed.len();
        for constant in &new.constants {
            if let Some(&cause) =
                constant.constants.iter().find_map(|name| changed.get(name.as_str()))
            {
                changed.entry(&constant.name).or_insert(cause);
            }
        }
        if changed.len() == known {
            return changed;
        }
    }
}

fn changed_dependencies(base: &Catalog, new: &Catalog) -> Vec<String> {
    let versions = |catalog: &Catalog, name: &str| {
        catalog
            .dependencies
            .iter()
            .filter(|known| known.0 == name)
            .map(|known| known.1.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let names: BTreeSet<_> = new
        .dependencies
        .iter()
        .filter(|dependency| !base.dependencies.contains(dependency))
        .map(|dependency| &dependency.0)
        .collect();
    let changes = names.into_iter().map(|name| (name, versions(base, name), versions(new, name)));
    changes
        .filter(|change| !change.1.is_empty())
        .map(|(name, from, to)| format!("{name}, which went from {from} to {to}"))
        .collect()
}

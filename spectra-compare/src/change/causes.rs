//! What can be named as the cause of a change in an unedited function: constants and dependencies.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use value_spectra::internal::{Catalog, Constant};

/// The names of the edited constants that `count`, and of those that use them, each with the edited one's name.
pub(super) fn changed_constants<'c>(
    base: &'c Catalog,
    new: &'c Catalog,
    count: impl Fn(&Constant) -> bool,
) -> FxHashMap<&'c str, &'c str> {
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
        // Format 1 lists no macros. A call of a macro that is really new is an edit of its own.
        let is_unknown = constant.name.ends_with('!')
            && !base.constants.iter().any(|old| old.name == constant.name);
        !before.contains(&(&constant.name, constant.fingerprint))
            && !is_renamed(constant)
            && !is_unknown
            && count(constant)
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

/// A phrase for each.
pub(super) fn changed_dependencies(base: &Catalog, new: &Catalog) -> Vec<String> {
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

//! Lists all of a version that is no recorded function's body, so that a change to it can be seen.

use super::instrument::Sources;
use crate::checkout::Snapshot;
use cargo_metadata::{DependencyKind, Metadata, Package};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use value_spectra::internal::Item;

/// The declarations of each file whose code runs only where it is recorded, and every other file whole.
pub(super) fn list(snapshot: &Snapshot, sources: &Sources<'_>, metadata: &Metadata) -> Vec<Item> {
    let builders = builders(&metadata.packages);
    let recorded = sources.files.iter().filter(|(path, file)| {
        let mut packages = file.uses.iter().map(|by| metadata.packages[by.package].name.as_str());
        sources.rewritten.contains_key(*path)
            && !sources.of_build_scripts.contains(*path)
            && !packages.any(|package| builders.contains(package))
    });
    let outlines = BTreeMap::from_iter(
        recorded.filter_map(|(path, file)| Some((path.as_path(), file.outline.as_ref().ok()?))),
    );
    let name =
        |path: &Path| Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/");
    let declarations = outlines.iter().flat_map(|(path, outline)| {
        outline.declarations.iter().cloned().map(|found| Item {
            file: name(path),
            description: found.description,
            function: found.function,
            is_test: found.is_test,
            fingerprint: found.fingerprint,
        })
    });
    let files = snapshot
        .fingerprints(|path| outlines.contains_key(path) || path.ends_with(".config/spectra.toml"))
        .map(|(path, fingerprint)| Item { file: name(path), fingerprint, ..Item::default() });
    declarations.chain(files).collect()
}

/// The packages whose code runs while others are built.
fn builders(packages: &[Package]) -> BTreeSet<&str> {
    let macros = packages
        .iter()
        .filter(|package| package.targets.iter().any(|target| target.is_proc_macro()));
    let mut builders: BTreeSet<_> = macros.map(|package| package.name.as_str()).collect();
    for _ in packages {
        for package in packages {
            let is_builder = builders.contains(package.name.as_str());
            let needed = package.dependencies.iter().filter(|dependency| {
                dependency.kind == DependencyKind::Build
                    || (is_builder && dependency.kind == DependencyKind::Normal)
            });
            builders.extend(needed.map(|dependency| dependency.name.as_str()));
        }
    }
    builders
}

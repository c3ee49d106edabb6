//! What a build does with each source file.

use super::instrument::Sources;
use super::modules::File;
use cargo_metadata::{DependencyKind, Metadata, Package};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// What a build does with a source file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its functions run in tests, if at all. It is of this edition.
    Traced(u16),
    /// It is left as written.
    Unrecorded,
    /// A build script or a procedural macro runs it.
    Building,
}

pub(crate) fn purposes(sources: &Sources<'_>, metadata: &Metadata) -> BTreeMap<PathBuf, Purpose> {
    let targets = || metadata.packages.iter().flat_map(|package| &package.targets);
    let scripts = targets().filter(|target| target.is_custom_build());
    let scripts: String = scripts.flat_map(|target| fs::read_to_string(&target.src_path)).collect();
    let builders = builders(&metadata.packages);
    let purpose = |path: &Path, file: &File| {
        let is_included =
            scripts.contains(&format!("{}\"", path.file_name().unwrap_or_default().display()));
        match file
            .uses
            .iter()
            .any(|by| builders.contains(metadata.packages[by.package].name.as_str()))
        {
            false if !sources.rewritten.contains_key(path) => Purpose::Unrecorded,
            false if !is_included => Purpose::Traced(file.place.edition),
            _ => Purpose::Building,
        }
    };
    sources.files.iter().map(|(path, file)| (path.clone(), purpose(path, file))).collect()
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

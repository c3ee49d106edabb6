//! Cargo does not know all that a build reads: a macro or a build script may read any file, and it
//! takes a vendored crate for unchanging. A scratch tree holds one version after another, so what
//! cargo would miss is made out of date here.

use super::cargo::Built;
use super::lints::Lints;
use super::sharing::package_of_unit;
use crate::cache::hash;
use crate::checkout::{Scratch, Snapshot};
use crate::error::Result;
use crate::support::files::{self, is_source};
use crate::support::system;
use cargo_metadata::Metadata;
use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::time::SystemTime;
use walkdir::WalkDir;

/// The depth of `target/PLATFORM/PROFILE/.fingerprint/UNIT`.
const UNIT_DEPTH: usize = 4;
/// A shell or cargo sets these anew for each command.
const VOLATILE: [&str; 5] = ["_", "PWD", "OLDPWD", "SHLVL", "CARGO_MAKEFLAGS"];

/// Has cargo build again whatever may have read a file that has changed in the tree.
pub(super) fn outdate(
    scratch: &Scratch,
    snapshot: &Snapshot,
    metadata: &Metadata,
    lints: Lints,
) -> Result<()> {
    note_environment(scratch, lints)?;
    let vendored_folder = |path: &Path| {
        let mut folders = path.ancestors().skip(1);
        folders
            .find(|folder| snapshot.has(&folder.join(".cargo-checksum.json")))
            .map(Path::to_owned)
    };
    let (vendored, own): (Vec<_>, Vec<_>) =
        scratch.changes().into_iter().partition(|path| vendored_folder(path).is_some());

    let folders = BTreeSet::from_iter(vendored.iter().filter_map(|path| vendored_folder(path)));
    let names =
        folders.iter().filter_map(|folder| snapshot.package_name(&folder.join("Cargo.toml")));
    remove_builds(&scratch.target, &names.collect())?;

    let is_watched = |path: &Path| {
        is_source(path) || path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock")
    };
    if own.iter().all(|path| is_watched(path)) {
        for package in &metadata.packages {
            let folder = package.manifest_path.as_std_path().with_file_name("");
            let scripts = package.targets.iter().filter(|target| target.is_custom_build());
            let has_changed = own.iter().any(|path| scratch.tree.join(path).starts_with(&folder));
            let scripts =
                scripts.filter_map(|script| scratch.locate(script.src_path.as_std_path()));
            scripts.filter(|_| has_changed).try_for_each(|path| touch(&scratch.tree.join(path)))?;
        }
    } else {
        let sources = snapshot.files.iter().filter(|(path, on_disk)| {
            is_source(path) && !on_disk.is_symlink() && vendored_folder(path).is_none()
        });
        let trees = || scratch.shadow.iter().chain([&scratch.tree]);
        let copies = sources.flat_map(|(path, _)| trees().map(move |tree| tree.join(path)));
        copies.filter(|copy| copy.exists()).try_for_each(|copy| touch(&copy))?;
    }
    scratch.forget_changes()
}

/// A build script that names no input may read anything, so it runs again in the next build.
pub(super) fn distrust_scripts(
    scratch: &Scratch,
    built: &Built,
    metadata: &Metadata,
) -> Result<()> {
    for script in &built.scripts {
        let said =
            fs_err::read_to_string(script.out_dir.with_file_name("output")).unwrap_or_default();
        let package = metadata.packages.iter().find(|package| package.id == script.package_id);
        let manifest =
            package.and_then(|package| scratch.locate(package.manifest_path.as_std_path()));
        manifest
            .filter(|_| !said.contains(":rerun-if-"))
            .iter()
            .try_for_each(|path| scratch.note_change(path))?;
    }
    Ok(())
}

/// A macro or a build script may read any variable, so another environment counts as a change to all.
/// So does another choice of `lints`, of which cargo is not told.
fn note_environment(scratch: &Scratch, lints: Lints) -> Result<()> {
    let lasting = env::vars_os().filter(|(name, _)| !VOLATILE.iter().any(|each| name == each));
    let (stamp, now) = (
        scratch.target.with_extension("environment"),
        hash(&(BTreeSet::from_iter(lasting), lints)),
    );
    if fs_err::read(&stamp).ok().as_deref() != Some(&now.to_le_bytes()) {
        scratch.note_change(Path::new("."))?;
        fs_err::write(stamp, now.to_le_bytes())?;
    }
    Ok(())
}

fn touch(path: &Path) -> Result<()> {
    Ok(system::open_for_times(path)?.set_modified(SystemTime::now())?)
}

fn remove_builds(target: &Path, packages: &BTreeSet<String>) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let units = WalkDir::new(target).max_depth(UNIT_DEPTH).into_iter().flatten().filter(|entry| {
        let package = entry.file_name().to_str().and_then(package_of_unit);
        entry.file_type().is_dir() && package.is_some_and(|name| packages.contains(name))
    });
    Vec::from_iter(units).iter().try_for_each(|unit| files::remove(unit.path()))
}

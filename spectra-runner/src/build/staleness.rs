//! Cargo does not know all that a build reads: a macro or a build script may read any file, and it
//! takes a vendored crate for unchanging. A scratch tree holds one version after another, so what
//! cargo would miss is made out of date here.

use super::sharing::package_of_unit;
use crate::checkout::{Scratch, Snapshot};
use crate::error::Result;
use crate::support::files::{self, is_source};
use crate::support::system;
use cargo_metadata::Metadata;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;
use walkdir::WalkDir;

/// The depth of `target/PLATFORM/PROFILE/.fingerprint/UNIT`.
const UNIT_DEPTH: usize = 4;

/// Has cargo build again whatever may have read a file that has changed in the tree.
pub(super) fn outdate(scratch: &Scratch, snapshot: &Snapshot, metadata: &Metadata) -> Result<()> {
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
        sources.into_iter().try_for_each(|(path, _)| touch(&scratch.tree.join(path)))?;
    }
    scratch.forget_changes()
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

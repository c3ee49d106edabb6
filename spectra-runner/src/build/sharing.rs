//! Dependencies are not instrumented, so a new target folder starts with the builds that the other
//! version, or the user's own `cargo test`, has made of them. Cargo still judges whether each is fresh.

use super::cargo::Built;
use super::catalog::{Locked, locked};
use super::options::Options;
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use crate::support::files::{self, list, relative};
use fs_err::{self as fs, File};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use walkdir::WalkDir;

/// The folders of a profile in which each entry is named after a unit's hash.
const FOLDERS: [&str; 3] = [".fingerprint", "build", "deps"];
/// Of one package. An old target folder has many that nothing uses.
const MAX_UNITS: usize = 8;

/// The hash in a name such as `libserde-0123456789abcdef.rlib`.
fn unit_of(name: &str) -> Option<&str> {
    let hash = name.rsplit_once('-')?.1.split('.').next()?;
    (hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(hash)
}

/// The package in a name such as `serde-0123456789abcdef`.
pub(super) fn package_of_unit(name: &str) -> Option<&str> {
    name.strip_suffix(unit_of(name)?)?.strip_suffix('-')
}

/// The names of the packages in a lock file that come from a registry or git. Cargo goes by times
/// for a package at a path, and could take another version's build of one.
fn shareable(locked: impl Iterator<Item = Locked>) -> BTreeSet<String> {
    let (local, others): (Vec<_>, Vec<_>) = locked.partition(|package| package.is_local());
    others
        .into_iter()
        .map(|package| package.name)
        .filter(|name| local.iter().all(|own| own.name != *name))
        .collect()
}

/// Whether cargo has built tests in the folder `profile` of `target`, and so all that they depend on.
pub(super) fn has_tests(target: &Path, profile: &str) -> bool {
    let mut files =
        list(&target.join(profile).join(FOLDERS[0])).flat_map(|unit| list(&unit.path()));
    files.any(|file| file.file_name().as_encoded_bytes().starts_with(b"test-"))
}

/// The builds of dependencies in a target folder, which no cargo is writing to meanwhile.
pub(super) struct Stock {
    target: PathBuf,
    /// Each entry of [`FOLDERS`], from the target folder.
    entries: Vec<PathBuf>,
    _locks: Vec<File>,
}

impl Stock {
    /// Those of `packages`, in the folders named `profile`, if there are any.
    pub fn find(target: &Path, profile: &str, packages: &BTreeSet<String>) -> Option<Stock> {
        let (mut entries, mut locks) = (Vec::new(), Vec::new());
        // With `--target`, each platform has a folder of its own.
        for folder in list(target)
            .map(|platform| platform.path())
            .chain([target.to_owned()])
            .map(|outer| outer.join(profile))
        {
            let Ok(lock) = File::open(folder.join(".cargo-lock")) else { continue };
            lock.try_lock_shared().ok()?;
            locks.push(lock);
            let mut by_package = BTreeMap::<_, Vec<_>>::new();
            for entry in list(&folder.join(FOLDERS[0])) {
                let name = entry.file_name().to_string_lossy().into_owned();
                if let Some((package, unit)) =
                    name.rsplit_once('-').filter(|split| packages.contains(split.0))
                {
                    let time = entry.metadata().and_then(|found| found.modified()).ok();
                    by_package
                        .entry(package.to_owned())
                        .or_default()
                        .push((std::cmp::Reverse(time), unit.to_owned()));
                }
            }
            by_package.values_mut().for_each(|units| units.sort());
            let units = BTreeSet::from_iter(
                by_package
                    .values()
                    .flat_map(|units| units.iter().take(MAX_UNITS))
                    .map(|unit| &*unit.1),
            );
            let all = FOLDERS.iter().flat_map(|name| list(&folder.join(name)));
            let own = all.filter(|entry| {
                entry
                    .file_name()
                    .to_str()
                    .and_then(unit_of)
                    .is_some_and(|unit| units.contains(unit))
            });
            entries.extend(own.map(|entry| relative(&entry.path(), target)));
        }
        (!entries.is_empty()).then(|| Stock { target: target.to_owned(), entries, _locks: locks })
    }

    /// Copies those that `target` lacks. A library that `sibling`, a target folder of ours, has too is stored once.
    pub fn copy_to(mut self, target: &Path, sibling: &Path) -> Result<Copied> {
        // Both versions may start at once, and the second is to find the files of the first.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        self.entries.retain(|entry| !target.join(entry).exists());
        for entry in self.entries.iter().flat_map(|entry| WalkDir::new(self.target.join(entry))) {
            let entry = entry?;
            let inside = relative(entry.path(), &self.target);
            let (place, twin) = (target.join(&inside), sibling.join(&inside));
            let stamp = |file: &Path| {
                fs::metadata(file).ok().map(|found| (found.len(), found.modified().ok()))
            };
            // The compiler replaces these, and never writes into one.
            let is_library = inside
                .extension()
                .is_some_and(|ending| ending == "rlib" || ending == "rmeta" || ending == "so");
            fs::create_dir_all(place.parent().unwrap_or(target))?;
            match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir_all(&place),
                _ if is_library
                    && stamp(entry.path()) == stamp(&twin)
                    && fs::hard_link(&twin, &place).is_ok() =>
                {
                    Ok(())
                }
                kind if kind.is_file() => copy_with_time(entry.path(), &place),
                _ => fs::read_link(entry.path())
                    .and_then(|to| crate::support::system::symlink(&to, &place)),
            }?;
        }
        Ok(Copied(self.entries.iter().map(|entry| target.join(entry)).collect()))
    }
}

impl Project<'_> {
    /// The dependencies of a version whose builds another target folder can use. Cargo may have
    /// written or completed the lock file in the new version's tree.
    pub(super) fn shareable(&self, snapshot: &Snapshot) -> Result<BTreeSet<String>> {
        let (own, trees) =
            (self.lock_file(snapshot), [self.scratch(Slot::LightNew)?, self.scratch(Slot::New)?]);
        let written = trees.iter().filter_map(|scratch| {
            let mut folders = self.manifest.ancestors().skip(1);
            folders.find_map(|each| {
                fs::read_to_string(scratch.tree.join(each).join("Cargo.lock")).ok()
            })
        });
        let locks = own.and_then(|path| snapshot.text(&path)).into_iter().chain(written);
        Ok(shareable(locks.flat_map(|lock| locked(&lock))))
    }

    /// Gives the target folder of `slot` the builds of dependencies that it lacks. It starts anew unless
    /// its crates are linked to `recorder` already, since cargo would keep those of another.
    pub(super) fn stock_target(
        &self,
        slot: Slot,
        snapshot: &Snapshot,
        options: &Options,
        recorder: &Path,
    ) -> Result<Copied> {
        let (scratch, name) = (self.scratch(slot)?, recorder.as_os_str().as_encoded_bytes());
        let is_new = fs::read(scratch.stamp()).ok().as_deref() != Some(name);
        if is_new {
            files::remove(&scratch.stamp())?;
            files::remove(&scratch.target)?;
        }
        // The light build is made first. The two that record all may be building at once.
        let donors: &[Slot] = match (slot, is_new) {
            (Slot::LightNew, false) => &[],
            (Slot::Base | Slot::New, false) => &[Slot::LightNew],
            _ => &[Slot::LightNew, Slot::New, Slot::Base],
        };
        let (packages, mut copied) = (self.shareable(snapshot)?, Copied::default());
        let find = |target: &Path| Stock::find(target, options.profile_folder(), &packages);
        let mut has_donor = false;
        for donor in donors.iter().filter(|&&donor| donor != slot) {
            let donor = self.scratch(*donor)?;
            if let Some(stock) = donor.stamp().exists().then(|| find(&donor.target)).flatten() {
                copied.0.append(&mut stock.copy_to(&scratch.target, &donor.target)?.0);
                has_donor = true;
            }
        }
        if let Some(stock) = self
            .users_target(snapshot)
            .filter(|_| is_new && !has_donor)
            .and_then(|target| find(&target))
        {
            let sibling = self.scratch(if slot == Slot::New { Slot::Base } else { Slot::New })?;
            copied = stock.copy_to(&scratch.target, &sibling.target)?;
        }
        fs::write(scratch.stamp(), name)?;
        Ok(copied)
    }
}

/// What a target folder started with.
#[derive(Default)]
pub(super) struct Copied(Vec<PathBuf>);

impl Copied {
    /// Removes what a build had no use for.
    pub fn prune(self, built: &Built) -> Result<()> {
        let outputs = built
            .artifacts
            .iter()
            .flat_map(|artifact| &artifact.filenames)
            .chain(built.scripts.iter().map(|script| &script.out_dir));
        let used = BTreeSet::from_iter(outputs.flat_map(|path| path.iter().filter_map(unit_of)));
        let is_unused = |path: &&PathBuf| {
            path.file_name()
                .and_then(|name| unit_of(name.to_str()?))
                .is_some_and(|unit| !used.contains(unit))
        };
        self.0
            .iter()
            .filter(|_| built.succeeded)
            .filter(is_unused)
            .try_for_each(|path| files::remove(path))
    }
}

/// Cargo builds a package again if one that it uses is newer.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let (mut original, mut copy) = (File::open(from)?, File::create(to)?);
    let known = original.metadata()?;
    std::io::copy(&mut original, &mut copy)?;
    copy.set_modified(known.modified()?)?;
    copy.set_permissions(known.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dependencys_units_are_taken_and_none_while_cargo_holds_the_folder() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let paths = [
            ".fingerprint/my-dep-0123456789abcdef/lib",
            "deps/libother_name-0123456789abcdef.rlib",
            ".fingerprint/my-dep-app-fedcba9876543210/lib",
            "deps/libmy_dep_app-fedcba9876543210.rlib",
            ".cargo-lock",
        ];
        for path in paths.map(|path| from.path().join("debug").join(path)) {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "")).unwrap();
        }
        let find = || Stock::find(from.path(), "debug", &["my-dep".to_owned()].into());
        find().unwrap().copy_to(to.path(), Path::new("")).unwrap();
        assert_eq!(
            paths.map(|path| to.path().join("debug").join(path).exists()),
            [true, true, false, false, false]
        );
        assert!(!has_tests(from.path(), "debug"));
        fs::write(from.path().join("debug").join(paths[2]).with_file_name("test-lib"), "").unwrap();
        assert!(has_tests(from.path(), "debug") && !has_tests(from.path(), "release"));
        let lock = File::open(from.path().join("debug/.cargo-lock")).unwrap();
        lock.lock().unwrap();
        assert!(find().is_none());
    }
}

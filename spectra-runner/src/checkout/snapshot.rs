//! The files of one version, and where each can be read.

use super::git::{Repository, Revision};
use crate::cache;
use crate::error::Result;
use crate::support::files::{self, relative};
use crate::support::system;
use fs_err as fs;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use value_spectra_instrument::source::append;
use walkdir::WalkDir;

/// An ignored file or folder that is larger than this is taken for a build's output.
const MAX_IGNORED_BYTES: u64 = 64 << 20;
const MAX_IGNORED_FILES: usize = 2000;
/// So many times as much is copied for a plain `cargo test`, which must find what the user's does.
const LARGE: usize = 16;

/// The files of one version.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What the user calls it.
    pub label: String,
    /// From the path in the repository to the file or link on disk.
    pub(crate) files: BTreeMap<PathBuf, PathBuf>,
    /// Those of its files that git ignores, and that every version therefore has.
    ignored: BTreeSet<PathBuf>,
    /// Ignored paths that were too large to take along.
    pub(crate) left_out: Vec<PathBuf>,
    /// The dependencies that are recorded.
    pub(crate) included: Vec<super::included::Included>,
    /// The version whose edits a build of this one is to follow, statement by statement.
    pub(crate) earlier: Option<std::sync::Arc<Snapshot>>,
}

impl Snapshot {
    /// A commit is exported to `checkout`. Ignored files belong to every version, since a
    /// checkout of any would leave them in place.
    pub(crate) fn take(
        repository: &Repository,
        revision: &Revision,
        checkout: &Path,
        store: &Path,
    ) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            label: revision.to_string(),
            files: BTreeMap::new(),
            ignored: BTreeSet::new(),
            left_out: vec![],
            included: vec![],
            earlier: None,
        };
        snapshot.add_working_tree(
            repository,
            Path::new(""),
            *revision == Revision::WorkingTree,
            store,
        )?;
        if let Revision::Commit { hash, .. } = revision {
            let stamp = checkout.with_extension("commit");
            let wanted = format!("{hash} {:?}", repository.ask(&["sparse-checkout", "list"])?);
            if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
                files::remove(&stamp)?;
                files::remove(checkout)?;
                repository.export(hash, checkout)?;
                // A submodule that is empty now may be checked out by the next run.
                if !checkout.join(".gitmodules").exists() {
                    fs::write(&stamp, wanted)?;
                }
            }
            let mut resized = Vec::new();
            for entry in WalkDir::new(checkout) {
                let entry = entry?;
                let path = relative(entry.path(), checkout);
                let size = |file: &Path| {
                    file.symlink_metadata()
                        .ok()
                        .filter(std::fs::Metadata::is_file)
                        .map(|found| found.len())
                };
                if size(entry.path())
                    .zip(size(&repository.root.join(&path)))
                    .is_some_and(|(stored, working)| stored != working)
                {
                    resized.push(path.clone());
                }
                if !entry.file_type().is_dir() {
                    snapshot.ignored.remove(&path);
                    snapshot.files.insert(path, entry.into_path());
                }
            }
            for path in repository.unchanged_since(hash, &resized)? {
                snapshot.files.insert(path.clone(), repository.root.join(path));
            }
        }
        Ok(snapshot)
    }

    fn add_working_tree(
        &mut self,
        repository: &Repository,
        prefix: &Path,
        with_sources: bool,
        store: &Path,
    ) -> Result<()> {
        let mut build_folders: Vec<PathBuf> = Vec::new();
        for path in repository.working_paths()? {
            let on_disk = repository.root.join(&path);
            // An untracked target folder that no one has told git to ignore.
            if path.ends_with("CACHEDIR.TAG") {
                build_folders.extend(path.parent().map(|folder| prefix.join(folder)));
            }
            match on_disk.symlink_metadata() {
                _ if on_disk.starts_with(store.parent().unwrap_or(store)) => {}
                Ok(found) if found.is_dir() && on_disk.join(".git").exists() => {
                    self.add_working_tree(
                        &Repository { root: on_disk },
                        &prefix.join(path),
                        with_sources,
                        store,
                    )?;
                }
                // A revision without a lock file starts from the working tree's.
                Ok(found)
                    if (found.is_file() || found.is_symlink())
                        && (with_sources || path.ends_with("Cargo.lock")) =>
                {
                    self.files.insert(prefix.join(path), on_disk);
                }
                _ => {}
            }
        }
        self.files.retain(|path, _| {
            !build_folders.iter().any(|folder| folder != prefix && path.starts_with(folder))
        });
        for path in repository.ignored_paths()? {
            self.add_ignored(
                &repository.root.join(&path).components().collect::<PathBuf>(),
                &prefix.join(path),
                store,
                1,
            );
        }
        Ok(())
    }

    /// It, with the ignored paths that were left out, unless they are larger by far.
    pub(crate) fn with_large_files(&self, repository: &Path, store: &Path) -> Snapshot {
        let mut whole = self.clone();
        for path in std::mem::take(&mut whole.left_out) {
            whole.add_ignored(&repository.join(&path), &path, store, LARGE);
        }
        // A commit may track a file in a folder that is ignored now.
        whole.files.extend(self.files.clone());
        whole
    }

    /// The limits are multiplied by `allowance`.
    fn add_ignored(&mut self, on_disk: &Path, path: &Path, store: &Path, allowance: usize) {
        let is_output = |folder: &Path| {
            folder.join("CACHEDIR.TAG").exists()
                || folder.join(".rustc_info.json").exists()
                || folder.ends_with(".git")
                || folder == store
        };
        let entries = WalkDir::new(on_disk)
            .follow_root_links(false)
            .into_iter()
            .filter_entry(|entry| !(entry.file_type().is_dir() && is_output(entry.path())));
        let files: Vec<_> = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
            .take(MAX_IGNORED_FILES * allowance + 1)
            .collect();
        let bytes: u64 =
            files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        if files.len() > MAX_IGNORED_FILES * allowance
            || bytes > MAX_IGNORED_BYTES * allowance as u64
        {
            return self.left_out.push(path.to_owned());
        }
        // One that we may not read, the build may not read either.
        for file in files
            .into_iter()
            .filter(|file| file.path_is_symlink() || fs::File::open(file.path()).is_ok())
        {
            let own = PathBuf::from_iter(path.join(relative(file.path(), on_disk)).components());
            self.ignored.insert(own.clone());
            self.files.insert(own, file.into_path());
        }
    }

    /// Replaces the integration tests of each package by those of `other`.
    pub fn take_tests_from(&mut self, other: &Snapshot) {
        let packages: Vec<_> = self
            .files
            .keys()
            .filter(|path| path.ends_with("Cargo.toml") && other.files.contains_key(*path))
            .cloned()
            .collect();
        for tests in packages.iter().map(|manifest| manifest.with_file_name("tests")) {
            self.files.retain(|path, _| !path.starts_with(&tests));
            self.files.extend(
                other
                    .files
                    .iter()
                    .filter(|file| file.0.starts_with(&tests))
                    .map(|(path, on_disk)| (path.clone(), on_disk.clone())),
            );
        }
    }

    /// It, for a build that notes which statements run in the functions that `base` lacks.
    pub fn following(&self, base: &Snapshot) -> Snapshot {
        Snapshot { earlier: Some(base.clone().into()), ..self.clone() }
    }

    /// Gives the package in `folder` the files of its `release`. Tests and data that this leaves out stay.
    pub(crate) fn take_release(&mut self, folder: &Path, release: &Path) -> Result<()> {
        self.files.retain(|path, _| {
            !path.starts_with(folder.join("src")) && *path != folder.join("build.rs")
        });
        for entry in WalkDir::new(release) {
            let entry = entry?;
            let path = relative(entry.path(), release);
            let is_of_packaging = entry.depth() == 1
                && path
                    .to_str()
                    .is_some_and(|name| name.starts_with("Cargo.") || name.starts_with('.'));
            if entry.file_type().is_file() && !is_of_packaging {
                self.files.insert(folder.join(path), entry.into_path());
            }
        }
        Ok(())
    }

    /// Gives it the file that `other` has at `path`, if that has any.
    pub fn take_file_from(&mut self, other: &Snapshot, path: &Path) {
        self.files.extend(
            other.files.get_key_value(path).map(|(path, on_disk)| (path.clone(), on_disk.clone())),
        );
    }

    /// Whether it has a file at this path in the repository.
    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// The text of a file, by its path in the repository.
    pub fn text(&self, path: &Path) -> Option<String> {
        fs::read_to_string(self.files.get(path)?).ok()
    }

    /// The text of each file with its `items` added at the end, and the lines that each item then has.
    pub fn appended<'i>(
        &self,
        items: impl IntoIterator<Item = (&'i Path, &'i str)>,
    ) -> (BTreeMap<PathBuf, String>, Vec<RangeInclusive<u32>>) {
        let (mut texts, mut lines) = (BTreeMap::new(), Vec::new());
        for (path, item) in items {
            let own = || self.text(path).unwrap_or_default();
            lines.push(append(texts.entry(path.to_owned()).or_insert_with(own), item));
        }
        (texts, lines)
    }

    /// The name of the package that has this manifest.
    pub(crate) fn package_name(&self, manifest: &Path) -> Option<String> {
        let manifest: toml::Table = self.text(manifest)?.parse().ok()?;
        Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
    }

    /// Whether a build of it is one of `other` too.
    pub fn is_same_as(&self, other: &Snapshot) -> bool {
        self.included.is_empty()
            && other.included.is_empty()
            && self.differing_paths(other).next().is_none()
    }

    /// The files that only one version has, or that differ.
    pub fn differing_paths<'s>(&'s self, other: &'s Snapshot) -> impl Iterator<Item = &'s PathBuf> {
        let paths: BTreeSet<_> = self.files.keys().chain(other.files.keys()).collect();
        paths.into_iter().filter(move |path| {
            let [own, others] = [self, other].map(|version| version.files.get(*path));
            own != others && own.map(contents) != others.map(contents)
        })
    }

    /// A hash of its sources and manifests. Other files may come and go, as a report does.
    pub fn stamp(&self) -> u64 {
        let is_other = |path: &Path| {
            path.extension().is_none_or(|ending| ending != "rs") && !path.ends_with("Cargo.toml")
        };
        cache::hash(&Vec::from_iter(self.fingerprints(is_other)))
    }

    /// A hash of each of its own files, but for those that `is_left_out`.
    pub(crate) fn fingerprints(
        &self,
        is_left_out: impl Fn(&Path) -> bool,
    ) -> impl Iterator<Item = (&PathBuf, u64)> {
        let own = self
            .files
            .iter()
            .filter(move |(path, _)| !self.ignored.contains(*path) && !is_left_out(path));
        own.map(|(path, on_disk)| (path, cache::hash(&contents(on_disk))))
    }
}

/// All that git tracks of a file: where it leads if it is a link, its bytes, and whether it may be run.
fn contents(on_disk: &PathBuf) -> (Option<PathBuf>, Option<Vec<u8>>, bool) {
    match fs::read_link(on_disk) {
        Ok(target) => (Some(target), None, false),
        Err(_) => (None, fs::read(on_disk).ok(), system::is_executable(on_disk)),
    }
}

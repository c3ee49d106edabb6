//! The files of one version, and where each can be read.

use super::git::{Repository, Revision};
use crate::cache;
use crate::error::{Doing, Result};
use crate::support::files::{self, is_source, relative};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// An ignored file or folder that is larger than this is taken for a build's output.
const MAX_IGNORED_BYTES: u64 = 64 << 20;
const MAX_IGNORED_FILES: usize = 2000;
/// So many times as much is copied to see whether a test needs it.
const LARGE: usize = 16;

/// The files of one version.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What the user calls it.
    pub label: String,
    /// From the path in the repository to the file or link on disk.
    pub(crate) files: BTreeMap<PathBuf, PathBuf>,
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
                    fs::write(&stamp, wanted).doing("write", &stamp)?;
                }
            }
            let mut resized = Vec::new();
            for entry in WalkDir::new(checkout) {
                let entry = entry.doing("read", checkout)?;
                let path = relative(entry.path(), checkout);
                let size = |file: &Path| {
                    file.symlink_metadata()
                        .ok()
                        .filter(fs::Metadata::is_file)
                        .map(|found| found.len())
                };
                if size(entry.path())
                    .zip(size(&repository.root.join(&path)))
                    .is_some_and(|(stored, working)| stored != working)
                {
                    resized.push(path.clone());
                }
                if !entry.file_type().is_dir() {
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
            self.files.insert(
                path.join(relative(file.path(), on_disk)).components().collect(),
                file.into_path(),
            );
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

    /// The files that only one version has, or that differ.
    pub fn differing_paths<'s>(&'s self, other: &'s Snapshot) -> impl Iterator<Item = &'s PathBuf> {
        let contents = |on_disk: &PathBuf| (fs::read_link(on_disk).ok(), fs::read(on_disk).ok());
        let paths: BTreeSet<_> = self.files.keys().chain(other.files.keys()).collect();
        paths.into_iter().filter(move |path| {
            let [own, others] = [self, other].map(|version| version.files.get(*path));
            own != others && own.map(contents) != others.map(contents)
        })
    }

    /// Whether a file that is no source differs from that of `other`, and a source has its name.
    pub fn names_changed_data(&self, other: &Snapshot) -> bool {
        let data = self.differing_paths(other).filter(|path| !is_source(path));
        let names: Vec<_> = data.filter_map(|path| path.file_name()?.to_str()).collect();
        let mut texts =
            self.files.keys().filter(|path| is_source(path)).filter_map(|path| self.text(path));
        !names.is_empty() && texts.any(|text| names.iter().any(|name| text.contains(name)))
    }

    /// Whether a source file has this word.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        let is_border = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let mut texts =
            self.files.keys().filter(|path| is_source(path)).filter_map(|path| self.text(path));
        texts.any(|text| text.contains(word) && text.split(is_border).any(|other| other == word))
    }

    /// A hash of every file's path and contents.
    pub(crate) fn digest(&self) -> Result<u64> {
        self.files.iter().try_fold(0, |digest, (path, on_disk)| {
            Ok(match fs::read_link(on_disk) {
                Ok(target) => cache::hash(&(digest, path, target)),
                Err(_) => cache::hash(&(digest, path, fs::read(on_disk).doing("read", on_disk)?)),
            })
        })
    }

    /// Whether a manifest has a `path` that leaves the repository, or a link does.
    pub(crate) fn reaches_outside(&self) -> bool {
        fn paths<'v>(value: &'v toml::Value, found: &mut Vec<&'v str>) {
            for (key, value) in value.as_table().into_iter().flatten() {
                found.extend(value.as_str().filter(|_| key == "path"));
                paths(value, found);
            }
        }
        self.files.iter().any(|(path, on_disk)| match fs::read_link(on_disk) {
            Ok(target) => target.is_relative() && escapes(&path.with_file_name(target)),
            Err(_) if path.ends_with("Cargo.toml") || path.ends_with(".cargo/config.toml") => {
                let Some(manifest) = self.text(path).and_then(|text| toml::from_str(&text).ok())
                else {
                    return false;
                };
                let mut found = Vec::new();
                paths(&manifest, &mut found);
                let beside =
                    if path.ends_with("Cargo.toml") { path } else { path.parent().unwrap_or(path) };
                found.iter().any(|dependency| escapes(&beside.with_file_name(dependency)))
            }
            Err(_) => false,
        })
    }
}

fn escapes(path: &Path) -> bool {
    use std::path::Component;
    let depth = path.components().try_fold(0usize, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_none()
}

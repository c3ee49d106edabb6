//! The copy of a version that is instrumented and built. Only what changed is written again, so
//! that cargo's own caching works.

use super::snapshot::Snapshot;
use crate::error::{Doing, Result};
use crate::support::files::Resolve;
use crate::support::files::{self, is_source, link, relative};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// What cargo and rustup look for in the folders above a workspace.
const INHERITED: [&str; 3] = [".cargo", "rust-toolchain", "rust-toolchain.toml"];

/// Those of a workspace around the repository. They are copied, since cargo may write to them.
const COPIED: [&str; 2] = ["Cargo.toml", "Cargo.lock"];

/// A larger tree is not copied for one run of a test.
const MAX_COPIED_FILES: usize = 2000;
const MAX_COPIED_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(crate) struct Scratch {
    /// Stands for the root of the file system, so that a path with `..` finds its way.
    mirror: PathBuf,
    /// Stands for the repository.
    pub tree: PathBuf,
    pub target: PathBuf,
    repository: PathBuf,
}

impl Scratch {
    pub fn new(folder: &Path, repository: &Path) -> Scratch {
        let mirror = folder.join("tree");
        Scratch {
            tree: mirrored(&mirror, repository),
            mirror,
            target: folder.join("target"),
            repository: repository.to_owned(),
        }
    }

    /// Makes the tree hold the snapshot's files and no others. Sources that are there already are
    /// left for [`Self::write_sources`].
    pub fn lay(&self, snapshot: &Snapshot) -> Result<()> {
        fs::create_dir_all(&self.tree).doing("create", &self.tree)?;
        let is_enclosed =
            self.repository.ancestors().skip(1).any(|folder| folder.join(COPIED[0]).is_file());
        self.link_surroundings(is_enclosed || snapshot.reaches_outside())?;
        let folders: BTreeSet<_> =
            snapshot.files.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut entries = WalkDir::new(&self.tree).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.doing("read", &self.tree)?;
            let (path, is_folder) =
                (relative(entry.path(), &self.tree), entry.file_type().is_dir());
            let is_target = entry.path_is_symlink()
                && fs::read_link(entry.path()).is_ok_and(|found| found == self.target);
            if is_folder && path == Path::new(".git") {
                entries.skip_current_dir();
            } else if !(if is_folder {
                folders.contains(path.as_path())
            } else {
                snapshot.files.contains_key(&path)
                    || (is_target && !folders.contains(path.as_path()))
            }) {
                files::remove(entry.path())?;
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        for folder in folders {
            fs::create_dir_all(self.tree.join(folder)).doing("create", self.tree.join(folder))?;
        }
        for (path, on_disk) in &snapshot.files {
            let copy = self.tree.join(path);
            match fs::read_link(on_disk) {
                // A link must not lead from the copy back into the user's tree.
                Ok(target) => link(
                    &target
                        .strip_prefix(&self.repository)
                        .map_or(target.clone(), |inside| self.tree.join(inside)),
                    &copy,
                )?,
                Err(_) if is_source(path) && copy.is_file() && !copy.is_symlink() => {}
                Err(_) => {
                    self.write(path, &fs::read(on_disk).doing("read", on_disk)?)?;
                    fs::metadata(on_disk)
                        .and_then(|original| fs::set_permissions(&copy, original.permissions()))
                        .doing("write", &copy)?;
                }
            }
        }
        Ok(())
    }

    /// Copies the tree to `place`, unless it is too large. Returns whether it did.
    pub fn copy_tree(&self, place: &Path) -> Result<bool> {
        // Tests that are running may remove their own files meanwhile.
        let entries = WalkDir::new(&self.tree).into_iter().flatten();
        let entries = Vec::from_iter(entries.take(MAX_COPIED_FILES + 1));
        let bytes: u64 =
            entries.iter().flat_map(|entry| entry.metadata()).map(|file| file.len()).sum();
        if entries.len() > MAX_COPIED_FILES || bytes > MAX_COPIED_BYTES {
            return Ok(false);
        }
        for entry in entries {
            let (path, copy) = (entry.path(), place.join(relative(entry.path(), &self.tree)));
            match fs::read_link(path) {
                Ok(target) => link(&target, &copy)?,
                Err(_) if entry.file_type().is_dir() => {
                    fs::create_dir_all(&copy).doing("create", &copy)?
                }
                Err(_) if path.is_file() && fs::copy(path, &copy).is_err() => return Ok(false),
                Err(_) => {}
            }
        }
        Ok(true)
    }

    /// The file that names the recorder which its builds are linked to.
    pub fn stamp(&self) -> PathBuf {
        self.target.with_extension("recorder")
    }

    /// Under cargo, `target` stands in the workspace's root, and tests use it.
    pub fn link_target(&self, workspace: &Path) -> Result<()> {
        let place = workspace.join("target");
        fs::create_dir_all(&self.target).doing("create", &self.target)?;
        if workspace.starts_with(&self.tree) && place.symlink_metadata().is_err() {
            link(&self.target, &place)
        } else {
            Ok(())
        }
    }

    /// Writes each source as the snapshot has it, unless it is `replaced`.
    pub fn write_sources<'t>(
        &self,
        snapshot: &Snapshot,
        replaced: impl Fn(&Path) -> Option<&'t str>,
    ) -> Result<()> {
        let mut sources = snapshot
            .files
            .iter()
            .filter(|(path, on_disk)| is_source(path) && !on_disk.is_symlink());
        sources.try_for_each(|(path, on_disk)| match replaced(path) {
            Some(text) => self.write(path, text.as_bytes()),
            None => self.write(path, &fs::read(on_disk).doing("read", on_disk)?),
        })
    }

    fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let copy = self.tree.join(path);
        if copy.is_symlink() || !fs::read(&copy).is_ok_and(|present| present == contents) {
            files::remove(&copy)?;
            fs::write(&copy, contents).doing("write", &copy)?;
        }
        Ok(())
    }

    /// The path in the repository of the file that `path`, in the tree, leads to.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        Some(path.resolved().ok()?.strip_prefix(&self.tree).ok()?.to_owned())
    }

    /// Links to what lies beside the repository and beside each folder above it.
    fn link_surroundings(&self, everything: bool) -> Result<()> {
        let cargo_home = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        for (inner, folder) in self.repository.ancestors().zip(self.repository.ancestors().skip(1))
        {
            let copy = mirrored(&self.mirror, folder);
            // Cargo finds these by itself, and would read them twice.
            let is_found_anyway = |path: &Path| {
                self.mirror.starts_with(folder) && INHERITED.iter().any(|name| path.ends_with(name))
            };
            let is_wanted = |path: &PathBuf| {
                path != inner
                    && !is_found_anyway(path)
                    && Some(path) != cargo_home.as_ref()
                    && path.exists()
            };
            let wanted: BTreeSet<_> = match everything {
                true => fs::read_dir(folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path())
                    .filter(is_wanted)
                    .collect(),
                false => INHERITED.iter().map(|name| folder.join(name)).filter(is_wanted).collect(),
            };
            for entry in fs::read_dir(&copy).doing("read", &copy)?.flatten() {
                let is_copy = COPIED.iter().any(|name| entry.file_name() == *name);
                if is_copy
                    || fs::read_link(entry.path()).is_ok_and(|target| !wanted.contains(&target))
                {
                    files::remove(&entry.path())?;
                }
            }
            for path in &wanted {
                let place = mirrored(&self.mirror, path);
                match COPIED.iter().any(|name| path.ends_with(name)) {
                    true => _ = fs::copy(path, place).doing("copy", path)?,
                    false => link(path, &place)?,
                }
            }
        }
        Ok(())
    }
}

fn mirrored(mirror: &Path, path: &Path) -> PathBuf {
    mirror.join(
        path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>(),
    )
}

//! The copy of a version that is instrumented and built. Only what changed is written again, so
//! that cargo's own caching works.

use super::shadow;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::support::files::Resolve;
use crate::support::files::{self, is_source, link, relative};
use crate::support::system;
use fs_err as fs;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// What cargo and rustup look for in the folders above a workspace.
const INHERITED: [&str; 3] = [".cargo", "rust-toolchain", "rust-toolchain.toml"];

/// Those of a workspace around the repository. They are copied, since cargo may write to them.
const COPIED: [&str; 2] = ["Cargo.toml", "Cargo.lock"];

#[derive(Clone)]
pub(crate) struct Scratch {
    /// Stands for the root of the file system, so that a path with `..` finds its way.
    mirror: PathBuf,
    /// Stands for the repository.
    pub tree: PathBuf,
    pub target: PathBuf,
    pub repository: PathBuf,
    /// Where the instrumented sources lie, if the tree keeps the real ones.
    pub shadow: Option<PathBuf>,
}

impl Scratch {
    pub fn new(folder: &Path, repository: &Path, has_shadow: bool) -> Scratch {
        let mirror = folder.join("tree");
        Scratch {
            tree: mirrored(&mirror, repository),
            mirror,
            target: folder.join("target"),
            repository: repository.to_owned(),
            shadow: has_shadow.then(|| folder.join("shadow")),
        }
    }

    /// Makes the tree hold the snapshot's files and no others. Sources that are there already are
    /// left for [`Self::write_sources`].
    pub fn lay(&self, snapshot: &Snapshot) -> Result<()> {
        fs::create_dir_all(&self.tree)?;
        self.link_surroundings()?;
        let folders: BTreeSet<_> =
            snapshot.files.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut entries = WalkDir::new(&self.tree).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry?;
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
                self.note_change(&path)?;
                files::remove(entry.path())?;
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        for folder in folders {
            fs::create_dir_all(self.tree.join(folder))?;
        }
        for (path, on_disk) in &snapshot.files {
            let copy = self.tree.join(path);
            match fs::read_link(on_disk) {
                Ok(target) => {
                    // A link must not lead from the copy back into the user's tree.
                    let target = self.counterpart(&target).unwrap_or(target);
                    if fs::read_link(&copy).ok().as_ref() != Some(&target) {
                        self.note_change(path)?;
                        link(&target, &copy)?;
                    }
                }
                Err(_) if is_source(path) && copy.is_file() && !copy.is_symlink() => {}
                Err(_) => self.write(path, on_disk, &fs::read(on_disk)?)?,
            }
        }
        Ok(())
    }

    /// What stands in the tree for `path`, if that lies in the user's repository.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.strip_prefix(&self.repository).ok()?;
        Some(PathBuf::from_iter(self.tree.components().chain(inside.components())))
    }

    /// Notes that the file at `path` is about to change, for [`Self::changes`]. The note is on disk, so
    /// that it outlives a command that is interrupted.
    pub fn note_change(&self, path: &Path) -> Result<()> {
        let mut notes =
            fs::OpenOptions::new().append(true).create(true).open(self.change_notes())?;
        Ok(notes.write_all(&[path.as_os_str().as_encoded_bytes(), b"\0"].concat())?)
    }

    /// The paths that have changed since [`Self::forget_changes`].
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        let notes = fs::read(self.change_notes()).unwrap_or_default();
        let paths = notes.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        paths.map(system::path_from_bytes).collect()
    }

    pub fn forget_changes(&self) -> Result<()> {
        files::remove(&self.change_notes())
    }

    fn change_notes(&self) -> PathBuf {
        self.target.with_extension("changes")
    }

    /// The file that names the recorder which its builds are linked to.
    pub fn stamp(&self) -> PathBuf {
        self.target.with_extension("recorder")
    }

    /// Under cargo, `target` stands in the workspace's root, and tests use it.
    pub fn link_target(&self, workspace: &Path) -> Result<()> {
        let place = workspace.join("target");
        fs::create_dir_all(&self.target)?;
        if workspace.starts_with(&self.tree) && place.symlink_metadata().is_err() {
            link(&self.target, &place)
        } else {
            Ok(())
        }
    }

    /// Writes each source as the snapshot has it. The compiler gets `texts` in the place of some.
    pub fn write_sources(&self, snapshot: &Snapshot, texts: &BTreeMap<&Path, &str>) -> Result<()> {
        let sources = snapshot.files.iter();
        for (path, on_disk) in
            sources.filter(|(path, on_disk)| is_source(path) && !on_disk.is_symlink())
        {
            match texts.get(path.as_path()).filter(|_| self.shadow.is_none()) {
                Some(text) => self.write(path, on_disk, text.as_bytes())?,
                None => self.write(path, on_disk, &fs::read(on_disk)?)?,
            }
        }
        self.shadow.iter().try_for_each(|place| shadow::lay(&self.tree, place, texts))
    }

    /// Gives the file at `path` these `contents`, and the permissions of its `original`.
    fn write(&self, path: &Path, original: &Path, contents: &[u8]) -> Result<()> {
        let (copy, permissions) = (self.tree.join(path), fs::metadata(original)?.permissions());
        let is_as_wanted = copy.symlink_metadata().is_ok_and(|file| {
            file.is_file()
                && file.permissions() == permissions
                && fs::read(&copy).is_ok_and(|present| present == contents)
        });
        if !is_as_wanted {
            self.note_change(path)?;
            files::remove(&copy)?;
            fs::write(&copy, contents)?;
            fs::set_permissions(&copy, permissions)?;
        }
        Ok(())
    }

    /// The path in the repository of the file that `path`, in the tree, leads to.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        Some(path.resolved().ok()?.strip_prefix(&self.tree).ok()?.to_owned())
    }

    /// Links to what lies beside the repository and beside each folder above it.
    fn link_surroundings(&self) -> Result<()> {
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
                path != inner && !is_found_anyway(path) && Some(path) != cargo_home.as_ref()
            };
            let wanted = BTreeSet::from_iter(
                files::list(folder).map(|entry| entry.path()).filter(is_wanted),
            );
            for entry in fs::read_dir(&copy)?.flatten() {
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
                    true => _ = fs::copy(path, place)?,
                    // It would mostly be a copy there, and of such files as `pagefile.sys`.
                    false if cfg!(windows) && !path.is_dir() => {}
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

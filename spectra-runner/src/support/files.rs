//! Paths, links and removal.

use super::system;
use crate::error::Result;
use fs_err as fs;
use std::path::{Path, PathBuf};

pub(crate) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs")
}

pub(crate) fn relative(path: &Path, root: &Path) -> PathBuf {
    path.strip_prefix(root).unwrap_or(path).to_owned()
}

/// What `folder` holds, as far as it can be read.
pub(crate) fn list(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Removes a file, link or folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    Ok(match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        // To Windows, a link to a folder is a folder.
        Ok(found) if cfg!(windows) && found.is_symlink() => {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path))
        }
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }?)
}

pub(crate) fn link(target: &Path, place: &Path) -> Result<()> {
    if fs::read_link(place).ok().as_deref() != Some(target) {
        remove(place)?;
        system::symlink(target, place)?;
    }
    Ok(())
}

/// `canonicalize`, without the `\\?\` on Windows that git and cargo do not take.
pub(crate) trait Resolve {
    fn resolved(&self) -> std::io::Result<PathBuf>;
}

impl Resolve for Path {
    fn resolved(&self) -> std::io::Result<PathBuf> {
        Ok(dunce::simplified(&fs::canonicalize(self)?).to_owned())
    }
}

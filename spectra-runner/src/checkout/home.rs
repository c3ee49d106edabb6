//! Where the user is, and what is remembered there between commands. It takes no lock, so it can
//! be read while a comparison runs.

use super::git::Repository;
use crate::cache;
use crate::error::Result;
use crate::progress::Progress;
use crate::support::files::Resolve;
use crate::support::files::relative;
use crate::support::process;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A workspace; or, outside one, the current folder.
pub struct Home {
    /// Its root in the user's working tree.
    pub workspace: PathBuf,
    repository: PathBuf,
}

impl Home {
    /// Finds the workspace as cargo does.
    pub fn find(manifest: Option<&Path>) -> Result<Home> {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args(["locate-project", "--workspace", "--message-format", "plain"]);
        command
            .args(manifest.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]));
        // The working tree's manifest may be broken while two commits are compared.
        let root =
            process::text(&mut command).map(PathBuf::from).ok().or(manifest.map(Path::to_owned));
        let folder = root
            .as_deref()
            .and_then(Path::parent)
            .filter(|folder| folder.is_dir())
            .unwrap_or(Path::new("."));
        let workspace = folder.resolved()?;
        let repository =
            Repository::discover(&workspace).map_or(workspace.clone(), |found| found.root);
        Ok(Home { workspace, repository })
    }

    /// The way from the repository's root to the workspace's, with forward slashes.
    pub fn prefix(&self) -> String {
        let inside = relative(&self.workspace, &self.repository);
        inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// A hash that changes when a commit is made, or a file is saved that git does not ignore and
    /// that is not `except`.
    pub fn stamp(&self, except: Option<&Path>) -> Result<u64> {
        let (repository, except) = (
            Repository::discover(&self.workspace)?,
            except.and_then(|path| std::path::absolute(path).ok()),
        );
        let paths = repository.working_paths()?.into_iter().map(|path| repository.root.join(path));
        let files = paths.filter(|path| {
            Some(path) != except.as_ref() && !path.starts_with(self.workspace.join("target"))
        });
        let stamp = |path: PathBuf| {
            (path.symlink_metadata().ok().map(|found| (found.len(), found.modified().ok())), path)
        };
        Ok(cache::hash(&(
            repository.ask(&["rev-parse", "HEAD"])?,
            Vec::from_iter(files.map(stamp)),
        )))
    }

    /// The folders in which that can happen: git's own, and each that leads to a file of the user's.
    pub fn folders(&self) -> Result<BTreeSet<PathBuf>> {
        let repository = Repository::discover(&self.workspace)?;
        let paths = repository.working_paths()?;
        let folders = paths.iter().flat_map(|path| path.ancestors().skip(1));
        Ok(folders
            .map(|folder| repository.root.join(folder))
            .chain([repository.git_folder()?])
            .collect())
    }

    /// The folder for what is remembered. `clean` and pruning remove it with the rest.
    pub fn memory(&self) -> Result<PathBuf> {
        cache::unlocked(&self.repository, &format!("memory/{:016x}", cache::hash(&self.workspace)))
    }
}

/// Removes what is stored for the repository around `folder`, and returns how many bytes that was.
pub fn clean(folder: &Path, progress: &dyn Progress) -> Result<u64> {
    cache::clean(&Repository::discover(folder)?.root, progress)
}

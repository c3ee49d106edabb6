//! Copies a dependency's sources into a version.

use super::included::{INCLUDED, Included};
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::support::files::relative;
use cargo_metadata::Package;
use std::path::Path;
use walkdir::WalkDir;

impl Snapshot {
    /// Has the library of `package` recorded. Two versions of it are compared if they have one `name`.
    /// `workspace` is the workspace's root in the repository.
    pub(crate) fn include(
        &mut self,
        package: &Package,
        name: &str,
        workspace: &Path,
    ) -> Result<()> {
        let own = package.manifest_path.as_std_path().parent().unwrap_or(Path::new(""));
        // A package from git may read any file of its repository.
        let is_from_git =
            package.source.as_ref().is_some_and(|source| source.repr.starts_with("git+"));
        let whole = own
            .ancestors()
            .find(|folder| is_from_git && folder.join(".cargo-ok").exists())
            .unwrap_or(own);
        let place = format!("{INCLUDED}/{name}");
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git" && !entry.path().join("CACHEDIR.TAG").exists()
        };
        for entry in WalkDir::new(whole).follow_links(true).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let file = dunce::canonicalize(entry.path())?;
                self.files.insert(workspace.join(&place).join(relative(entry.path(), whole)), file);
            }
        }
        let folder = relative(own, whole)
            .iter()
            .fold(place, |folder, step| format!("{folder}/{}", step.display()));
        self.included.push(Included {
            package: package.clone(),
            path: workspace.join(&folder),
            folder,
        });
        Ok(())
    }

    /// The same, for a package whose files it has itself, in the folder `inside`.
    pub(crate) fn include_own(
        &mut self,
        package: &Package,
        name: &str,
        inside: &Path,
        workspace: &Path,
    ) {
        let folder = format!("{INCLUDED}/{name}");
        self.take_folder_from(&self.clone(), inside, &workspace.join(&folder));
        self.included.push(Included {
            package: package.clone(),
            path: workspace.join(&folder),
            folder,
        });
    }

    /// Makes its folder `place` hold what `other` has in `folder`.
    pub(crate) fn take_folder_from(&mut self, other: &Snapshot, folder: &Path, place: &Path) {
        self.files.retain(|path, _| !path.starts_with(place));
        self.files.extend(other.files.iter().filter_map(|(path, on_disk)| {
            Some((place.join(path.strip_prefix(folder).ok()?), on_disk.clone()))
        }));
    }
}

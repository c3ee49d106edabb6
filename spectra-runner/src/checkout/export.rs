//! Has git write a commit's files elsewhere, as a checkout in this repository would have them.

use super::git::{Repository, git};
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::support::{files, process, system};
use fs_err as fs;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const SUBMODULE: &str = "160000";
/// So many paths fit on any system's command line.
const PATHS_AT_ONCE: usize = 100;

/// The entries of a listing whose lines are fields, a tab and a path.
fn entries(listing: &[u8]) -> impl Iterator<Item = (Vec<String>, PathBuf)> {
    listing.split(|&byte| byte == 0).filter_map(|entry| {
        let (fields, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t')?);
        let fields = String::from_utf8_lossy(fields).split(' ').map(str::to_owned).collect();
        Some((fields, system::path_from_bytes(&path[1..])))
    })
}

/// `store` is the repository's git folder, and `working` the place of its working tree.
fn export(store: &Path, working: &Path, commit: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir()?;
    let ask = |arguments: &[&str]| {
        // A split index would write its shared part into the repository.
        let settings = [
            "index.sparse=false",
            "core.splitIndex=false",
            "core.fsmonitor=false",
            "submodule.recurse=false",
        ];
        let mut command = git(folder);
        command
            .env("GIT_DIR", store)
            .env("GIT_WORK_TREE", folder)
            .env("GIT_INDEX_FILE", scratch.path().join("index"));
        process::stdout(
            command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(arguments),
        )
    };
    // This keeps to a sparse checkout's patterns, and fetches a partial clone's files at once.
    ask(&["read-tree", "--reset", "-u", commit])?;
    let listing = ask(&["ls-files", "--stage", "-z"])?;
    for (fields, path) in entries(&listing).filter(|entry| entry.0[0] == SUBMODULE) {
        let own = working.join(&path);
        let own_store = if own.join(".git").exists() {
            Repository { root: own.clone() }.git_folder()?
        } else if fs::read_dir(&own).is_ok_and(|mut all| all.next().is_none()) {
            // One that is not checked out is empty in the working tree too.
            continue;
        } else {
            // Git keeps the commits of a submodule that was removed, under its name.
            let paths = ask(&["config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$"])
                .unwrap_or_default();
            let ending = format!(".path\n{}", path.display());
            let paths = String::from_utf8_lossy(&paths);
            let name = paths
                .split('\0')
                .find_map(|entry| entry.strip_prefix("submodule.")?.strip_suffix(&ending));
            store.join("modules").join(name.map_or(&*path, Path::new))
        };
        if own_store.is_dir() && folder.join(&path).is_dir() {
            export(&own_store, &own, &fields[1], &folder.join(&path)).map_err(
                |error| match error {
                    Error::Command { .. } => Error::Submodule(path.display().to_string()),
                    other => other,
                },
            )?;
        }
    }
    Ok(())
}

impl Repository {
    pub fn git_folder(&self) -> Result<PathBuf> {
        let printed = process::stdout(git(&self.root).args(["rev-parse", "--absolute-git-dir"]))?;
        Ok(system::path_from_bytes(printed.trim_ascii_end()))
    }

    /// Writes a commit's files, and its submodules', to `folder`.
    pub fn export(&self, commit: &str, folder: &Path) -> Result<()> {
        export(&self.git_folder()?, &self.root, commit, folder)
    }

    /// Of `paths`, those whose working file git takes for the very one in `commit`. A filter such
    /// as `core.autocrlf` may still give a fresh checkout other bytes.
    pub fn unchanged_since(&self, commit: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut unchanged = Vec::new();
        for paths in paths.chunks(PATHS_AT_ONCE) {
            let listing = process::stdout(
                git(&self.root)
                    .args(["--literal-pathspecs", "ls-tree", "-z", "-r", commit, "--"])
                    .args(paths),
            )?;
            let stored: BTreeMap<_, _> =
                entries(&listing).map(|(mut fields, path)| (path, fields.pop())).collect();
            let hashes = process::text(git(&self.root).args(["hash-object", "--"]).args(paths))?;
            let same = paths
                .iter()
                .zip(hashes.lines())
                .filter(|(path, hash)| stored.get(*path).and_then(Option::as_deref) == Some(hash));
            unchanged.extend(same.map(|found| found.0.clone()));
        }
        Ok(unchanged)
    }

    /// Gives the scratch tree a `.git` of its own, for build scripts and tests that ask git. It reads this
    /// repository's objects, and has its `HEAD` in every version, so a commit's hash is no change.
    pub fn share_history(&self, scratch: &Scratch) -> Result<()> {
        let tree = &scratch.tree;
        let (own, head) =
            (tree.join(".git"), self.ask(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"])?);
        let stamp = own.join("shared-head");
        let Some(head) = head.filter(|head| fs::read_to_string(&stamp).ok().as_ref() != Some(head))
        else {
            return Ok(());
        };
        scratch.note_change(Path::new(".git"))?;
        files::remove(&own)?;
        let holder = tempfile::tempdir_in(tree)?;
        let flags = [
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
            "--origin=origin",
            "--",
        ];
        // Where git refuses, a build that needs the history says so itself.
        if process::output(git(tree).args(flags).args([&self.root, holder.path()]))?
            .status
            .success()
        {
            // With no remote, nothing can be pushed to the user's repository.
            process::stdout(git(holder.path()).args([
                "config",
                "--remove-section",
                "remote.origin",
            ]))?;
            process::output(git(holder.path()).args(["read-tree", "HEAD"]))?;
            fs::rename(holder.path().join(".git"), &own)
                .and_then(|()| fs::create_dir_all(own.join("info")))
                .and_then(|()| fs::write(own.join("info/exclude"), "target\n"))
                .and_then(|()| fs::write(&stamp, head))?;
        }
        Ok(())
    }
}

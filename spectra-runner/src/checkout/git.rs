//! Reads a repository. Nothing here writes to it, nor to its index.

use crate::error::{Error, Result};
use crate::support::files::Resolve;
use crate::support::{process, system};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A version of the workspace.
#[derive(Clone, Debug, PartialEq)]
pub enum Revision {
    /// The files as they are now, committed or not.
    WorkingTree,
    /// A commit.
    Commit {
        /// What the user called it.
        name: String,
        /// Its full hash.
        hash: String,
    },
}

impl std::fmt::Display for Revision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Revision::WorkingTree => formatter.write_str("the working tree"),
            Revision::Commit { name, hash } if hash.starts_with(name) => {
                formatter.write_str(&hash[..8])
            }
            Revision::Commit { name, hash } => write!(formatter, "{name} ({})", &hash[..8]),
        }
    }
}

/// A commit in a history.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Its full hash.
    pub hash: String,
    /// Those of its parents.
    pub parents: Vec<String>,
    /// The first line of its message.
    pub subject: String,
}

impl Commit {
    /// It, as a version to build.
    pub fn revision(&self) -> Revision {
        Revision::Commit { name: self.hash.clone(), hash: self.hash.clone() }
    }
}

pub(crate) struct Repository {
    pub root: PathBuf,
}

impl Repository {
    pub fn discover(folder: &Path) -> Result<Repository> {
        let output = process::output(git(folder).args(["rev-parse", "--show-toplevel"]))?;
        if String::from_utf8_lossy(&output.stderr).contains("safe.directory")
            && !output.status.success()
        {
            let root = folder.ancestors().find(|folder| folder.join(".git").exists());
            return Err(Error::ForeignRepository(root.unwrap_or(folder).to_owned()));
        }
        if !output.status.success() {
            let reason = String::from_utf8_lossy(&output.stderr)
                .lines()
                .next()
                .unwrap_or_default()
                .replace("fatal: ", "git says: ");
            return Err(Error::NoRepository { folder: folder.to_owned(), reason });
        }
        let root =
            system::path_from_bytes(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout));
        Ok(Repository { root: root.resolved()? })
    }

    /// `name` is anything git takes for a commit, or `A...B` for their merge base.
    pub fn resolve(&self, name: &str) -> Result<Revision> {
        let hash = match name.split_once("...") {
            None => self.commit(name)?,
            Some((left, right)) => {
                let [left, right] = [left, right]
                    .map(|side| self.commit(if side.is_empty() { "HEAD" } else { side }));
                self.ask(&["merge-base", &left?, &right?])?
                    .ok_or_else(|| self.unreachable(name, Error::NoMergeBase))?
            }
        };
        Ok(Revision::Commit { name: name.to_owned(), hash })
    }

    pub fn commits_between(&self, good: &Revision, bad: &Revision) -> Result<Vec<Commit>> {
        let [from, to] = [good, bad].map(|revision| match revision {
            Revision::Commit { hash, .. } => hash.as_str(),
            Revision::WorkingTree => "HEAD",
        });
        let format = [
            "rev-list",
            "--ancestry-path",
            "--topo-order",
            "--no-commit-header",
            "--format=%H:%P:%s",
        ];
        let listing =
            process::text(git(&self.root).args(format).args([&format!("{from}..{to}"), "--"]))?;
        let commit = |line: &str| {
            let mut fields = line.splitn(3, ':').map(str::to_owned);
            let (hash, parents) =
                (fields.next()?, fields.next()?.split(' ').map(str::to_owned).collect());
            Some(Commit { hash, parents, subject: fields.next()? })
        };
        let commits: Vec<_> = listing.lines().filter_map(commit).collect();
        match commits.is_empty() {
            true => Err(Error::NoHistory(good.to_string(), bad.to_string())),
            false => Ok(commits),
        }
    }

    fn commit(&self, name: &str) -> Result<String> {
        match self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])? {
            Some(hash) if !hash.starts_with('^') => Ok(hash),
            _ if self.ask(&["rev-parse", "--verify", "--quiet", "HEAD"])?.is_none() => {
                Err(Error::NoCommits)
            }
            _ => Err(self.unreachable(name, Error::UnknownRevision)),
        }
    }

    fn unreachable(&self, name: &str, otherwise: fn(String) -> Error) -> Error {
        match self.ask(&["rev-parse", "--is-shallow-repository"]) {
            Ok(Some(answer)) if answer == "true" => Error::Shallow(name.to_owned()),
            _ => otherwise(name.to_owned()),
        }
    }

    /// What git prints, if it succeeds.
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = process::output(git(&self.root).args(arguments))?;
        Ok(output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    /// The tracked and untracked paths. A submodule or a repository inside this one is one path.
    pub fn working_paths(&self) -> Result<Vec<PathBuf>> {
        self.list(&["--cached", "--others"])
    }

    /// The ignored paths. A wholly ignored folder is one path.
    pub fn ignored_paths(&self) -> Result<Vec<PathBuf>> {
        self.list(&["--others", "--ignored", "--directory"])
    }

    fn list(&self, which: &[&str]) -> Result<Vec<PathBuf>> {
        let listing = process::stdout(
            git(&self.root).args(["ls-files", "-z", "--exclude-standard"]).args(which),
        )?;
        Ok(listing
            .split(|&byte| byte == 0)
            .filter(|path| !path.is_empty())
            .map(system::path_from_bytes)
            .collect())
    }
}

/// A hook sets these, and they would point every command at the user's own repository and index.
pub(crate) const LOCATING_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    LOCATING_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command
}

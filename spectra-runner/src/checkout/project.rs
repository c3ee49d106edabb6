//! The user's workspace, and the versions of it that can be built.

use super::git::{Commit, Repository, Revision};
use super::scratch::Scratch;
use super::snapshot::Snapshot;
use crate::cache::{Store, hash, hash_file};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::support::files::Resolve;
use crate::support::files::{self, relative};
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

/// A workspace in a git repository.
pub struct Project<'a> {
    pub(crate) repository: Repository,
    /// The manifest that cargo is given, and the folder that it runs in, within the repository.
    pub(crate) manifest: PathBuf,
    pub(crate) folder: PathBuf,
    pub(crate) store: Store,
    /// The folder for what only this very program can reuse.
    pub(crate) notes: PathBuf,
    /// Hears what is going on.
    pub progress: &'a dyn Progress,
}

/// One of the places where a version is built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    /// For the base version.
    Base,
    /// For the new version.
    New,
    /// For the base version, with only the edit recorded.
    LightBase,
    /// The same for the new version, whose build may hold the base's bodies too.
    LightNew,
    /// For a build whose tests run in any order.
    Ordered,
    /// For the base version as plain cargo builds it.
    PlainBase,
    /// For the new version as plain cargo builds it.
    PlainNew,
    /// For a second build of the base version, which shows what differs between any two builds.
    SecondBase,
    /// The same for the new version.
    SecondNew,
}

impl Slot {
    /// The names are equally long, and so are the paths that tests see.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Slot::Base => "old",
            Slot::New => "new",
            Slot::LightBase => "oll",
            Slot::LightNew => "nel",
            Slot::Ordered => "ord",
            Slot::PlainBase => "olp",
            Slot::PlainNew => "nep",
            Slot::SecondBase => "ol2",
            Slot::SecondNew => "ne2",
        }
    }
}

impl<'a> Project<'a> {
    /// Finds the workspace as cargo does, and waits until no other run is using its store.
    pub fn open(manifest: Option<&Path>, progress: &'a dyn Progress) -> Result<Project<'a>> {
        let here = env::current_dir().and_then(|folder| folder.resolved())?;
        let manifest = match manifest {
            Some(path) => path.resolved()?,
            None => here
                .ancestors()
                .map(|folder| folder.join("Cargo.toml"))
                .find(|path| path.is_file())
                .ok_or_else(|| Error::NoManifest(here.clone()))?,
        };
        let package = manifest.parent().unwrap_or(&manifest);
        let repository = Repository::discover(package)?;
        let program = env::current_exe().and_then(|path| hash_file(&path))?;
        let store = Store::open(&repository.root, progress)?;
        let notes = format!("notes/{program:016x}");
        if !store.folder.join(&notes).is_dir() {
            files::remove(&store.folder.join("notes"))?;
        }
        Ok(Project {
            folder: relative(
                if here.starts_with(&repository.root) { &here } else { package },
                &repository.root,
            ),
            manifest: relative(&manifest, &repository.root),
            notes: store.subfolder(&notes)?,
            store,
            repository,
            progress,
        })
    }

    /// The commit that git knows by `name`. `A...B` and `A...` are a merge base.
    pub fn revision(&self, name: &str) -> Result<Revision> {
        self.repository.resolve(name)
    }

    /// The commits that descend from `good` and lead to `bad`, each before its parents.
    pub fn commits_between(&self, good: &Revision, bad: &Revision) -> Result<Vec<Commit>> {
        self.repository.commits_between(good, bad)
    }

    /// `snapshot`, with `texts` in place of its own files or beside them.
    pub fn with_texts(
        &self,
        snapshot: &Snapshot,
        texts: &BTreeMap<PathBuf, String>,
    ) -> Result<Snapshot> {
        let (mut mixed, folder) = (snapshot.clone(), self.store.subfolder("runs/texts")?);
        for (path, text) in texts {
            let file = folder.join(format!("{:016x}", hash(text)));
            fs_err::write(&file, text)?;
            mixed.files.insert(path.clone(), file);
        }
        Ok(mixed)
    }

    /// Has the next build in `slot` run the workspace's build scripts and macros again.
    pub fn outdate(&self, slot: Slot) -> Result<()> {
        self.scratch(slot)?.note_change(Path::new("."))
    }

    pub(crate) fn scratch(&self, slot: Slot) -> Result<Scratch> {
        Ok(Scratch::new(
            &self.store.subfolder(slot.name())?,
            &self.repository.root,
            slot == Slot::LightNew,
        ))
    }

    /// The path in the repository of a version's lock file.
    pub(crate) fn lock_file(&self, snapshot: &Snapshot) -> Option<PathBuf> {
        self.manifest
            .ancestors()
            .skip(1)
            .map(|folder| folder.join("Cargo.lock"))
            .find(|path| snapshot.has(path))
    }

    /// Where the user's own cargo most likely builds. It is only ever read.
    pub(crate) fn users_target(&self, snapshot: &Snapshot) -> Option<PathBuf> {
        let beside_lock =
            || Some(self.repository.root.join(self.lock_file(snapshot)?).with_file_name("target"));
        env::var_os("CARGO_TARGET_DIR").map(PathBuf::from).or_else(beside_lock)
    }

    /// The files of `revision`, for building in `slot`.
    pub fn snapshot(&self, revision: &Revision, slot: Slot) -> Result<Snapshot> {
        let checkout = self.store.subfolder(slot.name())?.join("checkout");
        let snapshot = Snapshot::take(&self.repository, revision, &checkout, &self.store.folder)?;
        match snapshot.files.contains_key(&self.manifest) {
            true => Ok(snapshot),
            false => Err(Error::MissingManifest {
                label: snapshot.label,
                manifest: self.manifest.clone(),
            }),
        }
    }
}

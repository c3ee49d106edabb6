//! Where a recording is kept, and whether a later comparison may reuse it.

use super::options::Options;
use super::toolchain::Toolchain;
use super::version::Build;
use crate::cache::hash;
use crate::checkout::{Project, Snapshot};
use crate::error::{Doing, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, fs};

/// The starts of the variables that cargo, the compilers, the loader and the C library read.
const READ_BY_TOOLS: [&str; 9] =
    ["CARGO", "RUST", "SPECTRA", "LD_", "DYLD_", "MALLOC_", "LANG", "LC_", "TZ"];
/// A shell or cargo sets these anew for each command.
const VOLATILE: [&str; 5] = ["_", "PWD", "OLDPWD", "SHLVL", "CARGO_MAKEFLAGS"];

/// The hash of each variable's value.
fn environment() -> BTreeMap<String, u64> {
    let all =
        env::vars_os().map(|(name, value)| (name.to_string_lossy().into_owned(), hash(&value)));
    all.filter(|variable| !VOLATILE.contains(&&*variable.0)).collect()
}

/// The place of a version's recording.
pub struct Shelf {
    /// Its name covers the version, the options and the tools.
    pub path: PathBuf,
}

impl Shelf {
    fn environment_path(&self) -> PathBuf {
        self.path.with_extension("env")
    }

    /// Notes that the recording was made in this environment.
    pub fn note_environment(&self) -> Result<()> {
        let path = self.environment_path();
        fs::write(&path, serde_json::to_vec(&environment()).doing("write", &path)?)
            .doing("write", &path)
    }

    /// Whether no variable has changed since then that the sources of `version`, the programs of its
    /// `build`, or a dependency's build may read. One that reads a variable has its name.
    pub fn fits_environment(&self, version: &Snapshot, build: &Build) -> bool {
        let read = fs::read(self.environment_path()).ok();
        let Some(then) =
            read.and_then(|bytes| serde_json::from_slice::<BTreeMap<String, u64>>(&bytes).ok())
        else {
            return false;
        };
        let now = environment();
        let changed = BTreeSet::from_iter(
            then.keys().chain(now.keys()).filter(|name| then.get(*name) != now.get(*name)),
        );
        let names_one = |path: &PathBuf| {
            fs::read(path).is_ok_and(|bytes| {
                changed.iter().any(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
            })
        };
        changed.is_empty()
            || !(changed.iter().any(|name| version.mentions(name))
                || build.readers.iter().any(names_one))
    }

    /// A hash that stands for comparing the recorded version with `new`, in this very environment.
    pub fn comparison_with(
        &self,
        new: &Snapshot,
        settings: &impl std::hash::Hash,
    ) -> Result<Option<u64>> {
        let key = hash(&(&self.path, new.digest()?, environment(), settings));
        Ok((!new.reaches_outside()).then_some(key))
    }
}

impl Project<'_> {
    /// Where a recording of `snapshot` is kept.
    ///
    /// There is no such place if the version depends on files that are not its own, such as inputs.
    pub fn shelf(
        &self,
        snapshot: &Snapshot,
        options: &Options,
        settings: &impl std::hash::Hash,
    ) -> Result<Option<Shelf>> {
        if snapshot.reaches_outside()
            || self.lock_file(snapshot).is_none()
            || options.binary.is_some()
        {
            return Ok(None);
        }
        let folder = self.repository.root.join(&self.folder);
        let Toolchain { version, platform, rustflags, runner, .. } =
            Toolchain::find(&folder, &folder, options)?;
        let mut variables = environment();
        variables.retain(|name, _| READ_BY_TOOLS.iter().any(|start| name.starts_with(start)));
        let tools = (self.program, version, platform, rustflags, runner, variables);
        let key =
            hash(&(snapshot.digest()?, &self.manifest, format!("{options:?}"), tools, settings));
        Ok(Some(Shelf {
            path: self.store.subfolder("recordings")?.join(format!("{key:016x}.spectra")),
        }))
    }
}

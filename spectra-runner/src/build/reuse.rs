//! Where a recording is kept, and whether a later comparison may reuse it.

use super::options::Options;
use super::toolchain::Toolchain;
use super::version::Build;
use crate::cache::hash;
use crate::checkout::{Project, Snapshot};
use crate::error::{Doing, Result};
use crate::support::parallel::alongside;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::PoisonError;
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

/// Stands for the sums of hashes on which a recorded version has agreed with another. Where a later
/// version gives the same, the recorded one need not run.
#[derive(Default)]
pub struct AgreedSums {
    known: BTreeSet<u64>,
    path: Option<PathBuf>,
}

impl AgreedSums {
    /// Whether an earlier command added `sums`.
    pub fn contains(&self, sums: &impl std::hash::Hash) -> bool {
        self.known.contains(&hash(sums))
    }

    /// Keeps `sums` for later commands.
    pub fn add(&self, sums: &impl std::hash::Hash) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let file = fs::File::options().append(true).create(true).open(path);
        file.and_then(|mut file| file.write_all(&hash(sums).to_le_bytes())).doing("write", path)
    }
}

impl Shelf {
    /// Those of the recording.
    pub fn agreed_sums(&self) -> AgreedSums {
        let path = self.path.with_extension("sums");
        let bytes = fs::read(&path).unwrap_or_default();
        let known = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        AgreedSums { known, path: Some(path) }
    }

    fn environment_path(&self) -> PathBuf {
        self.path.with_extension("env")
    }

    /// Notes that the recording was just made, in this environment.
    pub fn note_environment(&self) -> Result<()> {
        crate::support::files::remove(&self.path.with_extension("sums"))?;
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
        let key = hash(&(snapshot.digest()?, &self.manifest, self.tools(options)?, settings));
        Ok(Some(Shelf {
            path: self.store.subfolder("recordings")?.join(format!("{key:016x}.spectra")),
        }))
    }

    /// Does `work`, and meanwhile asks the toolchain what [`Self::shelf`] needs to know.
    pub fn while_asking_tools<T>(&self, options: &Options, work: impl FnOnce() -> T) -> T {
        // After an error nothing is kept, so whoever needs the answer meets it again.
        alongside(work, || self.tools(options)).0
    }

    /// A hash of this program, the toolchain, and all that they are told.
    fn tools(&self, options: &Options) -> Result<u64> {
        let (mut known, told) =
            (self.tools.lock().unwrap_or_else(PoisonError::into_inner), format!("{options:?}"));
        if let Some(&tools) = known.get(&told) {
            return Ok(tools);
        }
        let folder = self.repository.root.join(&self.folder);
        let Toolchain { version, platform, rustflags, runner, .. } =
            Toolchain::find(&folder, &folder, options)?;
        let mut variables = environment();
        variables.retain(|name, _| READ_BY_TOOLS.iter().any(|start| name.starts_with(start)));
        let tools = hash(&(self.program, &told, version, platform, rustflags, runner, variables));
        Ok(*known.entry(told).or_insert(tools))
    }
}

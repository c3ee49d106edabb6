//! Where a recording is kept, so that a later comparison can reuse it.

use super::options::Options;
use super::toolchain::Toolchain;
use crate::cache::hash;
use crate::checkout::{Project, Snapshot};
use crate::error::Result;
use std::env;
use std::path::PathBuf;

impl Project<'_> {
    /// Where a recording of `snapshot` is kept. The name covers all that can change the recording.
    ///
    /// There is no such place if the version depends on files that are not its own, such as inputs.
    pub fn cached_recording(
        &self,
        snapshot: &Snapshot,
        options: &Options,
        settings: &impl std::hash::Hash,
    ) -> Result<Option<PathBuf>> {
        let is_locked = self
            .manifest
            .ancestors()
            .skip(1)
            .any(|folder| snapshot.files.contains_key(&folder.join("Cargo.lock")));
        if snapshot.reaches_outside() || !is_locked || options.binary.is_some() {
            return Ok(None);
        }
        let folder = self.repository.root.join(&self.folder);
        let toolchain = Toolchain::find(&folder, &folder, options)?;
        let is_volatile = |name: &std::ffi::OsStr| {
            ["_", "PWD", "OLDPWD", "SHLVL", "CARGO_MAKEFLAGS"].iter().any(|known| name == *known)
        };
        let mut environment: Vec<_> =
            env::vars_os().filter(|variable| !is_volatile(&variable.0)).collect();
        environment.sort();
        let tools = (
            self.program,
            toolchain.version,
            toolchain.platform,
            toolchain.rustflags,
            toolchain.runner,
        );
        let key = hash(&(
            snapshot.digest()?,
            &self.manifest,
            format!("{options:?}"),
            tools,
            environment,
            settings,
        ));
        Ok(Some(self.store.subfolder("recordings")?.join(format!("{key:016x}.spectra"))))
    }
}

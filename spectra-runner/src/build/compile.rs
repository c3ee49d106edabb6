//! Builds one version until it compiles. What does not is wrapped more lightly, and is not fatal.

use super::cargo::{Built, Cargo};
use super::degrade::Locator;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::sharing::{Copied, Stock};
use super::toolchain::Flavour;
use crate::cache;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::{Doing, Error, Result};
use crate::support::files;
use std::fs;
use std::path::{Path, PathBuf};

/// Where one version is being built.
pub(super) struct Compilation<'a> {
    pub project: &'a Project<'a>,
    pub cargo: Cargo<'a>,
    pub scratch: &'a Scratch,
    pub snapshot: &'a Snapshot,
    pub workspace: &'a Path,
    /// The workspace has a Rust dylib.
    pub has_dylib: bool,
}

impl Compilation<'_> {
    /// Builds, and lightens what fails, until all compiles. Returns the recorder's folder too.
    pub fn run(
        &self,
        sources: &mut Sources<'_>,
        degraded: &mut Degraded,
    ) -> Result<(Built, PathBuf)> {
        let (progress, label) = (self.project.progress, &self.snapshot.label);
        let mut builds_plainly = false;
        loop {
            let (built, recorder) = self.once(sources, degraded)?;
            if built.succeeded {
                return Ok((built, recorder));
            }
            let locator = Locator { sources, scratch: self.scratch, workspace: self.workspace };
            let lightened = degraded.lighten_units(&built.errors, &locator);
            if lightened > 0 {
                progress.status(
                    "Retrying",
                    &format!("{label}, with {lightened} of its items wrapped more lightly"),
                );
                continue;
            }
            if !std::mem::replace(&mut builds_plainly, true) {
                sources.restore()?;
                let plain = self.cargo.build(&recorder, progress)?;
                if !plain.succeeded {
                    let output = plain.output().replace(
                        &*self.scratch.tree.to_string_lossy(),
                        &self.project.repository.root.to_string_lossy(),
                    );
                    return Err(Error::Build {
                        label: label.clone(),
                        output,
                        left_out: self.snapshot.left_out.clone(),
                    });
                }
            }
            if !degraded.give_up_files(&built.errors, &locator) {
                let reason = built.errors.first().map_or("the build failed", |error| {
                    error.message.lines().next().unwrap_or_default()
                });
                if degraded.fallback.is_some() {
                    return Err(Error::Instrumented {
                        label: label.clone(),
                        output: built.output(),
                    });
                }
                // What was degraded so far may have failed for the same reason.
                *degraded = Degraded {
                    fallback: Some(format!("with specialization, {reason:.120}")),
                    ..Degraded::default()
                };
            }
            progress.status("Retrying", &format!("{label}, with less instrumented"));
        }
    }

    /// One build, which may fail.
    pub fn once(
        &self,
        sources: &mut Sources<'_>,
        degraded: &mut Degraded,
    ) -> Result<(Built, PathBuf)> {
        let recorder = self.recorder(degraded)?;
        let copied = self.prepare_target(&recorder)?;
        sources.instrument(degraded, self.cargo.options)?;
        let built = self.cargo.build(&recorder, self.project.progress)?;
        // After an error, the newest state may be unfinished.
        if built.succeeded {
            built.profile_folders().into_iter().try_for_each(cache::drop_superseded_states)?;
        }
        copied.prune(&built).map(|()| (built, recorder))
    }

    fn recorder(&self, degraded: &mut Degraded) -> Result<PathBuf> {
        let (toolchain, recorders) = (self.cargo.toolchain, cache::recorders());
        let flavour = Flavour {
            is_specialized: degraded.fallback.is_none(),
            is_shared: self.has_dylib,
            has_harness: self.cargo.is_ordered,
        };
        match toolchain.recorder(&recorders, flavour) {
            Err(Error::Command { .. }) if degraded.fallback.is_none() => {
                degraded.fallback = Some(
                    "this compiler's unstable features are not those that spectra knows".to_owned(),
                );
                toolchain.recorder(&recorders, Flavour { is_specialized: false, ..flavour })
            }
            built => built,
        }
    }

    /// Cargo does not know of the recorder, and would keep crates that were linked to another.
    fn prepare_target(&self, recorder: &Path) -> Result<Copied> {
        let Compilation { project, scratch, snapshot, .. } = *self;
        let name = recorder.as_os_str().as_encoded_bytes();
        let is_linked = |scratch: &Scratch| fs::read(scratch.stamp()).ok().as_deref() == Some(name);
        if is_linked(scratch) {
            return Ok(Copied::default());
        }
        files::remove(&scratch.stamp())?;
        files::remove(&scratch.target)?;
        let new = project.scratch(Slot::New)?;
        let sibling = if new.target == scratch.target { project.scratch(Slot::Base)? } else { new };
        let (options, packages) = (self.cargo.options, project.shareable(snapshot));
        let sources = is_linked(&sibling)
            .then(|| sibling.target.clone())
            .into_iter()
            .chain(project.users_target(snapshot));
        let stock = sources
            .into_iter()
            .find_map(|target| Stock::find(&target, options.profile_folder(), &packages));
        let copied = stock.map_or(Ok(Copied::default()), |stock| {
            stock.copy_to(&scratch.target, &sibling.target)
        })?;
        fs::write(scratch.stamp(), name).doing("write", scratch.stamp()).map(|()| copied)
    }
}

//! Builds one version until it compiles. What does not is wrapped more lightly, and is not fatal.

use super::cargo::{Built, Cargo};
use super::degrade::Locator;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::staleness;
use super::toolchain::Flavour;
use crate::cache;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::{Error, Result};
use cargo_metadata::Metadata;
use std::path::{Path, PathBuf};

/// Where one version is being built.
pub(super) struct Compilation<'a> {
    pub project: &'a Project<'a>,
    pub cargo: Cargo<'a>,
    pub scratch: &'a Scratch,
    pub slot: Slot,
    pub snapshot: &'a Snapshot,
    pub metadata: &'a Metadata,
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
            let locator = self.locator(sources);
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
                let plain = self.build(&recorder)?;
                if !plain.succeeded {
                    return Err(plain.into_error(self.scratch, self.snapshot));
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

    pub fn locator<'s>(&'s self, sources: &'s Sources<'s>) -> Locator<'s> {
        Locator {
            sources,
            scratch: self.scratch,
            workspace: self.metadata.workspace_root.as_std_path(),
        }
    }

    /// One build, which may fail.
    pub fn once(
        &self,
        sources: &mut Sources<'_>,
        degraded: &mut Degraded,
    ) -> Result<(Built, PathBuf)> {
        let recorder = self.recorder(degraded)?;
        let copied =
            self.project.stock_target(self.slot, self.snapshot, self.cargo.options, &recorder)?;
        sources.instrument(degraded, self.cargo.options)?;
        sources.write()?;
        let built = self.build(&recorder)?;
        // After an error, the newest state may be unfinished.
        if built.succeeded {
            built.profile_folders().into_iter().try_for_each(cache::drop_superseded_states)?;
        }
        copied.prune(&built).map(|()| (built, recorder))
    }

    fn build(&self, recorder: &Path) -> Result<Built> {
        staleness::outdate(self.scratch, self.snapshot, self.metadata, self.cargo.lints)?;
        let built = self.cargo.build(recorder, self.project.progress)?;
        staleness::distrust_scripts(self.scratch, &built, self.metadata).map(|()| built)
    }

    fn recorder(&self, degraded: &mut Degraded) -> Result<PathBuf> {
        let (toolchain, recorders) = (self.cargo.toolchain, cache::recorders());
        let mut targets = self.metadata.packages.iter().flat_map(|package| &package.targets);
        let flavour = Flavour {
            is_specialized: degraded.fallback.is_none(),
            is_shared: targets.any(|target| target.is_dylib()),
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
}

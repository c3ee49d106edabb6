//! Builds an instrumented copy of a version. What does not compile is degraded, not fatal.

use crate::cargo::{Built, Cargo};
use crate::degrade::{Degraded, Locator};
use crate::error::{Error, Result};
use crate::impact::{self, Purpose};
use crate::instrument::Sources;
use crate::options::Options;
use crate::parallel::{cores, in_parallel};
use crate::project::{Project, Slot};
use crate::scratch::Scratch;
use crate::snapshot::Snapshot;
use crate::targets::{self, Test};
use crate::toolchain::Toolchain;
use crate::{catalog, doctests, store};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use value_spectra::internal::{Catalog, Outcome};

/// A version that is ready to run.
pub struct Build {
    /// Its functions.
    pub catalog: Catalog,
    /// Its tests.
    pub tests: Vec<Test>,
    pub(crate) scratch: Scratch,
    /// Holds a folder for each test that is running.
    pub(crate) runs: PathBuf,
    pub(crate) exhaustive: bool,
    /// The types and variants whose `Debug` would show a field that is left out.
    pub(crate) concealed: Vec<String>,
    /// The variable by which cargo was told to run the probe.
    pub(crate) runner_variable: String,
    /// By the path in the repository.
    pub(crate) purposes: BTreeMap<PathBuf, Purpose>,
}

impl Project<'_> {
    /// Builds the base version and the new one at once, since one build seldom keeps the cores busy.
    pub fn build_both(&self, [base, new]: [&Snapshot; 2], options: &Options) -> Result<[Build; 2]> {
        let versions = [(new, Slot::New), (base, Slot::Base)];
        let job =
            |&(snapshot, slot): &(&Snapshot, Slot)| Result::Ok(self.build(snapshot, slot, options));
        let mut builds =
            in_parallel(&versions, options.build_jobs.map_or_else(cores, usize::from), job)?
                .into_iter();
        let [new, base] = [(); 2].map(|()| builds.next().expect("each version has a result"));
        let new = new?;
        Ok([base?, new])
    }

    /// Copies, instruments and builds `snapshot`.
    pub fn build(&self, snapshot: &Snapshot, slot: Slot, options: &Options) -> Result<Build> {
        self.progress.status("Building", &snapshot.label);
        let (own, shims, notes) =
            (self.store.subfolder(slot.name())?, self.store.subfolder("bin")?, &self.notes);
        let scratch = Scratch::new(&own, &self.repository.root);
        scratch.lay(snapshot)?;
        let (folder, manifest) =
            (scratch.tree.join(&self.folder), scratch.tree.join(&self.manifest));
        let folder = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(&scratch.tree);
        let toolchain = Toolchain::find(folder, options)?;
        let cargo = Cargo {
            folder,
            manifest: &manifest,
            target: &scratch.target,
            shims: &shims,
            toolchain: &toolchain,
            options,
            label: &snapshot.label,
            is_ordered: slot == Slot::Ordered,
        };
        let metadata = cargo.metadata()?;
        let memos = [slot, Slot::Base, Slot::New]
            .map(|slot| notes.join(slot.name()).with_extension("json"));
        let mut sources = Sources::read(&metadata, snapshot, &scratch, &memos)?;

        let degraded_path =
            notes.join(format!("degraded-{:016x}.json", store::hash(&toolchain.version)));
        let mut degraded = Degraded::read(&degraded_path);
        let site = Site {
            project: self,
            cargo: &cargo,
            scratch: &scratch,
            snapshot,
            workspace: metadata.workspace_root.as_std_path(),
        };
        let (built, recorder) = site.compile(&mut sources, &mut degraded)?;
        degraded.add_to(&degraded_path)?;

        let catalog = catalog::list(
            &snapshot.label,
            &sources,
            &metadata,
            &built,
            &toolchain.configuration()?,
            &degraded,
            options,
        );
        let concealed =
            sources.rewritten.values().flat_map(|file| file.concealed.clone()).collect();
        let purposes = impact::purposes(&sources, &metadata);
        sources.remember(&memos[0])?;
        let mut tests = targets::tests(&built, &metadata, &toolchain.runner, options)?;
        if options.doc {
            self.progress.status("Building", &format!("the doctests of {}", snapshot.label));
            tests.append(&mut doctests::collect(&cargo, &recorder, &own.join("doctests"))?);
        }
        for test in tests
            .iter_mut()
            .filter(|test| options.partition.is_some_and(|partition| !partition.has(&test.id)))
        {
            test.excuse = Some(Outcome::Skipped);
        }
        let runner_variable = cargo.runner_variable();
        Ok(Build {
            catalog,
            tests,
            scratch,
            runs: self.store.subfolder("runs")?,
            exhaustive: options.exhaustive,
            concealed,
            runner_variable,
            purposes,
        })
    }
}

/// Where one version is being built.
struct Site<'a> {
    project: &'a Project<'a>,
    cargo: &'a Cargo<'a>,
    scratch: &'a Scratch,
    snapshot: &'a Snapshot,
    workspace: &'a Path,
}

impl Site<'_> {
    /// Builds, and lightens what fails, until all compiles. Returns the recorder's folder too.
    fn compile(
        &self,
        sources: &mut Sources<'_>,
        degraded: &mut Degraded,
    ) -> Result<(Built, PathBuf)> {
        let (progress, label) = (self.project.progress, &self.snapshot.label);
        let mut builds_plainly = false;
        loop {
            let recorder = self.recorder(degraded)?;
            sources.instrument(degraded, self.cargo.options)?;
            let built = self.cargo.build(&recorder, progress)?;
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

    fn recorder(&self, degraded: &mut Degraded) -> Result<PathBuf> {
        let (toolchain, recorders) = (self.cargo.toolchain, store::recorders());
        let recorder = match toolchain.recorder(
            &recorders,
            degraded.fallback.is_none(),
            self.cargo.is_ordered,
        ) {
            Err(Error::Command { .. }) if degraded.fallback.is_none() => {
                degraded.fallback = Some(
                    "this compiler's unstable features are not those that spectra knows".to_owned(),
                );
                toolchain.recorder(&recorders, false, self.cargo.is_ordered)
            }
            built => built,
        }?;
        // Cargo does not know of the recorder, and would keep crates that were linked to another.
        let stamp = self.scratch.target.with_extension("recorder");
        if fs::read_link(&stamp).ok().as_ref() != Some(&recorder) {
            store::remove(&self.scratch.target)?;
            crate::scratch::link(&recorder, &stamp)?;
        }
        Ok(recorder)
    }
}

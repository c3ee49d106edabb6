//! Copies, instruments and builds one version, and lists its tests.

use super::compile::Compilation;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::options::Options;
use super::purposes::{Purpose, purposes};
use super::site::Site;
use super::targets::{self, Test};
use super::{catalog, doctests};
use crate::cache;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::Result;
use crate::support::parallel::{cores, in_parallel};
use std::collections::BTreeMap;
use std::path::PathBuf;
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

impl Build {
    /// How many tests libtest would run at once, if cargo's `[env]` or the user's says so.
    pub fn test_threads(&self) -> Option<usize> {
        let mut variables =
            self.tests.iter().take(1).flat_map(|test| &test.program.launch.variables);
        variables.find(|variable| variable.0 == "RUST_TEST_THREADS")?.1.to_str()?.parse().ok()
    }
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
        let site = Site::lay(self, snapshot, slot, options)?;
        let (Site { scratch, toolchain, metadata, .. }, cargo, notes) =
            (&site, site.cargo(), &self.notes);
        let memos = [slot, Slot::Base, Slot::New]
            .map(|slot| notes.join(slot.name()).with_extension("json"));
        let mut sources = Sources::read(metadata, snapshot, scratch, &memos)?;

        let degraded_path =
            notes.join(format!("degraded-{:016x}.json", cache::hash(&toolchain.version)));
        let mut degraded = Degraded::read(&degraded_path);
        let compilation = Compilation {
            project: self,
            cargo: &cargo,
            scratch,
            snapshot,
            workspace: metadata.workspace_root.as_std_path(),
            has_dylib: metadata
                .packages
                .iter()
                .flat_map(|package| &package.targets)
                .any(|target| target.is_dylib()),
        };
        let (built, recorder) = compilation.run(&mut sources, &mut degraded)?;
        degraded.add_to(&degraded_path)?;

        let catalog = catalog::list(
            &snapshot.label,
            &sources,
            metadata,
            &built,
            &toolchain.configuration()?,
            &degraded,
            options,
        );
        let concealed =
            sources.rewritten.values().flat_map(|file| file.concealed.clone()).collect();
        let purposes = purposes(&sources, metadata);
        sources.remember(&memos[0])?;
        let mut tests = targets::tests(&built, metadata, &toolchain.runner, options)?;
        if options.doc {
            self.progress.status("Building", &format!("the doctests of {}", snapshot.label));
            tests.append(&mut doctests::collect(
                &cargo,
                metadata,
                &recorder,
                &self.store.subfolder(slot.name())?.join("doctests"),
            )?);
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
            scratch: site.scratch,
            runs: self.store.subfolder("runs")?,
            exhaustive: options.exhaustive,
            concealed,
            runner_variable,
            purposes,
        })
    }
}

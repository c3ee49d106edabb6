//! Copies, instruments and builds one version, and lists its tests.

use super::cargo::Built;
use super::compile::Compilation;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::options::Options;
use super::sharing::{self, Stock};
use super::site::Site;
use super::source_file::{self, SourceFile};
use super::targets::{self, Test};
use super::{catalog, doctests, items};
use crate::cache;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::Result;
use crate::support::parallel::{alongside, cores, in_parallel};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;
use value_spectra::internal::{CaseId, Catalog};

/// With fewer dependencies, it is quicker to build both versions at once.
const WORTH_SHARING: usize = 4;

/// A version that is ready to run.
#[derive(Clone)]
pub struct Build {
    /// Its functions.
    pub catalog: Catalog,
    /// Its tests.
    pub tests: Vec<Test>,
    /// The index of each test.
    pub(super) places: BTreeMap<CaseId, usize>,
    /// By each file's name in the catalog.
    pub sources: BTreeMap<String, SourceFile>,
    /// The folder in the repository from which those names start.
    pub workspace: PathBuf,
    /// The probes that its tests have passed so far.
    pub(crate) reached: Arc<Mutex<BTreeSet<u64>>>,
    /// Where its programs hold both versions, the one that it runs.
    pub(crate) switch: Option<Slot>,
    pub(crate) scratch: Scratch,
    /// Holds a folder for each test that is running.
    pub(crate) runs: PathBuf,
    pub(crate) exhaustive: bool,
    /// Its runs record the files that they write.
    pub(crate) observes_files: bool,
    /// The settings leave some values out.
    pub(crate) redacts: bool,
    /// The types and variants whose `Debug` would show a field that is left out.
    pub(crate) concealed: Vec<String>,
    /// A hash of what the workspace's build scripts handed to the compiler.
    pub generated: u64,
    /// The variable by which cargo was told to run the probe.
    pub(crate) runner_variable: String,
}

impl Build {
    /// The numbers of the probes that its tests have passed so far.
    pub fn reached(&self) -> BTreeSet<u64> {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The test with this name.
    pub fn test(&self, id: &CaseId) -> Option<&Test> {
        self.places.get(id).map(|&place| &self.tests[place])
    }

    /// When its oldest test program was linked. Cargo keeps one for as long as its sources stay.
    pub fn built_at(&self) -> Option<SystemTime> {
        let programs =
            BTreeSet::from_iter(self.tests.iter().map(|test| &test.program.launch.program));
        programs.into_iter().filter_map(|path| path.metadata().ok()?.modified().ok()).min()
    }

    /// How many tests libtest would run at once, if cargo's `[env]` or the user's says so.
    pub fn test_threads(&self) -> Option<usize> {
        let mut variables =
            self.tests.iter().take(1).flat_map(|test| &test.program.launch.variables);
        variables.find(|variable| variable.0 == "RUST_TEST_THREADS")?.1.to_str()?.parse().ok()
    }
}

impl Project<'_> {
    /// Copies, instruments and builds `snapshot`.
    pub fn build(&self, snapshot: &Snapshot, slot: Slot, options: &Options) -> Result<Build> {
        self.progress.status("Building", &snapshot.label);
        let site = Site::lay(self, snapshot, slot, options)?;
        Ok(self.build_at(&site, snapshot, slot)?.0)
    }

    pub(super) fn build_at(
        &self,
        site: &Site,
        snapshot: &Snapshot,
        slot: Slot,
    ) -> Result<(Build, Built)> {
        let mut assembly = Assembly::start(self, site, snapshot, slot)?;
        let compile = || assembly.compilation.run(&mut assembly.sources, &mut assembly.degraded);
        // The catalog needs them next, and reports any error.
        let (built, recorder) = alongside(compile, || site.conditions()).0?;
        let build = assembly.finish(&built, &recorder)?;
        assembly.remember().map(|()| (build, built))
    }

    /// Builds the base version and the new one: in turn where that spares dependencies, and else at
    /// once, since one build seldom keeps the cores busy.
    pub fn build_both(&self, [base, new]: [&Snapshot; 2], options: &Options) -> Result<[Build; 2]> {
        let packages = self.shareable(new)?;
        // A lock file also lists what only other features or benchmarks need.
        let is_stocked = |target: PathBuf| {
            let profile = options.profile_folder();
            Stock::find(&target, profile, &packages).is_some()
                || sharing::has_tests(&target, profile)
        };
        let is_cold = packages.len() >= WORTH_SHARING
            && !self.scratch(Slot::Base)?.stamp().exists()
            && !self.scratch(Slot::LightNew)?.stamp().exists()
            && !self.users_target(new).is_some_and(is_stocked);
        let jobs = if is_cold { 1 } else { options.build_jobs.map_or_else(cores, usize::from) };
        let job =
            |&(snapshot, slot): &(&Snapshot, Slot)| Result::Ok(self.build(snapshot, slot, options));
        let mut builds =
            in_parallel(&[(new, Slot::New), (base, Slot::Base)], jobs, job)?.into_iter();
        let [new, base] = [(); 2].map(|()| builds.next().expect("each version has a result"));
        let new = new?;
        Ok([base?, new])
    }

    /// The file for what was parsed of the version in `slot`.
    fn memo(&self, slot: Slot) -> PathBuf {
        self.notes.join(slot.name()).with_extension("json")
    }
}

/// A version on its way to a build.
pub(super) struct Assembly<'a> {
    pub compilation: Compilation<'a>,
    pub sources: Sources<'a>,
    pub degraded: Degraded,
    degraded_path: PathBuf,
    site: &'a Site,
}

impl<'a> Assembly<'a> {
    pub fn start(
        project: &'a Project<'a>,
        site: &'a Site,
        snapshot: &'a Snapshot,
        slot: Slot,
    ) -> Result<Assembly<'a>> {
        let Site { scratch, toolchain, metadata, .. } = site;
        let mut sources = Sources::read(
            metadata,
            snapshot,
            scratch,
            &[slot, Slot::LightNew, Slot::Base, Slot::New].map(|slot| project.memo(slot)),
        )?;
        sources.has_switches = site.options.has_switches;
        let degraded_path =
            project.notes.join(format!("degraded-{:016x}.json", cache::hash(&toolchain.version)));
        let compilation =
            Compilation { project, cargo: site.cargo(), scratch, slot, snapshot, metadata };
        Ok(Assembly {
            compilation,
            sources,
            degraded: Degraded::read(&degraded_path),
            degraded_path,
            site,
        })
    }

    /// Keeps what was parsed, and what did not compile, for the next build.
    pub fn remember(self) -> Result<()> {
        self.degraded.add_to(&self.degraded_path)?;
        self.sources.remember(&self.compilation.project.memo(self.compilation.slot))
    }

    /// Lists the functions that were `built`, and all else that may differ from another version.
    pub fn catalog(&self, built: &Built) -> Result<Catalog> {
        let (Assembly { sources, degraded, site, .. }, snapshot) =
            (self, self.compilation.snapshot);
        let Site { metadata, options, .. } = site;
        let functions = catalog::list(
            &snapshot.label,
            sources,
            metadata,
            built,
            site.conditions()?,
            degraded,
            options,
        );
        Ok(Catalog { items: items::list(snapshot, sources, metadata), ..functions })
    }

    /// Lists the functions and the tests of what was `built`.
    pub fn finish(&self, built: &Built, recorder: &Path) -> Result<Build> {
        let Assembly {
            compilation: Compilation { project, cargo, snapshot, .. },
            sources,
            site,
            ..
        } = self;
        let Site { scratch, toolchain, metadata, options, .. } = site;
        let mut tests = targets::tests(built, metadata, &toolchain.runner, options)?;
        if options.doc {
            project.progress.status("Building", &format!("the doctests of {}", snapshot.label));
            let folder = project.store.subfolder(self.compilation.slot.name())?.join("doctests");
            tests.append(&mut doctests::collect(cargo, metadata, recorder, &folder)?);
        }
        options.skip_other_shares(&mut tests);
        Ok(Build {
            catalog: self.catalog(built)?,
            places: tests.iter().map(|test| test.id.clone()).zip(0..).collect(),
            tests,
            sources: source_file::list(sources, metadata),
            workspace: scratch.locate(metadata.workspace_root.as_std_path()).unwrap_or_default(),
            reached: Arc::default(),
            switch: sources.has_switches.then_some(Slot::New),
            generated: built.generated(&metadata.packages),
            scratch: scratch.clone(),
            runs: project.store.subfolder("runs")?,
            exhaustive: options.exhaustive,
            // The files that a program leaves for an input are compared as its outputs.
            observes_files: options.has_observations() && options.binary.is_none(),
            redacts: !options.redact.is_empty(),
            concealed: sources.rewritten.values().flat_map(|file| file.concealed.clone()).collect(),
            runner_variable: cargo.runner_variable(),
        })
    }
}

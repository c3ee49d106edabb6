//! Copies, instruments and builds one version, and lists its tests.

use super::cargo::Built;
use super::compile::Compilation;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::options::Options;
use super::purposes::{Purpose, purposes};
use super::sharing::{self, Stock};
use super::site::Site;
use super::source_file::{self, SourceFile};
use super::targets::{self, Test};
use super::{catalog, doctests};
use crate::cache;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::Result;
use crate::support::parallel::{alongside, cores, in_parallel};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use value_spectra::internal::{Catalog, Outcome};

/// With fewer dependencies, it is quicker to build both versions at once.
const WORTH_SHARING: usize = 4;

/// A version that is ready to run.
pub struct Build {
    /// Its functions.
    pub catalog: Catalog,
    /// Its tests.
    pub tests: Vec<Test>,
    /// By each file's name in the catalog.
    pub sources: BTreeMap<String, SourceFile>,
    /// The folder in the repository from which those names start.
    pub workspace: PathBuf,
    /// The probes that its tests have passed so far.
    pub(crate) reached: Mutex<BTreeSet<u64>>,
    pub(crate) scratch: Scratch,
    /// Holds a folder for each test that is running.
    pub(crate) runs: PathBuf,
    pub(crate) exhaustive: bool,
    /// The settings leave some values out.
    pub(crate) redacts: bool,
    /// The types and variants whose `Debug` would show a field that is left out.
    pub(crate) concealed: Vec<String>,
    /// Its programs, and the files in which its build names the variables that it read.
    pub(crate) readers: Vec<PathBuf>,
    /// The variable by which cargo was told to run the probe.
    pub(crate) runner_variable: String,
    /// By the path in the repository.
    pub(crate) purposes: BTreeMap<PathBuf, Purpose>,
}

impl Build {
    /// The numbers of the probes that its tests have passed so far.
    pub fn reached(&self) -> BTreeSet<u64> {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).clone()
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
        let mut assembly = Assembly::start(self, &site, snapshot, slot)?;
        let compile = || assembly.compilation.run(&mut assembly.sources, &mut assembly.degraded);
        // The catalog needs them next, and reports any error.
        let (built, recorder) = alongside(compile, || site.conditions()).0?;
        assembly.degraded.add_to(&assembly.degraded_path)?;
        let build = assembly.finish(&built, &recorder)?;
        assembly.sources.remember(&self.memo(slot)).map(|()| build)
    }

    /// Builds the base version and the new one: in turn where that spares dependencies, and else at
    /// once, since one build seldom keeps the cores busy.
    pub fn build_both(&self, [base, new]: [&Snapshot; 2], options: &Options) -> Result<[Build; 2]> {
        let packages = self.shareable(new);
        // A lock file also lists what only other features or benchmarks need.
        let is_stocked = |target: PathBuf| {
            let profile = options.profile_folder();
            Stock::find(&target, profile, &packages).is_some()
                || sharing::has_tests(&target, profile)
        };
        let is_cold = packages.len() >= WORTH_SHARING
            && !self.scratch(Slot::Base)?.stamp().exists()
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

    /// The dependencies of a version whose builds another target folder can use.
    pub(super) fn shareable(&self, snapshot: &Snapshot) -> BTreeSet<String> {
        sharing::shareable(
            &self.lock_file(snapshot).and_then(|path| snapshot.text(&path)).unwrap_or_default(),
        )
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
    slot: Slot,
}

impl<'a> Assembly<'a> {
    pub fn start(
        project: &'a Project<'a>,
        site: &'a Site,
        snapshot: &'a Snapshot,
        slot: Slot,
    ) -> Result<Assembly<'a>> {
        let Site { scratch, toolchain, metadata, .. } = site;
        let sources = Sources::read(
            metadata,
            snapshot,
            scratch,
            &[slot, Slot::Base, Slot::New].map(|slot| project.memo(slot)),
        )?;
        let degraded_path =
            project.notes.join(format!("degraded-{:016x}.json", cache::hash(&toolchain.version)));
        let has_dylib = metadata
            .packages
            .iter()
            .flat_map(|package| &package.targets)
            .any(|target| target.is_dylib());
        let workspace = metadata.workspace_root.as_std_path();
        let compilation =
            Compilation { project, cargo: site.cargo(), scratch, snapshot, workspace, has_dylib };
        Ok(Assembly {
            compilation,
            sources,
            degraded: Degraded::read(&degraded_path),
            degraded_path,
            site,
            slot,
        })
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
            let folder = project.store.subfolder(self.slot.name())?.join("doctests");
            tests.append(&mut doctests::collect(cargo, metadata, recorder, &folder)?);
        }
        for test in tests
            .iter_mut()
            .filter(|test| options.partition.is_some_and(|partition| !partition.has(&test.id)))
        {
            test.excuse = Some(Outcome::Skipped);
        }
        Ok(Build {
            catalog: catalog::list(
                &snapshot.label,
                sources,
                metadata,
                built,
                site.conditions()?,
                &self.degraded,
                options,
            ),
            tests,
            sources: source_file::list(sources, metadata),
            workspace: scratch.locate(metadata.workspace_root.as_std_path()).unwrap_or_default(),
            reached: Mutex::default(),
            readers: built.readers(),
            scratch: scratch.clone(),
            runs: project.store.subfolder("runs")?,
            exhaustive: options.exhaustive,
            redacts: !options.redact.is_empty(),
            concealed: sources.rewritten.values().flat_map(|file| file.concealed.clone()).collect(),
            runner_variable: cargo.runner_variable(),
            purposes: purposes(sources, metadata),
        })
    }
}

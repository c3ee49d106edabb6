//! Builds the new version with only an edit and its tests recorded. That is nearly what plain cargo
//! builds, so it often serves as the plain build too; and where only bodies differ, as the base's.

use super::cargo::Built;
use super::lints::{Lints, strict_crates};
use super::options::Options;
use super::plain::PlainBuild;
use super::site::Site;
use super::targets::Test;
use super::version::{Assembly, Build};
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use crate::support::parallel::alongside;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::path::PathBuf;
use value_spectra::internal::CaseId;

/// The new version, with only an edit recorded.
pub struct LightBuild {
    /// For recorded runs.
    pub build: Build,
    /// The same programs, for runs as cargo makes them.
    pub(crate) as_cargo: PlainBuild,
    /// It was built only where plain cargo would build it, from all that plain cargo would read.
    is_like_plain: bool,
    /// Its programs have the bodies of the base too, and nothing else in them follows from a body.
    has_both_versions: bool,
    built: Built,
}

impl Project<'_> {
    /// Builds `snapshot`, which [follows](Snapshot::following) the base, for the edit in `options`.
    /// Nothing, if that takes more than wrapping some functions more lightly.
    pub fn build_lightly(
        &self,
        snapshot: &Snapshot,
        options: &Options,
    ) -> Result<Option<LightBuild>> {
        self.progress.status("Building", &snapshot.label);
        let snapshot = &snapshot.with_large_files(&self.repository.root, &self.store.folder);
        let mut site = Site::lay(self, snapshot, Slot::LightNew, options)?;
        let mut assembly = Assembly::start(self, &site, snapshot, Slot::LightNew)?;
        let outlines = || assembly.sources.files.values().flat_map(|file| &file.outline);
        let includes_source = outlines().any(|outline| outline.includes_source);
        // With that setting, cargo itself fails on what the compiler only warns of.
        if !site.toolchain.configures_warnings {
            let strict = strict_crates(&assembly.sources, &site.metadata, &site.toolchain);
            assembly.compilation.cargo.lints = Lints::On;
            assembly.compilation.cargo.strict = Some(site.strict.get_or_init(|| strict));
        }
        assembly.sources.has_switches =
            !includes_source && options.edit.as_ref().is_some_and(|edit| edit.has_only_bodies);
        let Some((built, recorder)) =
            alongside(|| assembly.compile_lightly(), || site.conditions()).0?
        else {
            return Ok(None);
        };
        // A build script may write a source, of which the compiler then got an older text.
        let mut files = assembly.sources.files.iter();
        if files.any(|(path, file)| {
            fs_err::read_to_string(site.scratch.tree.join(path)).ok().as_ref() != Some(&file.text)
        }) {
            return Ok(None);
        }
        let build = assembly.finish(&built, &recorder)?;
        let (lints, has_switches) =
            (assembly.compilation.cargo.lints, assembly.sources.has_switches);
        let is_like_plain = lints == Lints::On
            && !includes_source
            && snapshot.left_out.is_empty()
            && assembly.builds_examples(&recorder)?;
        assembly.remember()?;
        site.lints = lints;
        let has_both_versions = has_switches && !built.has_generated(&site.metadata.packages);
        let (label, tests, recorder) =
            (snapshot.label.clone(), build.tests.clone(), Some(recorder));
        let has_separable_tests = built.has_separable_tests(&site.metadata.packages);
        let as_cargo =
            PlainBuild { label, tests, left_out: vec![], has_separable_tests, site, recorder };
        Ok(Some(LightBuild { build, as_cargo, is_like_plain, has_both_versions, built }))
    }

    /// The programs of `light`, set to run the bodies of `base`, if it has those. The caller checks that
    /// nothing else differs.
    pub fn base_within(&self, light: &LightBuild, base: &Snapshot) -> Result<Option<Build>> {
        let LightBuild { build, as_cargo, built, has_both_versions, .. } = light;
        let within = || self.switch_to(base, (build, built), &as_cargo.site, Slot::LightNew);
        has_both_versions.then(within).transpose()
    }
}

impl Assembly<'_> {
    /// Gives up the lints, the switches or some values of a function, wherever those do not compile.
    fn compile_lightly(&mut self) -> Result<Option<(Built, PathBuf)>> {
        let is_lint = |error: &Diagnostic| {
            error.code.as_ref().is_some_and(|code| !code.code.starts_with('E'))
        };
        let Assembly { compilation, sources, degraded, .. } = self;
        loop {
            let (built, recorder) = compilation.once(sources, degraded)?;
            if built.succeeded {
                return Ok(degraded.fallback.is_none().then_some((built, recorder)));
            }
            let locator = compilation.locator(sources);
            let how = if compilation.cargo.lints == Lints::On && built.errors.iter().any(is_lint) {
                compilation.cargo.lints = Lints::Off;
                "without its lints".to_owned()
            } else if built.errors.iter().any(|error| locator.is_at_switch(error)) {
                sources.has_switches = false;
                "apart from the base".to_owned()
            } else if let lightened @ 1.. = degraded.lighten_units(&built.errors, &locator) {
                format!("with {lightened} of its items wrapped more lightly")
            } else {
                return Ok(None);
            };
            compilation
                .project
                .progress
                .status("Retrying", &format!("{}, {how}", compilation.snapshot.label));
        }
    }

    /// With no flag for targets, `cargo test` builds the examples too.
    fn builds_examples(&self, recorder: &std::path::Path) -> Result<bool> {
        let (cargo, packages) = (&self.compilation.cargo, &self.compilation.metadata.packages);
        let has_example =
            packages.iter().flat_map(|package| &package.targets).any(|target| target.is_example());
        if !has_example || !cargo.options.targets.is_empty() {
            return Ok(true);
        }
        let progress = self.compilation.project.progress;
        Ok(cargo.run_build(cargo.recording_command(recorder)?.arg("--no-run"), progress)?.succeeded)
    }
}

impl LightBuild {
    /// It, if a test that passes on it would pass under plain cargo.
    pub fn as_plain(&self) -> Option<&PlainBuild> {
        self.is_like_plain.then_some(&self.as_cargo)
    }

    /// The tests of the integration test programs that need not be built again, since all of those
    /// that run are `untouched`. Each package keeps a program, so that its library is built.
    pub fn dispensable(&self, untouched: &BTreeSet<CaseId>) -> Vec<&Test> {
        let is_needed = |test: &Test| {
            test.id.kind != "test" || (test.excuse.is_none() && !untouched.contains(&test.id))
        };
        let programs = self.build.tests.chunk_by(|a, b| a.shares_process_with(b));
        let (needed, others): (Vec<_>, Vec<_>) =
            programs.partition(|tests| tests.iter().any(is_needed));
        let mut packages = BTreeSet::from_iter(needed.iter().map(|tests| &tests[0].id.package));
        let others = others.into_iter().filter(|tests| !packages.insert(&tests[0].id.package));
        others.flatten().filter(|_| self.as_cargo.has_separable_tests).collect()
    }

    /// `options`, for a build that leaves out the programs of these `tests`.
    pub fn options_without(&self, tests: &[&Test], options: Options) -> Options {
        let mut kept = BTreeSet::from_iter(self.build.tests.iter().map(|test| test.id.clone()));
        tests.iter().for_each(|test| _ = kept.remove(&test.id));
        if tests.is_empty() { options } else { options.for_tests(&kept) }
    }
}

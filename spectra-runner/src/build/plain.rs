//! Builds a version as `cargo test` does: from its real sources, with its lints and no recorder.

use super::lints::Lints;
use super::options::Options;
use super::site::Site;
use super::targets::{self, Test};
use super::{doctests, shim, staleness};
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A version that plain cargo has built, or a [light build](super::LightBuild) that stands in for one.
pub struct PlainBuild {
    /// What the user calls it.
    pub label: String,
    /// Its tests, but for doctests, which cargo only finds as it runs them.
    pub tests: Vec<Test>,
    /// The ignored paths that were too large to copy.
    pub left_out: Vec<PathBuf>,
    /// Each of its test programs can be built without the others.
    pub has_separable_tests: bool,
    pub(super) site: Site,
    /// Where a light build stands in for a plain one, the recorder that it is linked to.
    pub(super) recorder: Option<PathBuf>,
}

impl Project<'_> {
    /// Copies `snapshot` to `slot`, and builds all that `cargo test` does with these `options`.
    pub fn build_plainly(
        &self,
        snapshot: &Snapshot,
        slot: Slot,
        options: &Options,
        lints: Lints,
    ) -> Result<PlainBuild> {
        self.progress.status("Building", &format!("{} with plain cargo", snapshot.label));
        let snapshot = &snapshot.with_large_files(&self.repository.root, &self.store.folder);
        let site = Site::lay(self, snapshot, slot, options)?;
        let (cargo, Site { scratch, metadata, toolchain, .. }) = (site.cargo(), &site);
        self.stock_target(slot, snapshot, options, Path::new("no recorder"))?;
        scratch.write_sources(snapshot, &Default::default())?;
        staleness::outdate(scratch, snapshot, metadata, Lints::On)?;
        let without_lints = |command: &mut Command| {
            // Cargo would take this build for fresh once lints are on again.
            self.outdate(slot)?;
            cargo.run_build(cargo.wrap_compiler(command).env(shim::NO_LINTS, "1"), self.progress)
        };
        let build = |command: &mut Command| {
            let built = match lints {
                Lints::On => cargo.run_build(command, self.progress)?,
                Lints::Off => without_lints(command)?,
            };
            if built.succeeded {
                Ok(built)
            } else {
                Result::Err(built.into_error(scratch, snapshot))
            }
        };
        let built = match &options.targets[..] {
            [] if options.doc => build(cargo.plain_command().args(["--lib", "--no-run"]))?,
            [] => {
                // By default, cargo also builds the examples.
                build(cargo.plain_command().arg("--no-run"))?;
                build(cargo.probing_command()?.arg("--tests"))?
            }
            targets => build(cargo.probing_command()?.args(targets))?,
        };
        staleness::distrust_scripts(scratch, &built, metadata)?;
        let mut tests = targets::tests(&built, metadata, &toolchain.runner, options)?;
        options.skip_other_shares(&mut tests);
        Ok(PlainBuild {
            label: snapshot.label.clone(),
            tests,
            left_out: snapshot.left_out.clone(),
            has_separable_tests: built.has_separable_tests(&metadata.packages),
            site,
            recorder: None,
        })
    }
}

impl PlainBuild {
    pub(crate) fn options(&self) -> &Options {
        &self.site.options
    }

    /// The variable by which cargo was told to run the probe.
    pub(crate) fn runner_variable(&self) -> String {
        self.site.cargo().runner_variable()
    }

    /// What runs the doctests that `cargo test` would, if there may be any. It takes libtest's arguments.
    pub(crate) fn doctest_command(&self) -> Result<Option<Command>> {
        let Site { options, metadata, toolchain, .. } = &self.site;
        let mut targets = metadata.packages.iter().flat_map(|package| &package.targets);
        let is_first_share = options.partition.is_none_or(|partition| partition.share == 1);
        let mut command;
        if options.doc {
            command = self.site.cargo().plain_command();
            command.arg("--doc");
        } else if options.targets.is_empty() && is_first_share && targets.any(|each| each.doctest) {
            command = match &self.recorder {
                Some(recorder) => doctests::merging_command(&self.site.cargo(), recorder)?,
                None => self.site.cargo().probing_command()?,
            };
            command.env(shim::DOCTEST_RUNNER, serde_json::to_string(&toolchain.runner)?);
        } else {
            return Ok(None);
        }
        command.args(["--no-fail-fast", "--"]);
        Ok(Some(command))
    }

    /// The doctests in what that command `printed`.
    pub(crate) fn doctests_in(&self, printed: &str) -> Vec<Test> {
        doctests::parse(printed, &[], &self.site.metadata)
    }
}

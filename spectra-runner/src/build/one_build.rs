//! One build that holds both versions, with a switch in each edited function. The versions then share
//! their files, and a process that loses its environment runs the new bodies for both.

use super::cargo::Built;
use super::options::Options;
use super::site::Site;
use super::source_file;
use super::version::{Assembly, Build};
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::Result;
use crate::support::files;
use std::time::{Duration, SystemTime};
use tempfile::{Builder, NamedTempFile};
use value_spectra::internal::{RESULTS, SWITCHED};
use walkdir::WalkDir;

impl Project<'_> {
    /// Builds `new`, which [follows](Snapshot::following) the `base`, with the bodies of both. The caller
    /// checks that nothing else differs.
    pub fn build_as_one(
        &self,
        [base, new]: [&Snapshot; 2],
        options: &Options,
    ) -> Result<[Build; 2]> {
        self.progress.status("Building", &format!("{} and {} as one", base.label, new.label));
        let options = Options { has_switches: true, ..options.clone() };
        let site = Site::lay(self, new, Slot::New, &options)?;
        let (build, built) = self.build_at(&site, new, Slot::New)?;
        Ok([self.switch_to(base, (&build, &built), &site, Slot::New)?, build])
    }

    /// The programs of `new`, set to run the bodies of `base`.
    pub(super) fn switch_to(
        &self,
        base: &Snapshot,
        (new, built): (&Build, &Built),
        site: &Site,
        slot: Slot,
    ) -> Result<Build> {
        let mut assembly = Assembly::start(self, site, base, slot)?;
        assembly.sources.instrument(&assembly.degraded, &site.options)?;
        Ok(Build {
            catalog: assembly.catalog(built)?,
            sources: source_file::list(&assembly.sources, &site.metadata),
            switch: Some(Slot::Base),
            reached: Default::default(),
            ..new.clone()
        })
    }
}

/// Shows whether the runs of such a build have kept the versions apart.
pub struct Overlap {
    scratch: Scratch,
    /// By the clock of the file system, which may lag behind ours.
    began: SystemTime,
}

impl Overlap {
    /// For the runs of `build` from now on.
    pub fn watch(build: &Build) -> Result<Overlap> {
        let now = || tempfile::tempfile_in(&build.scratch.target)?.metadata()?.modified();
        // What was built may have the time of this very tick.
        let built = now()?;
        while now()? == built {
            std::thread::sleep(Duration::from_millis(1));
        }
        let overlap = Overlap { scratch: build.scratch.clone(), began: now()? };
        files::remove(&overlap.scratch.target.join(RESULTS))?;
        overlap.take_switch_log().map(|_| overlap)
    }

    /// An empty file for a test program to print to, by which [`Self::switch_log`] tells the time.
    pub(crate) fn results_file(&self) -> Result<NamedTempFile> {
        Ok(Builder::new().prefix(RESULTS).rand_bytes(0).tempfile_in(&self.scratch.target)?)
    }

    /// The lines of [`SWITCHED`].
    pub(crate) fn switch_log(&self) -> String {
        let log = fs_err::read(self.scratch.target.join(SWITCHED)).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }

    /// Empties that list, and gives what it had.
    pub(crate) fn take_switch_log(&self) -> Result<String> {
        let log = self.switch_log();
        files::remove(&self.scratch.target.join(SWITCHED)).map(|()| log)
    }

    /// Whether a process has run an edited function without being told of a version.
    pub fn has_escaped(&self) -> bool {
        self.scratch.target.join(SWITCHED).exists()
    }

    /// Whether a test has changed the build's copy of the files or its target folder, where the other
    /// version would find that.
    pub fn has_written(&self) -> bool {
        let Scratch { tree, target, .. } = &self.scratch;
        // Our own files change the time of the target folder itself.
        let mut entries = WalkDir::new(tree).into_iter().chain(WalkDir::new(target).min_depth(1));
        entries.any(|entry| {
            let time = entry.ok().and_then(|entry| entry.metadata().ok()?.modified().ok());
            time.is_none_or(|time| time >= self.began)
        })
    }

    /// Has the next build in this place start anew, without what the tests have left there.
    pub fn discard_build(self) -> Result<()> {
        files::remove(&self.scratch.stamp())
    }
}

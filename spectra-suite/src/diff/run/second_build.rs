//! Two builds differ in more than the edit: each has its own copy of the files, and was built at its
//! own time. What also differs in a second copy and build of one version is therefore noise.

use crate::diff::built::Built;
use crate::diff::request::Diff;
use crate::runs::Subject;
use std::sync::{Arc, Mutex, PoisonError};
use value_spectra_runner::{Build, Result, Slot};

/// Each is made when a test first needs it.
pub(super) struct SecondBuilds<'a> {
    diff: &'a Diff<'a>,
    first: &'a Built,
    builds: Mutex<[Option<Arc<Build>>; 2]>,
}

impl<'a> SecondBuilds<'a> {
    pub fn new(diff: &'a Diff<'a>, first: &'a Built) -> SecondBuilds<'a> {
        SecondBuilds { diff, first, builds: Mutex::default() }
    }

    /// Whether the build scripts gave the versions different things, which even edited code may hand on.
    pub fn scripts_differ(&self) -> bool {
        self.first.builds[0].generated != self.first.builds[1].generated
    }

    /// Runs the test in a second build of the base. A date differs only in that of the older version,
    /// so the new one gets one too if it was built well before the base.
    pub fn rerun(&self, subjects: [&mut Subject<'_>; 2]) -> Result<()> {
        if self.first.is_one_build {
            return Ok(());
        }
        let [base, new] = self.first.builds.each_ref().map(Build::built_at);
        let lead = base.zip(new).and_then(|(base, new)| base.duration_since(new).ok());
        let sides = if lead.is_some_and(|lead| lead.as_secs() >= 60) { 2 } else { 1 };
        let mut subjects = subjects.into_iter().enumerate().take(sides);
        subjects.try_for_each(|(side, subject)| subject.rerun_in(&*self.build(side)?))
    }

    fn build(&self, side: usize) -> Result<Arc<Build>> {
        let mut builds = self.builds.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(build) = &builds[side] {
            return Ok(build.clone());
        }
        let (Diff { project, plan, .. }, slot) =
            (self.diff, [Slot::SecondBase, Slot::SecondNew][side]);
        project.progress.status("Checking", "what differs between two builds of one version");
        project.outdate(slot)?;
        let build = project.build(&self.first.versions[side], slot, &plan.options)?;
        Ok(builds[side].insert(Arc::new(build)).clone())
    }
}

//! Builds both versions, or only the new one while a stored recording can stand in for the base.

use super::affected;
use super::confirm::needs_reruns;
use super::lend::Lent;
use super::pass::Pass;
use super::request::{Diff, Selection};
use super::suite::Suite;
use crate::edits::tally;
use crate::memory::Keeper;
use crate::runs::{Subject, for_each_test};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;
use value_spectra::internal::{Archive, ArchiveWriter, Outcome};
use value_spectra_compare::Comparison;
use value_spectra_runner::{Build, Doing, Result, Slot};

impl Diff<'_> {
    /// Compares the versions, and leaves what differs with `keeper`.
    pub fn run(&self, keeper: Keeper) -> Result<Comparison> {
        self.pass(&keeper)?.finish(keeper)
    }

    pub(crate) fn pass(&self, keeper: &Keeper) -> Result<Pass> {
        let (base, new) = (self.versions[0], self.versions[1].following(self.versions[0]));
        let lent = match self.lends_tests {
            true => Lent::new(self.project, [base, &new], &self.plan.options)?,
            false => Lent::nothing(base),
        };
        let mut pass = Diff { versions: [&lent.base, &new], ..*self }.compare(&lent, keeper)?;
        pass.comparison.edited_lines = tally(&pass.parts(self.criteria), pass.runs());
        Ok(pass)
    }

    fn compare(&self, lent: &Lent, keeper: &Keeper) -> Result<Pass> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        let place = project.cached_recording(base, &plan.options, &(plan.seeded, plan.timeout))?;
        // A stored recording that does not open is made again.
        if let Some(stored) =
            place.as_ref().filter(|_| self.reuse).and_then(|path| Archive::open(path).ok())
        {
            project.progress.status("Reusing", &format!("the recording of {}", base.label));
            return self.against(&stored, lent, keeper);
        }
        if self.selection == Selection::Affected {
            let folder = tempfile::tempdir().doing("create a folder in", std::env::temp_dir())?;
            return self.against(
                &self.record_base(&place.unwrap_or(folder.path().join("base")))?,
                lent,
                keeper,
            );
        }
        let began = Instant::now();
        let mut builds = project.build_both(self.versions, &plan.options)?;
        builds.iter_mut().for_each(|build| self.narrow(build));
        let [base, new] = builds;
        let suite = Suite::new(self, &base.catalog, &new, lent, keeper, began);
        let ids: BTreeSet<_> = base.tests.iter().chain(&new.tests).map(|test| &test.id).collect();
        let place = place.filter(|_| self.selection == Selection::All);
        let writer = place.as_deref().map(ArchiveWriter::create).transpose()?;
        let compared = suite.run_both(&base, &Vec::from_iter(ids), writer.as_ref())?;
        writer.map(|writer| writer.finish(&base.catalog)).transpose()?;
        let (comparison, called) = suite.finish(compared, Some(&base))?;
        Ok(Pass {
            comparison,
            versions: self.versions.map(Clone::clone),
            base: base.catalog,
            new,
            called,
        })
    }

    fn against(&self, stored: &Archive, lent: &Lent, keeper: &Keeper) -> Result<Pass> {
        let Diff { project, versions: [base, new], plan, .. } = *self;
        let began = Instant::now();
        let mut new = project.build(new, Slot::New, &plan.options)?;
        self.narrow(&mut new);
        let note = (self.selection == Selection::Affected)
            .then(|| affected::select(&mut new, stored, lent, self.versions[1]))
            .transpose()?;
        let suite = Suite::new(self, &stored.catalog, &new, lent, keeper, began);
        let (doubtful, mut compared): (Vec<_>, Vec<_>) = suite
            .screen(stored)?
            .into_iter()
            .partition(|compared| needs_reruns(&suite.comparer, compared));
        let base = (!doubtful.is_empty())
            .then(|| project.build(base, Slot::Base, &plan.options))
            .transpose()?;
        if let Some(base) = &base {
            let ids: Vec<_> = doubtful.iter().map(|compared| &compared.test.id).collect();
            compared.append(&mut suite.run_both(base, &ids, None)?);
        }
        let (mut comparison, called) = suite.finish(compared, base.as_ref())?;
        comparison.notes.extend(note);
        Ok(Pass {
            comparison,
            versions: self.versions.map(Clone::clone),
            base: stored.catalog.clone(),
            new,
            called,
        })
    }

    fn record_base(&self, path: &Path) -> Result<Archive> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        let (build, writer) =
            (project.build(base, Slot::Base, &plan.options)?, ArchiveWriter::create(path)?);
        project.progress.status("Recording", &base.label);
        for_each_test(&build.tests, plan.jobs_for(&build), project.progress, |test| {
            Ok(writer.add(&Subject::start(&build, test, plan, None)?.case)?)
        })?;
        writer.finish(&build.catalog)?;
        Ok(Archive::open(path)?)
    }

    fn narrow(&self, build: &mut Build) {
        if let Selection::Only(chosen) = self.selection {
            build
                .tests
                .iter_mut()
                .filter(|test| !chosen.contains(&test.id))
                .for_each(|test| _ = test.excuse.get_or_insert(Outcome::Skipped));
        }
    }
}

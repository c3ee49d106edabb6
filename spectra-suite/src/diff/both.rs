//! Builds both versions, or only the new one while a stored recording can stand in for the base.

use super::affected::TracedEdit;
use super::lend::Lent;
use super::pass::Pass;
use super::recorded::Recorded;
use super::request::{Diff, Selection};
use super::suite::Suite;
use crate::edits::tally;
use crate::memory::Keeper;
use crate::runs::{Subject, for_each_test, runnable};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;
use value_spectra::internal::{ArchiveWriter, Catalog, Outcome};
use value_spectra_compare::Comparison;
use value_spectra_runner::{AgreedSums, Build, Doing, Result, Shelf, Slot, alongside};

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

    /// Where the base's recording is kept, if it can be.
    pub fn shelf(&self) -> Result<Option<Shelf>> {
        self.project.shelf(
            self.versions[0],
            &self.plan.options,
            &(self.plan.seeded, self.plan.timeout),
        )
    }

    fn compare(&self, lent: &Lent, keeper: &Keeper) -> Result<Pass> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        let (shelf, began) = (self.shelf()?, Instant::now());
        if let Some(shelf) = shelf.as_ref().filter(|shelf| self.reuse && shelf.path.exists()) {
            let (new, stored) = alongside(
                || project.build(self.versions[1], Slot::New, &plan.options),
                || Recorded::open(&shelf.path),
            );
            // A stored recording that does not open is made again.
            if let (new, Ok(stored)) = (new?, stored)
                && shelf.fits_environment(base, &new)
            {
                project.progress.status("Reusing", &format!("the recording of {}", base.label));
                return self.against(&stored, &shelf.agreed_sums(), new, lent, keeper, began);
            }
        }
        if self.selection == Selection::Affected {
            let folder = tempfile::tempdir().doing("create a folder in", std::env::temp_dir())?;
            let stored = self.record_base(
                shelf.as_ref().map_or(&folder.path().join("base"), |shelf| &shelf.path),
            )?;
            shelf.iter().try_for_each(Shelf::note_environment)?;
            return self.against(
                &stored,
                &AgreedSums::default(),
                project.build(self.versions[1], Slot::New, &plan.options)?,
                lent,
                keeper,
                began,
            );
        }
        let mut builds = project.build_both(self.versions, &plan.options)?;
        builds.iter_mut().for_each(|build| self.narrow(build));
        let [base, new] = builds;
        let suite = Suite::new(self, &base.catalog, &new, lent, keeper, began);
        let ids: BTreeSet<_> = base.tests.iter().chain(&new.tests).map(|test| &test.id).collect();
        let shelf = shelf.filter(|_| !matches!(self.selection, Selection::Only(_)));
        let writer =
            shelf.as_ref().map(|shelf| ArchiveWriter::for_cache(&shelf.path)).transpose()?;
        let edit = self.sparing_edit(&base.catalog, lent, &new);
        let compared =
            suite.run_both(&base, &Vec::from_iter(ids), writer.as_ref(), edit.as_ref())?;
        writer.map(|writer| writer.finish(&base.catalog)).transpose()?;
        shelf.iter().try_for_each(Shelf::note_environment)?;
        let (comparison, called) = suite.finish(compared, Some(&base))?;
        Ok(Pass {
            comparison,
            versions: self.versions.map(Clone::clone),
            base: base.catalog,
            new,
            called,
        })
    }

    fn against(
        &self,
        stored: &Recorded,
        agreed: &AgreedSums,
        mut new: Build,
        lent: &Lent,
        keeper: &Keeper,
        began: Instant,
    ) -> Result<Pass> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        self.narrow(&mut new);
        let note = (self.selection == Selection::Affected)
            .then(|| self.skip_unaffected(&mut new, stored, lent));
        let edit = self.sparing_edit(&stored.archive.catalog, lent, &new);
        let suite = Suite::new(self, &stored.archive.catalog, &new, lent, keeper, began);
        let (doubtful, decided): (Vec<_>, Vec<_>) = suite
            .screen(stored, edit.as_ref(), agreed)?
            .into_iter()
            .partition(|each| each.is_doubtful);
        let mut compared = Vec::from_iter(decided.into_iter().map(|each| each.compared));
        let base = (!doubtful.is_empty())
            .then(|| project.build(base, Slot::Base, &plan.options))
            .transpose()?;
        if let Some(base) = &base {
            compared.append(&mut suite.settle(base, &doubtful, agreed)?);
        }
        let (mut comparison, called) = suite.finish(compared, base.as_ref())?;
        comparison.notes.extend(note);
        Ok(Pass {
            comparison,
            versions: self.versions.map(Clone::clone),
            base: stored.archive.catalog.clone(),
            new,
            called,
        })
    }

    /// Skips the tests that the edit cannot reach, and returns a sentence on what was chosen.
    fn skip_unaffected(&self, new: &mut Build, stored: &Recorded, lent: &Lent) -> String {
        let edit = match TracedEdit::find(&stored.archive.catalog, lent, self.versions[1], new) {
            Ok(edit) => edit,
            Err(reason) => return format!("--affected ran every test: {reason}"),
        };
        let all = runnable(new).len();
        new.tests
            .iter_mut()
            .filter(|test| stored.outlines.get(&test.id).is_some_and(|case| edit.spares(case)))
            .for_each(|test| test.excuse = Some(Outcome::Skipped));
        let ran = runnable(new).len();
        format!("--affected ran {ran} of {all} tests; the others call no edited function")
    }

    /// The edit, if the base's run of a test that it cannot reach is to stand for both versions.
    fn sparing_edit(&self, base: &Catalog, lent: &Lent, new: &Build) -> Option<TracedEdit> {
        // Comparing a version with itself is how a user looks for noise.
        let is_edited = || lent.original.differing_paths(self.versions[1]).next().is_some();
        (self.reuse && self.selection == Selection::Reached && is_edited())
            .then(|| TracedEdit::find(base, lent, self.versions[1], new).ok())?
    }

    fn record_base(&self, path: &Path) -> Result<Recorded> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        let (build, writer) =
            (project.build(base, Slot::Base, &plan.options)?, ArchiveWriter::for_cache(path)?);
        project.progress.status("Recording", &base.label);
        for_each_test(&build.tests, plan.jobs_for(&build), project.progress, |test| {
            Ok(writer.add(&Subject::start(&build, test, plan, None)?.case)?)
        })?;
        writer.finish(&build.catalog)?;
        Recorded::open(path)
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

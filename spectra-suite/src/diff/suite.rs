//! Runs each test on both versions, and compares it as soon as both are done.
//!
//! One test never runs on both at once, since it may own a port or a file.

use super::affected::TracedEdit;
use super::confirm::confirm;
use super::hangs::Hangs;
use super::lend::Lent;
use super::plain::mark_harmed;
use super::request::Diff;
use super::sightings::Sightings;
use super::standings::Standings;
use crate::memory::Keeper;
use crate::prove::{Proof, Showing};
use crate::runs::{Subject, for_each_test};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use value_spectra::internal::{ArchiveWriter, Case, CaseId, Catalog};
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::{Build, Result, Test};

pub(super) fn by_id(build: &Build) -> BTreeMap<&CaseId, &Test> {
    build.tests.iter().map(|test| (&test.id, test)).collect()
}

/// The keys of the functions that each test called on the new version.
type Called = BTreeMap<CaseId, Vec<String>>;

pub(super) struct Suite<'a> {
    pub diff: &'a Diff<'a>,
    pub new: &'a Build,
    pub new_tests: BTreeMap<&'a CaseId, &'a Test>,
    pub comparer: Comparer<'a>,
    lent: &'a Lent,
    pub keeper: &'a Keeper,
    called: Mutex<Called>,
    showings: Mutex<BTreeMap<CaseId, Showing>>,
    hangs: Hangs,
    ended_early: Mutex<BTreeSet<CaseId>>,
    began: Instant,
}

impl<'a> Suite<'a> {
    pub fn new(
        diff: &'a Diff<'a>,
        base: &'a Catalog,
        new: &'a Build,
        lent: &'a Lent,
        keeper: &'a Keeper,
        began: Instant,
    ) -> Suite<'a> {
        let mut comparer = Comparer::new(base, &new.catalog, diff.criteria);
        comparer.doubts_all |= diff.versions[1].names_changed_data(diff.versions[0]);
        Suite {
            diff,
            new,
            new_tests: by_id(new),
            comparer,
            lent,
            keeper,
            called: Mutex::default(),
            showings: Mutex::default(),
            hangs: Hangs::default(),
            ended_early: Mutex::default(),
            began,
        }
    }

    pub fn start_new(&self, id: &CaseId, base: Option<&Case>) -> Result<Option<Subject<'a>>> {
        let start = |test| self.hangs.start(self.new, test, self.diff.plan, base.map(Case::first));
        let subject = self.new_tests.get(id).copied().map(start).transpose()?;
        if subject.as_ref().is_some_and(|own| own.is_ended_early) {
            self.ended_early.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone());
        }
        subject.iter().for_each(|own| self.note_called(&own.case));
        Ok(subject)
    }

    fn note_called(&self, case: &Case) {
        if case.id.kind != "input" {
            let mut called = self.called.lock().unwrap_or_else(PoisonError::into_inner);
            called.insert(case.id.clone(), case.first().called.clone());
        }
    }

    /// Lets a test's run on the base stand for both versions.
    pub fn reuse(&self, base: &Case) -> Result<TestComparison> {
        self.note_called(base);
        let mut compared = self.comparer.test(Some(base), Some(base))?;
        compared.test.reused = true;
        Ok(compared)
    }

    pub fn for_each<T: Send>(
        &self,
        ids: &[&CaseId],
        place: &str,
        job: impl Fn(&CaseId) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let count = ids
            .iter()
            .filter(|id| self.new_tests.get(**id).is_some_and(|test| test.excuse.is_none()))
            .count();
        let progress = self.diff.project.progress;
        progress.status(
            "Running",
            &format!("{count} {} on {place}", if count == 1 { "test" } else { "tests" }),
        );
        for_each_test(ids, self.diff.plan.jobs_for(self.new), progress, |id| job(id))
    }

    /// Runs each test on the base, and on the new version unless `edit` spares it.
    pub fn run_both(
        &self,
        base_build: &'a Build,
        ids: &[&CaseId],
        store: Option<&ArchiveWriter>,
        edit: Option<&TracedEdit>,
    ) -> Result<Vec<TestComparison>> {
        let (base_tests, sightings, standings) =
            (by_id(base_build), Sightings::default(), Standings::default());
        self.for_each(ids, "both versions", |id| {
            // The test of a mended hang would hang on the base, so the new version sets its time.
            let early =
                self.lent.is_added(id).map(|_| self.start_new(id, None)).transpose()?.flatten();
            let usual = early.as_ref().map(|new| new.case.first());
            let base = base_tests
                .get(id)
                .map(|test| Subject::start(base_build, test, self.diff.plan, usual))
                .transpose()?;
            let base_case = base.as_ref().map(|base| &base.case);
            store.zip(base_case).map(|(store, case)| store.add(case)).transpose()?;
            if let Some(case) = base_case.filter(|case| edit.is_some_and(|edit| edit.spares(case)))
            {
                return self.reuse(case);
            }
            let (mut compared, cases) = match (
                early.map_or_else(|| self.start_new(id, base_case), |new| Ok(Some(new)))?,
                base,
            ) {
                (Some(new), Some(base)) => {
                    let (compared, subjects) = confirm(
                        &self.comparer,
                        base,
                        new,
                        self.diff.flakes.has(id),
                        &sightings,
                        &standings,
                    )?;
                    if compared.test.deviated {
                        self.showings
                            .lock()
                            .unwrap_or_else(PoisonError::into_inner)
                            .insert((*id).clone(), Showing::of(&subjects));
                    }
                    (compared, subjects.map(|subject| Some(subject.case)))
                }
                (new, base) => {
                    let cases = [base, new].map(|subject| Some(subject?.case));
                    (self.comparer.test(cases[0].as_ref(), cases[1].as_ref())?, cases)
                }
            };
            match sightings.is_familiar(&compared) {
                true => compared.abridge(),
                false => self.keeper.add(&compared, cases.each_ref().map(Option::as_ref))?,
            }
            sightings.add(&compared, self.diff.project.progress);
            Ok(compared)
        })
    }

    /// The base was built if any test deviates.
    pub fn finish(
        self,
        compared: Vec<TestComparison>,
        base: Option<&Build>,
    ) -> Result<(Comparison, Called)> {
        let mut comparison = self.comparer.suite(compared);
        for test in &mut comparison.tests {
            test.known_flake = self.diff.flakes.has(&test.id);
            if let Some(is_added) = self.lent.is_added(&test.id) {
                (test.is_lent, test.added, test.edited) =
                    (true, test.added || is_added, test.edited || !is_added);
            }
        }
        let early = self.ended_early.into_inner().unwrap_or_else(PoisonError::into_inner).len();
        comparison.notes.extend((early > 0).then(|| format!("{early} of the tests that hang were ended early, since they were stuck where others had waited out their time")));
        let Diff { project, versions, plan, criteria, proves, .. } = *self.diff;
        if !plan.is_confined {
            mark_harmed(project, versions[1], self.new, plan, &mut comparison)?;
        }
        if let Some(base) = base.filter(|_| proves) {
            let (showings, elapsed) = (
                &self.showings.into_inner().unwrap_or_else(PoisonError::into_inner),
                self.began.elapsed(),
            );
            Proof {
                project,
                versions,
                builds: [base, self.new],
                options: &plan.options,
                criteria,
                showings,
                elapsed,
            }
            .run(&mut comparison)?;
        }
        Ok((comparison, self.called.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}

//! Runs each test on both versions, and compares it as soon as both are done.
//!
//! One test never runs on both at once, since it may own a port or a file.

use crate::confirm::{confirm, needs_confirming};
use crate::subject::Subject;
use crate::{Criteria, Keeper, Plan, for_each_test};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Archive, ArchiveWriter, Case, CaseId, Catalog};
use value_spectra_compare::internal::{Comparer, Conclusion, Verdict};
use value_spectra_runner::{Build, Project, Result, Slot, Snapshot, Test};

/// A comparison to make.
pub struct Diff<'a> {
    /// The workspace.
    pub project: &'a Project<'a>,
    /// The base version and the new one.
    pub versions: [&'a Snapshot; 2],
    /// How to run the tests.
    pub plan: &'a Plan,
    /// How to judge them.
    pub criteria: &'a Criteria,
    /// Let a stored recording of the base stand in for it until a test differs.
    pub reuse: bool,
}

impl Diff<'_> {
    /// Compares the versions, and leaves what differs with `keeper`.
    pub fn run(&self, keeper: Keeper) -> Result<Conclusion> {
        let Diff { project, versions: [base, new], plan, .. } = *self;
        let place = project.cached_recording(base, &plan.options, &(plan.seeded, plan.timeout))?;
        // A stored recording that does not open is made again.
        let stored =
            place.as_ref().filter(|_| self.reuse).and_then(|path| Archive::open(path).ok());
        let Some(stored) = stored else {
            let [base, new] = project.build_both(self.versions, &plan.options)?;
            let suite = Suite::new(self, &base.catalog, &new, keeper);
            let ids: BTreeSet<_> =
                base.tests.iter().chain(&new.tests).map(|test| &test.id).collect();
            let writer = place.as_deref().map(ArchiveWriter::create).transpose()?;
            let verdicts = suite.run_both(&base, &Vec::from_iter(ids), writer.as_ref())?;
            writer.map(|writer| writer.finish(&base.catalog)).transpose()?;
            return suite.conclude(verdicts);
        };
        let new = project.build(new, Slot::New, &plan.options)?;
        project.progress.status("Reusing", &format!("the recording of {}", base.label));
        let suite = Suite::new(self, &stored.catalog, &new, keeper);
        let (doubtful, mut verdicts): (Vec<_>, Vec<_>) =
            suite.screen(&stored)?.into_iter().partition(needs_confirming);
        if !doubtful.is_empty() {
            let base = project.build(base, Slot::Base, &plan.options)?;
            let ids: Vec<_> = doubtful.iter().map(|verdict| &verdict.test.id).collect();
            verdicts.append(&mut suite.run_both(&base, &ids, None)?);
        }
        suite.conclude(verdicts)
    }
}

fn by_id(build: &Build) -> BTreeMap<&CaseId, &Test> {
    build.tests.iter().map(|test| (&test.id, test)).collect()
}

struct Suite<'a> {
    diff: &'a Diff<'a>,
    base: &'a Catalog,
    new: &'a Build,
    new_tests: BTreeMap<&'a CaseId, &'a Test>,
    comparer: Comparer<'a>,
    keeper: Keeper,
}

impl<'a> Suite<'a> {
    fn new(diff: &'a Diff<'a>, base: &'a Catalog, new: &'a Build, keeper: Keeper) -> Suite<'a> {
        let comparer =
            Comparer::new(base, &new.catalog, diff.criteria.spectrum, &diff.criteria.rules);
        Suite { diff, base, new, new_tests: by_id(new), comparer, keeper }
    }

    fn start_new(&self, id: &CaseId, base: Option<&Case>) -> Result<Option<Subject<'a>>> {
        let start = |test| Subject::start(self.new, test, self.diff.plan, base.map(Case::first));
        self.new_tests.get(id).copied().map(start).transpose()
    }

    fn for_each(
        &self,
        ids: &[&CaseId],
        place: &str,
        job: impl Fn(&CaseId) -> Result<Verdict> + Sync,
    ) -> Result<Vec<Verdict>> {
        let count = ids
            .iter()
            .filter(|id| self.new_tests.get(**id).is_some_and(|test| test.excuse.is_none()))
            .count();
        let progress = self.diff.project.progress;
        progress.status(
            "Running",
            &format!("{count} {} on {place}", if count == 1 { "test" } else { "tests" }),
        );
        for_each_test(ids, self.diff.plan.jobs, progress, |id| job(id))
    }

    /// Runs each test once on the new version.
    fn screen(&self, stored: &Archive) -> Result<Vec<Verdict>> {
        let ids: BTreeSet<_> = stored.ids().chain(self.new_tests.keys().copied()).collect();
        self.for_each(&Vec::from_iter(ids), &self.new.catalog.label, |id| {
            let base = stored.case(id)?;
            let new = self.start_new(id, base.as_ref())?.map(|new| new.case);
            let verdict = self.comparer.case(base.as_ref(), new.as_ref())?;
            if !needs_confirming(&verdict) {
                self.keeper.add(&verdict, [base.as_ref(), new.as_ref()])?;
            }
            Ok(verdict)
        })
    }

    fn run_both(
        &self,
        base_build: &'a Build,
        ids: &[&CaseId],
        store: Option<&ArchiveWriter>,
    ) -> Result<Vec<Verdict>> {
        let base_tests = by_id(base_build);
        self.for_each(ids, "both versions", |id| {
            let base = base_tests
                .get(id)
                .map(|test| Subject::start(base_build, test, self.diff.plan, None))
                .transpose()?;
            let base_case = base.as_ref().map(|base| &base.case);
            store.zip(base_case).map(|(store, case)| store.add(case)).transpose()?;
            let (verdict, cases) = match (self.start_new(id, base_case)?, base) {
                (Some(new), Some(base)) => confirm(&self.comparer, base, new)
                    .map(|(verdict, cases)| (verdict, cases.map(Some)))?,
                (new, base) => {
                    let cases = [base, new].map(|subject| Some(subject?.case));
                    (self.comparer.case(cases[0].as_ref(), cases[1].as_ref())?, cases)
                }
            };
            self.keeper.add(&verdict, cases.each_ref().map(Option::as_ref)).map(|()| verdict)
        })
    }

    fn conclude(self, verdicts: Vec<Verdict>) -> Result<Conclusion> {
        let conclusion = self.comparer.conclude(verdicts);
        self.keeper.finish([self.base, &self.new.catalog], &conclusion).map(|()| conclusion)
    }
}

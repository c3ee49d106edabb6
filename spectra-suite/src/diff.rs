//! Runs each test on both versions, and compares it as soon as both are done.
//!
//! One test never runs on both at once, since it may own a port or a file.

use crate::confirm::{confirm, needs_confirming};
use crate::subject::Subject;
use crate::{Criteria, Plan, for_each_test};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Archive, ArchiveWriter, Case, CaseId};
use value_spectra_compare::internal::{Comparer, Conclusion, Verdict};
use value_spectra_runner::{Build, Project, Result, Slot, Snapshot, Test};

/// Compares `base` with `new`. With `reuse`, a stored recording of `base` stands in for it until a
/// test differs.
pub fn diff(
    project: &Project<'_>,
    [base, new]: [&Snapshot; 2],
    plan: &Plan,
    criteria: &Criteria,
    reuse: bool,
) -> Result<Conclusion> {
    let place = project.cached_recording(base, &plan.options, &(plan.seeded, plan.timeout))?;
    // A stored recording that does not open is made again.
    let stored = place.as_ref().filter(|_| reuse).and_then(|path| Archive::open(path).ok());
    let new_build = project.build(new, Slot::New, &plan.options)?;
    let suite = Suite { project, plan, criteria, new: &new_build, new_tests: by_id(&new_build) };
    let Some(stored) = stored else {
        let base_build = project.build(base, Slot::Base, &plan.options)?;
        let comparer = suite.comparer(&base_build.catalog);
        let ids: BTreeSet<_> =
            base_build.tests.iter().chain(&new_build.tests).map(|test| &test.id).collect();
        let writer = place.as_deref().map(ArchiveWriter::create).transpose()?;
        let verdicts =
            suite.run_both(&comparer, &base_build, &Vec::from_iter(ids), writer.as_ref())?;
        writer.map(|writer| writer.finish(&base_build.catalog)).transpose()?;
        return Ok(comparer.conclude(verdicts));
    };
    project.progress.status("Reusing", &format!("the recording of {}", base.label));
    let comparer = suite.comparer(&stored.catalog);
    let ids: BTreeSet<_> = stored.ids().chain(suite.new_tests.keys().copied()).collect();
    let ids = Vec::from_iter(ids);
    let screened = ids.iter().copied().zip(suite.run_new(&comparer, &stored, &ids)?);
    let (doubtful, settled): (Vec<_>, Vec<_>) =
        screened.partition(|(_, verdict)| needs_confirming(verdict));
    let mut verdicts: Vec<_> = settled.into_iter().map(|test| test.1).collect();
    if !doubtful.is_empty() {
        let base_build = project.build(base, Slot::Base, &plan.options)?;
        verdicts.append(&mut suite.run_both(
            &comparer,
            &base_build,
            &doubtful.iter().map(|test| test.0).collect::<Vec<_>>(),
            None,
        )?);
    }
    Ok(comparer.conclude(verdicts))
}

fn by_id(build: &Build) -> BTreeMap<&CaseId, &Test> {
    build.tests.iter().map(|test| (&test.id, test)).collect()
}

struct Suite<'a> {
    project: &'a Project<'a>,
    plan: &'a Plan,
    criteria: &'a Criteria,
    new: &'a Build,
    new_tests: BTreeMap<&'a CaseId, &'a Test>,
}

impl<'a> Suite<'a> {
    fn comparer(&self, base: &'a value_spectra::internal::Catalog) -> Comparer<'a> {
        Comparer::new(base, &self.new.catalog, self.criteria.spectrum, &self.criteria.rules)
    }

    fn start_new(&self, id: &CaseId, base: Option<&Case>) -> Result<Option<Subject<'a>>> {
        self.new_tests
            .get(id)
            .map(|test| Subject::start(self.new, test, self.plan, base.map(Case::first)))
            .transpose()
    }

    fn announce(&self, ids: &[&CaseId], place: &str) {
        let count = ids
            .iter()
            .filter(|id| self.new_tests.get(**id).is_some_and(|test| test.excuse.is_none()))
            .count();
        self.project.progress.status(
            "Running",
            &format!("{count} {} on {place}", if count == 1 { "test" } else { "tests" }),
        );
    }

    fn run_new(
        &self,
        comparer: &Comparer<'_>,
        stored: &Archive,
        ids: &[&CaseId],
    ) -> Result<Vec<Verdict>> {
        self.announce(ids, &self.new.catalog.label);
        for_each_test(ids, self.plan.jobs, self.project.progress, |id| {
            let base = stored.case(id)?;
            let new = self.start_new(id, base.as_ref())?;
            Ok(comparer.case(base.as_ref(), new.as_ref().map(|new| &new.case))?)
        })
    }

    fn run_both(
        &self,
        comparer: &Comparer<'_>,
        base_build: &'a Build,
        ids: &[&CaseId],
        store: Option<&ArchiveWriter>,
    ) -> Result<Vec<Verdict>> {
        self.announce(ids, "both versions");
        let base_tests = by_id(base_build);
        for_each_test(ids, self.plan.jobs, self.project.progress, |id| {
            let base = base_tests
                .get(id)
                .map(|test| Subject::start(base_build, test, self.plan, None))
                .transpose()?;
            let base_case = base.as_ref().map(|base| &base.case);
            store.zip(base_case).map(|(store, case)| store.add(case)).transpose()?;
            match (self.start_new(id, base_case)?, base) {
                (Some(new), Some(base)) => confirm(comparer, base, new),
                (new, base) => Ok(comparer.case(
                    base.as_ref().map(|base| &base.case),
                    new.as_ref().map(|new| &new.case),
                )?),
            }
        })
    }
}

//! Runs each test on both versions, and compares it as soon as both are done.
//!
//! One test never runs on both at once, since it may own a port or a file.

use super::affected;
use super::confirm::{confirm, needs_reruns};
use super::plain::mark_harmed;
use super::sightings::Sightings;
use crate::memory::{Flakes, Keeper};
use crate::prove::{Proof, Showing};
use crate::runs::{Plan, Subject, for_each_test};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use value_spectra::internal::{Archive, ArchiveWriter, Case, CaseId, Catalog, Outcome};
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Comparer, Criteria, TestComparison};
use value_spectra_runner::{Build, Doing, Project, Result, Slot, Snapshot, Test};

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
    /// Which tests to run.
    pub selection: Selection<'a>,
    /// The tests that are known to be flaky.
    pub flakes: &'a Flakes,
    /// Test each root by experiment.
    pub proves: bool,
}

/// Which of the tests that the plan selects are run.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection<'a> {
    /// All.
    All,
    /// Those that the edit can reach.
    Affected,
    /// These.
    Only(&'a BTreeSet<CaseId>),
}

impl Diff<'_> {
    /// Compares the versions, and leaves what differs with `keeper`.
    pub fn run(&self, keeper: Keeper) -> Result<Comparison> {
        let Diff { project, versions: [base, _], plan, .. } = *self;
        let place = project.cached_recording(base, &plan.options, &(plan.seeded, plan.timeout))?;
        // A stored recording that does not open is made again.
        if let Some(stored) =
            place.as_ref().filter(|_| self.reuse).and_then(|path| Archive::open(path).ok())
        {
            project.progress.status("Reusing", &format!("the recording of {}", base.label));
            return self.against(&stored, keeper);
        }
        if self.selection == Selection::Affected {
            let folder = tempfile::tempdir().doing("create a folder in", std::env::temp_dir())?;
            return self
                .against(&self.record_base(&place.unwrap_or(folder.path().join("base")))?, keeper);
        }
        let began = Instant::now();
        let mut builds = project.build_both(self.versions, &plan.options)?;
        builds.iter_mut().for_each(|build| self.narrow(build));
        let [base, new] = &builds;
        let suite = Suite::new(self, &base.catalog, new, keeper, began);
        let ids: BTreeSet<_> = base.tests.iter().chain(&new.tests).map(|test| &test.id).collect();
        let place = place.filter(|_| self.selection == Selection::All);
        let writer = place.as_deref().map(ArchiveWriter::create).transpose()?;
        let compared = suite.run_both(base, &Vec::from_iter(ids), writer.as_ref())?;
        writer.map(|writer| writer.finish(&base.catalog)).transpose()?;
        suite.finish(compared, Some(base))
    }

    fn against(&self, stored: &Archive, keeper: Keeper) -> Result<Comparison> {
        let Diff { project, versions: [base, new], plan, .. } = *self;
        let began = Instant::now();
        let mut new = project.build(new, Slot::New, &plan.options)?;
        self.narrow(&mut new);
        let note = (self.selection == Selection::Affected)
            .then(|| affected::select(&mut new, stored, self.versions))
            .transpose()?;
        let suite = Suite::new(self, &stored.catalog, &new, keeper, began);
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
        let mut comparison = suite.finish(compared, base.as_ref())?;
        comparison.notes.extend(note);
        Ok(comparison)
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
    showings: Mutex<BTreeMap<CaseId, Showing>>,
    began: Instant,
}

impl<'a> Suite<'a> {
    fn new(
        diff: &'a Diff<'a>,
        base: &'a Catalog,
        new: &'a Build,
        keeper: Keeper,
        began: Instant,
    ) -> Suite<'a> {
        let mut comparer = Comparer::new(base, &new.catalog, diff.criteria);
        comparer.doubts_all |= diff.versions[1].names_changed_data(diff.versions[0]);
        Suite {
            diff,
            base,
            new,
            new_tests: by_id(new),
            comparer,
            keeper,
            showings: Mutex::default(),
            began,
        }
    }

    fn start_new(&self, id: &CaseId, base: Option<&Case>) -> Result<Option<Subject<'a>>> {
        let start = |test| Subject::start(self.new, test, self.diff.plan, base.map(Case::first));
        self.new_tests.get(id).copied().map(start).transpose()
    }

    fn for_each(
        &self,
        ids: &[&CaseId],
        place: &str,
        job: impl Fn(&CaseId) -> Result<TestComparison> + Sync,
    ) -> Result<Vec<TestComparison>> {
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

    /// Runs each test once on the new version.
    fn screen(&self, stored: &Archive) -> Result<Vec<TestComparison>> {
        let ids: BTreeSet<_> = stored.ids().chain(self.new_tests.keys().copied()).collect();
        self.for_each(&Vec::from_iter(ids), &self.new.catalog.label, |id| {
            let base = stored.case(id)?;
            let new = self.start_new(id, base.as_ref())?.map(|new| new.case);
            let compared = self.comparer.test(base.as_ref(), new.as_ref())?;
            if !needs_reruns(&self.comparer, &compared) {
                self.keeper.add(&compared, [base.as_ref(), new.as_ref()])?;
            }
            Ok(compared)
        })
    }

    fn run_both(
        &self,
        base_build: &'a Build,
        ids: &[&CaseId],
        store: Option<&ArchiveWriter>,
    ) -> Result<Vec<TestComparison>> {
        let (base_tests, sightings) = (by_id(base_build), Sightings::default());
        self.for_each(ids, "both versions", |id| {
            let base = base_tests
                .get(id)
                .map(|test| Subject::start(base_build, test, self.diff.plan, None))
                .transpose()?;
            let base_case = base.as_ref().map(|base| &base.case);
            store.zip(base_case).map(|(store, case)| store.add(case)).transpose()?;
            let (mut compared, cases) = match (self.start_new(id, base_case)?, base) {
                (Some(new), Some(base)) => {
                    let (compared, subjects) =
                        confirm(&self.comparer, base, new, self.diff.flakes.has(id), &sightings)?;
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
    fn finish(self, compared: Vec<TestComparison>, base: Option<&Build>) -> Result<Comparison> {
        let mut comparison = self.comparer.suite(compared);
        comparison
            .tests
            .iter_mut()
            .for_each(|test| test.known_flake = self.diff.flakes.has(&test.id));
        let Diff { project, versions, plan, criteria, proves, .. } = *self.diff;
        mark_harmed(project, versions[1], self.new, plan, &mut comparison)?;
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
        self.keeper.finish([self.base, &self.new.catalog], &comparison).map(|()| comparison)
    }
}

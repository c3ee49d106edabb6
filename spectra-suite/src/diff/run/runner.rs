//! Runs each test on both versions, and compares it as soon as both are done.
//!
//! One test never runs on both at once, since it may own a port or a file. Different tests do, but one
//! that fails starts again when nothing else runs: under cargo, it may take turns with others.

use super::affected::TracedEdit;
use super::first_look::FirstLook;
use super::hangs::Hangs;
use super::reruns::Reruns;
use super::result::{Ran, TestResult};
use super::roots_seen::RootsSeenSoFar;
use super::second_build::SecondBuilds;
use crate::diff::built::Built;
use crate::diff::request::{Diff, NewTests, Selection};
use crate::memory::LastWriter;
use crate::prove::HowItRan;
use crate::runs::{Plan, Subject, fails_only_with_its_seed, for_each_test};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Case, CaseId, Outcome, Run};
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::{Result, Test};

const BASE: usize = 0;
const NEW: usize = 1;

pub(in crate::diff) struct Runner<'a> {
    diff: &'a Diff<'a>,
    built: &'a Built,
    comparer: &'a Comparer<'a>,
    last: &'a LastWriter,
    /// Each version's tests that are to run.
    tests: [BTreeMap<&'a CaseId, &'a Test>; 2],
    /// Where a test that does not run the edit is spared its second run, the edit; or else why it may
    /// reach any test.
    edit: Option<std::result::Result<TracedEdit, String>>,
    /// The tests that have passed without running the edit, and so are not recorded.
    untouched: BTreeSet<&'a CaseId>,
    /// Where only the edit is recorded.
    first_look: Option<&'a FirstLook<'a>>,
    is_one_version: bool,
    hangs: Hangs,
    roots_seen: RootsSeenSoFar,
    second_builds: SecondBuilds<'a>,
}

/// Whether other tests run meanwhile.
#[derive(Clone, Copy, PartialEq)]
enum Company {
    Others,
    Alone,
}

/// A test's runs on each version that ran it, and what they show.
type Compared<'a> = (TestComparison, [Option<Subject<'a>>; 2]);

impl<'a> Runner<'a> {
    pub fn new(
        diff: &'a Diff<'a>,
        built: &'a Built,
        comparer: &'a Comparer<'a>,
        last: &'a LastWriter,
    ) -> Runner<'a> {
        let is_selected = |test: &&Test| match diff.selection {
            Selection::Only(chosen) => test.excuse.is_none() && chosen.contains(&test.id),
            // Failing to compile on the base asks for nothing.
            _ if diff.new_tests == NewTests::OnBoth => test.has_program(),
            Selection::All | Selection::Affected => test.excuse.is_none(),
        };
        let tests = built.builds.each_ref().map(|build| {
            build.tests.iter().filter(is_selected).map(|test| (&test.id, test)).collect()
        });
        Runner {
            diff,
            built,
            comparer,
            last,
            tests,
            edit: (diff.selection == Selection::Affected || built.is_one_build)
                .then(|| TracedEdit::find(comparer, built)),
            untouched: BTreeSet::new(),
            first_look: None,
            is_one_version: built.versions[0].is_same_as(&built.versions[1]),
            hangs: Hangs::default(),
            roots_seen: RootsSeenSoFar::default(),
            second_builds: SecondBuilds::new(diff, built),
        }
    }

    /// Leaves out the tests that are known to be `untouched` by the edit. One always runs, which shows
    /// that recording works.
    pub fn sparing(mut self, untouched: &'a BTreeSet<CaseId>) -> Runner<'a> {
        let on_both = |id: &&CaseId| self.tests.iter().all(|tests| tests.contains_key(id));
        self.untouched = untouched.iter().filter(on_both).collect();
        if self.untouched.len() == self.tests[NEW].len() {
            self.untouched.pop_first();
        }
        self
    }

    /// For builds that record only the edit. It may stop once `first_look` needs whole trees.
    pub fn taking(self, first_look: &'a FirstLook<'a>) -> Runner<'a> {
        Runner { first_look: Some(first_look), ..self }
    }

    /// Those of `tests` that do not run the edit in a process of their own either.
    pub fn untouched_alone(&self, tests: &BTreeSet<CaseId>) -> Result<BTreeSet<CaseId>> {
        let tests = Vec::from_iter(tests.iter().filter_map(|id| self.tests[BASE].get(id)));
        let (base, Diff { plan, project, .. }) = (&self.built.builds[BASE], self.diff);
        let spared = for_each_test(&tests, plan.jobs_for(base), project.progress, |test| {
            let subject = self.hangs.begin_patiently(base, test, &self.plan_for(&test.id))?;
            Ok(subject.filter(|subject| self.is_spared(subject)).map(|_| test.id.clone()))
        })?;
        Ok(spared.into_iter().flatten().collect())
    }

    /// A result for every test that either version has, unless one needs whole trees.
    pub fn run_all(&self) -> Result<Ran> {
        let progress = self.diff.project.progress;
        let ids = Vec::from_iter(
            self.tests[NEW].keys().copied().filter(|id| !self.untouched.contains(id)),
        );
        let tests = |count| format!("{count} {}", if count == 1 { "test" } else { "tests" });
        progress.status("Running", &format!("{} on both versions", tests(ids.len())));
        let jobs = self.diff.plan.jobs_for(&self.built.builds[NEW]);
        let first = for_each_test(&ids, jobs, progress, |id| {
            let goes_on = self.first_look.is_none_or(FirstLook::goes_on);
            if goes_on { self.showing(id, || self.run_among_others(id)) } else { Ok(None) }
        })?;
        let goes_on = || !self.first_look.is_some_and(FirstLook::needs_whole_trees);
        let failing = Vec::from_iter(
            ids.iter().zip(&first).filter(|each| each.1.is_none()).map(|each| *each.0),
        );
        if !failing.is_empty() && goes_on() {
            progress.status(
                "Running",
                &format!("{} that failed, with no other beside it", tests(failing.len())),
            );
        }
        let alone = for_each_test(&failing, 1, progress, |id| {
            goes_on().then(|| self.showing(id, || self.run_alone(id))).transpose()
        })?;
        let mut results = Vec::from_iter(alone.into_iter().chain(first).flatten());

        let ran = results.iter().filter(|result| result.compared.test.new.ran()).count();
        let affected =
            self.edit.as_ref().filter(|_| self.diff.selection == Selection::Affected).map(|edit| {
                match edit {
                    Ok(_) => format!(
                        "--affected ran {ran} of {} tests; the others call no edited function",
                        ids.len()
                    ),
                    Err(reason) => format!("--affected ran every test: {reason}"),
                }
            });
        let all = self.built.builds.iter().flat_map(|build| &build.tests).map(|test| &test.id);
        for id in BTreeSet::from_iter(all.filter(|id| !self.tests[NEW].contains_key(id))) {
            results.push(self.keep(self.compare(id, [None, None])?)?);
        }
        for &id in &self.untouched {
            let TestResult { compared, .. } =
                TestResult::unrecorded(self.comparer, id, Outcome::Passed)?;
            results.push(self.keep((compared, [None, None]))?);
        }
        let notes = affected.into_iter().chain(self.hangs.note()).collect();
        Ok(Ran { results, notes })
    }

    /// Lets the user know of a test while its `runs` go on.
    fn showing<T>(&self, id: &CaseId, runs: impl FnOnce() -> T) -> T {
        self.diff.project.progress.running(&id.name, true);
        let result = runs();
        self.diff.project.progress.running(&id.name, false);
        result
    }

    /// Nothing, if the test failed in any run.
    fn run_among_others(&self, id: &CaseId) -> Result<Option<TestResult>> {
        let plan = self.plan_for(id);
        let subjects = match self.start_cheaply(id, &plan)? {
            Some(subjects) => subjects,
            None => self.start_both(id, &plan, Company::Others)?,
        };
        let failed = || self.first_look.inspect(|look| look.note_failure(id)).and(None);
        if let (Some(look), [Some(base), Some(new)]) = (self.first_look, &subjects)
            && base.case.first().outcome == Outcome::Passed
            && new.has_failed()
            && !self.diff.flakes.has(id)
        {
            look.note_new_failure(id);
        }
        if subjects.iter().flatten().any(Subject::has_failed) {
            return Ok(failed());
        }
        let compared = self.compare(id, subjects)?;
        let has_failed = compared.1.iter().flatten().any(Subject::has_failed);
        if has_failed { Ok(failed()) } else { self.keep(compared).map(Some) }
    }

    fn run_alone(&self, id: &CaseId) -> Result<TestResult> {
        let mut plan = self.plan_for(id);
        // A test that names something at random, and leaves it there, can use one seed only once.
        let needs_real_numbers = |side: usize, plan: &Plan| {
            fails_only_with_its_seed(&self.built.builds[side], self.tests[side][id], plan)
        };
        let first_side = if self.tests[BASE].contains_key(id) { BASE } else { NEW };
        plan.seeded &= !needs_real_numbers(first_side, &plan)?;
        let mut compared = self.compare(id, self.start_both(id, &plan, Company::Alone)?)?;
        let has_flaked = compared.1[NEW].as_ref().is_some_and(|new| new.case.is_flaky());
        if has_flaked && needs_real_numbers(NEW, &plan)? {
            plan.seeded = false;
            compared = self.compare(id, self.start_both(id, &plan, Company::Alone)?)?;
        }
        Ok(TestResult { was_restarted: true, ..self.keep(compared)? })
    }

    /// What is confined on the base is confined on the new version too, or their values would differ.
    fn plan_for(&self, id: &CaseId) -> Plan {
        let is_untried = self.tests[BASE].contains_key(id) && self.built.given.may_reach(id);
        let is_confined = self.diff.plan.is_confined || (is_untried && !self.diff.is_unconfined);
        let may_need_others = !self.first_look.is_some_and(|look| look.has_failed_in_long_run(id));
        Plan { is_confined, may_need_others, ..self.diff.plan.clone() }
    }

    /// In a first look, one run of each version, where that tells enough.
    fn start_cheaply(&self, id: &CaseId, plan: &Plan) -> Result<Option<[Option<Subject<'a>>; 2]>> {
        let Some((look, test)) = self.first_look.zip(self.tests[BASE].get(id)) else {
            return Ok(None);
        };
        let Some(base) = look.run(BASE, test, plan, None)? else { return Ok(None) };
        if self.is_spared(&base) {
            return Ok(Some(self.spare(base)));
        }
        let new = look.run(NEW, self.tests[NEW][id], plan, Some(base.case.first()))?;
        Ok(new.map(|new| [Some(base), Some(new)]))
    }

    /// Whether a test need not run on the new version, after this run on the `base`.
    fn is_spared(&self, base: &Subject<'_>) -> bool {
        self.edit.iter().flatten().any(|edit| edit.spares(&base.case))
    }

    /// `--affected` skips such a test. Otherwise there is one build, so it was a run of both versions.
    fn spare(&self, base: Subject<'a>) -> [Option<Subject<'a>>; 2] {
        self.first_look.inspect(|look| look.note_unreached(&base.case.id));
        let new = (self.diff.selection != Selection::Affected).then(|| base.clone());
        [Some(base), new]
    }

    /// The first runs. The version that goes first sets the time limit of the other.
    fn start_both(
        &self,
        id: &CaseId,
        plan: &Plan,
        company: Company,
    ) -> Result<[Option<Subject<'a>>; 2]> {
        let start = |side: usize, other: Option<&Run>| {
            let subject =
                Subject::begin(&self.built.builds[side], self.tests[side][id], plan, other)?;
            self.complete(subject, plan, other, company)
        };
        let Some(&test) = self.tests[BASE].get(id) else {
            return Ok([None, Some(start(NEW, None)?)]);
        };
        // A test that comes with the edit may be that of a mended hang.
        let base = match self.built.given.is_added(id) {
            None => self.hangs.begin_patiently(&self.built.builds[BASE], test, plan)?,
            Some(_) => None,
        };
        let Some(base) = base else {
            let new = start(NEW, None)?;
            return Ok([Some(start(BASE, Some(new.case.first()))?), Some(new)]);
        };
        let base = self.complete(base, plan, None, company)?;
        if self.is_spared(&base) {
            return Ok(self.spare(base));
        }
        if company == Company::Others && base.has_failed() {
            return Ok([Some(base), None]);
        }
        let (usual, new_test) = (base.case.first(), self.tests[NEW][id]);
        let new = match self.hangs.end_early(&self.built.builds[NEW], new_test, plan, usual)? {
            Some(stuck) => stuck,
            None => {
                start(NEW, Some(usual)).and_then(|new| self.hangs.add(&new, usual).map(|()| new))?
            }
        };
        Ok([Some(base), Some(new)])
    }

    fn complete(
        &self,
        mut subject: Subject<'a>,
        plan: &Plan,
        other: Option<&Run>,
        company: Company,
    ) -> Result<Subject<'a>> {
        if company == Company::Alone || !subject.has_failed() {
            subject.complete(plan, other)?;
        }
        Ok(subject)
    }

    fn compare(&self, id: &CaseId, subjects: [Option<Subject<'a>>; 2]) -> Result<Compared<'a>> {
        if let [Some(base), Some(new)] = subjects {
            let reruns = Reruns {
                comparer: self.comparer,
                roots_seen: &self.roots_seen,
                second_builds: self.first_look.is_none().then_some(&self.second_builds),
                is_one_version: self.is_one_version,
                is_known_flake: self.diff.flakes.has(id),
            };
            let (compared, subjects) = reruns.settle(base, new)?;
            return Ok((compared, subjects.map(Some)));
        }
        let cases = [BASE, NEW].map(|side| match &subjects[side] {
            Some(subject) => Some(subject.case.clone()),
            None => self.built.builds[side]
                .test(id)
                .map(|test| Case::unrecorded(id.clone(), test.excuse.unwrap_or(Outcome::Skipped))),
        });
        Ok((self.comparer.test(cases[BASE].as_ref(), cases[NEW].as_ref())?, subjects))
    }

    /// Stores the calls of a test that shows anything, and lets go of them.
    fn keep(&self, (compared, mut subjects): Compared<'a>) -> Result<TestResult> {
        let mut result = TestResult::new(compared, cases(&subjects));
        if let [Some(base), Some(new)] = &mut subjects {
            if result.compared.test.deviated {
                result.how_it_ran = Some(HowItRan::of([base, new]));
            } else if self.diff.asks_cargo && result.has_flaked && result.tallies[BASE].failed == 0
            {
                // If plain cargo agrees that this is new, its failing runs show where it begins.
                new.case.runs.retain(|run| run.outcome.is_failure());
                result.compared = self.comparer.test(Some(&base.case), Some(&new.case))?;
            }
        }
        let test = &mut result.compared.test;
        test.known_flake = self.diff.flakes.has(&test.id);
        test.may_expect_more = self.built.given.may_reach(&test.id);
        if let Some(is_added) = self.built.given.is_added(&test.id) {
            test.has_new_text_on_base = true;
            (test.added, test.edited) = (test.added || is_added, test.edited || !is_added);
        }
        if let Some(look) = self.first_look {
            test.reached_product |= !result.called.is_empty();
            look.note(&result);
        }
        match self.roots_seen.is_familiar(&result.compared) {
            true => result.compared.abridge(),
            false => self.last.add(&result.compared, cases(&subjects))?,
        }
        self.roots_seen.count_input(&result.compared, self.diff.project.progress);
        Ok(result)
    }
}

fn cases<'s>(subjects: &'s [Option<Subject<'_>>; 2]) -> [Option<&'s Case>; 2] {
    subjects.each_ref().map(|subject| subject.as_ref().map(|subject| &subject.case))
}

//! Runs each test many times, and names the call where a failing run parts from a passing one.

mod parting;

pub use parting::Parting;

use crate::memory::Flakes;
use crate::runs::{FIRST_TIMEOUT, Plan, for_each_test, labels, runnable, timeout_after};
use parting::parting;
use value_spectra::internal::{CaseId, Run};
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::{Attempt, Build, Detail, Project, Result, Slot, Snapshot, Test};

/// So many runs with each outcome are kept, to tell what varies anyway.
const KEPT: usize = 8;

/// What many runs of a suite showed.
pub struct Flakiness {
    /// The tests that passed and failed.
    pub flaky: Vec<Flake>,
    /// The tests that never passed.
    pub failing: Vec<String>,
    /// The known flakes that did not flake this time.
    pub dormant: Vec<String>,
    /// How many tests ran.
    pub tests: usize,
    /// How often each did.
    pub runs: usize,
}

/// A test that passed and failed.
pub struct Flake {
    /// How reports refer to it.
    pub test: String,
    /// Its whole name.
    pub id: CaseId,
    /// How many of its runs failed.
    pub failures: usize,
    /// It had flaked before.
    pub was_known: bool,
    /// What a failing run said.
    pub failure: String,
    /// Where a failing run parts from a passing one, which stands as the base.
    pub parting: Option<Parting>,
}

/// Runs each test of `snapshot` so many times, and brings `flakes` up to date.
pub fn flaky(
    project: &Project<'_>,
    snapshot: &Snapshot,
    plan: &Plan,
    runs: usize,
    flakes: &mut Flakes,
) -> Result<Flakiness> {
    let build = project.build(snapshot, Slot::New, &plan.options)?;
    let (tests, labels, criteria) = (runnable(&build), labels(&build.tests), Criteria::default());
    let comparer = Comparer::new(&build.catalog, &build.catalog, &criteria);
    project.progress.status("Running", &format!("each test {runs} times"));
    let results = for_each_test(&tests, plan.jobs_for(&build), project.progress, |test| {
        let (kept, failures) = repeat(&build, test, plan, runs, Detail::Harmless)?;
        let Some(failure) =
            kept[1].first().filter(|_| failures < runs).map(|run| run.stderr.clone())
        else {
            return Ok((failures, None));
        };
        let (id, was_known) = (test.id.clone(), flakes.has(&test.id));
        // It is known to be flaky, so bold runs can now show the values that were not safe to read.
        let is_withheld = kept.iter().flatten().any(Run::has_withheld);
        let bold =
            is_withheld.then(|| repeat(&build, test, plan, runs, Detail::Bold)).transpose()?;
        let (kept, detail) = match bold {
            Some((bold, _)) if bold.iter().all(|runs| !runs.is_empty()) => (bold, Detail::Bold),
            _ => (kept, Detail::Harmless),
        };
        let parting = parting(&comparer, &build, test, plan, kept, detail)?;
        Ok((
            failures,
            Some(Flake { test: labels[&id].clone(), id, failures, was_known, failure, parting }),
        ))
    })?;

    let mut found =
        Flakiness { flaky: vec![], failing: vec![], dormant: vec![], tests: tests.len(), runs };
    for (Test { id, .. }, (failures, flake)) in tests.into_iter().zip(results) {
        match flake {
            Some(_) => flakes.flaked(id),
            None => flakes.was_steady(id, runs),
        }
        found.failing.extend((failures == runs).then(|| labels[id].clone()));
        found.dormant.extend((flake.is_none() && flakes.has(id)).then(|| labels[id].clone()));
        found.flaky.extend(flake);
    }
    flakes.save().map(|()| found)
}

/// Some passing runs and some failing ones, and how many failed in all.
fn repeat(
    build: &Build,
    test: &Test,
    plan: &Plan,
    runs: usize,
    detail: Detail,
) -> Result<([Vec<Run>; 2], usize)> {
    let (mut kept, mut failures) = ([vec![], vec![]], 0);
    for variation in 0..runs {
        let timeout = plan.timeout.or(kept[0].first().map(timeout_after)).unwrap_or(FIRST_TIMEOUT);
        let run = build.run(
            test,
            &Attempt { detail, ..Attempt::new(plan.seed(test, variation as u64), timeout) },
        )?;
        failures += usize::from(run.outcome.is_failure());
        let alike = &mut kept[usize::from(run.outcome.is_failure())];
        if alike.len() < KEPT && !alike.iter().any(|earlier: &Run| earlier.is_same_as(&run)) {
            alike.push(run);
        }
    }
    Ok((kept, failures))
}

//! Runs each test many times, and names the call where a failing run parts from a passing one.

use crate::subject::{FIRST_TIMEOUT, timeout_after};
use crate::{Flakes, Plan, for_each_test, labels, runnable};
use value_spectra::internal::{Case, CaseId, Outcome, Run};
use value_spectra_compare::internal::{Comparer, Content, Filter, Mark, Rules, Shown};
use value_spectra_compare::{Reach, Root, Spectrum};
use value_spectra_runner::{Attempt, Build, Project, Result, Slot, Snapshot, Test};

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

/// The first call that tells a failing run from a passing one.
pub enum Parting {
    /// A function of the product is to blame.
    Root(Box<Root>),
    /// Test code made this call differently.
    Call(Box<Shown>),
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
    let (tests, labels, rules) = (runnable(&build), labels(&build.tests), Rules::default());
    let comparer = Comparer::new(&build.catalog, &build.catalog, Spectrum::Tree, &rules);
    project.progress.status("Running", &format!("each test {runs} times"));
    let results = for_each_test(&tests, plan.jobs, project.progress, |test| {
        let (kept, failures) = repeat(&build, test, plan, runs)?;
        let Some(failure) =
            kept[1].first().filter(|_| failures < runs).map(|run| run.stderr.clone())
        else {
            return Ok((failures, None));
        };
        let (id, was_known) = (test.id.clone(), flakes.has(&test.id));
        let parting = parting(&comparer, &build, test, plan, kept)?;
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
fn repeat(build: &Build, test: &Test, plan: &Plan, runs: usize) -> Result<([Vec<Run>; 2], usize)> {
    let (mut kept, mut failures) = ([vec![], vec![]], 0);
    for variation in 0..runs {
        let timeout = plan.timeout.or(kept[0].first().map(timeout_after)).unwrap_or(FIRST_TIMEOUT);
        let run = build.run(test, &Attempt::new(plan.seed(test, variation as u64), timeout))?;
        failures += usize::from(run.outcome.is_failure());
        let alike = &mut kept[usize::from(run.outcome.is_failure())];
        if alike.len() < KEPT && !alike.iter().any(|earlier: &Run| earlier.is_same_as(&run)) {
            alike.push(run);
        }
    }
    Ok((kept, failures))
}

/// Looks first at what never varies while the test passes, then at what one seed keeps steady,
/// and then at anything.
fn parting(
    comparer: &Comparer<'_>,
    build: &Build,
    test: &Test,
    plan: &Plan,
    [passed, failed]: [Vec<Run>; 2],
) -> Result<Option<Parting>> {
    let first = passed[0].clone();
    let again = build
        .run(test, &Attempt::new(first.seed, plan.timeout.unwrap_or(timeout_after(&first))))?;
    let same_seed = [first.clone()]
        .into_iter()
        .chain(Some(again).filter(|run| run.outcome == Outcome::Passed))
        .collect();
    let case = |runs| Case { id: test.id.clone(), runs };
    let failing = case(failed[..1].to_vec());
    for passing in [passed, same_seed, vec![first]].map(case) {
        let roots = comparer.conclude(vec![comparer.case(Some(&passing), Some(&failing))?]).roots;
        if let Some(root) = roots.into_iter().find(|root| root.reach == Reach::Observable) {
            return Ok(Some(Parting::Root(Box::new(root))));
        }
        let rows = comparer.view([&passing, &failing], &[], &Filter::default())?;
        let mut calls =
            rows.into_iter().filter(|row| row.depth > 0).filter_map(|row| match row.content {
                Content::Call(call) => Some(call),
                Content::Fold { .. } => None,
            });
        if let Some(call) = calls.find(|call| matches!(call.mark, Mark::Follower | Mark::Container))
        {
            return Ok(Some(Parting::Call(call)));
        }
    }
    Ok(None)
}

//! Runs the tests that a filter selects, and keeps the one to look at.

use super::lines::{Step, steps_of};
use crate::runs::{Plan, Subject, for_each_test, labels, runnable};
use std::collections::BTreeMap;
use value_spectra::internal::{CallId, Case, Catalog};
use value_spectra_runner::{Project, Result, Slot, Snapshot};

/// A test to look at.
pub struct Trace<'a> {
    /// The workspace.
    pub project: &'a Project<'a>,
    /// The version to run.
    pub version: &'a Snapshot,
    /// How to run the tests.
    pub plan: &'a Plan,
    /// The test's name, or a part of it.
    pub name: &'a str,
    /// The call whose lines are wanted.
    pub call: Option<CallId>,
}

/// What the tests did.
pub struct Traced {
    /// The version's functions.
    pub catalog: Catalog,
    /// Each test that ran, and whether it failed.
    pub tests: BTreeMap<String, bool>,
    /// The first that failed, or the only one.
    pub chosen: Option<(String, Case)>,
    /// The statements of the call that was asked for, unless it has none that can be followed.
    pub steps: Option<Vec<Step>>,
}

impl Trace<'_> {
    /// Runs each test whose name is [`Self::name`]; or, if there is none, each whose name holds that.
    pub fn run(&self) -> Result<Traced> {
        let Trace { project, version, plan, name, call } = *self;
        let build = project.build(version, Slot::New, &plan.options)?;
        let (labels, all) = (labels(&build.tests), runnable(&build));
        let mut tests = Vec::from_iter(
            all.iter().filter(|test| test.id.name == name || labels[&test.id] == name),
        );
        if tests.is_empty() {
            tests.extend(all.iter().filter(|test| labels[&test.id].contains(name)));
        }
        let run = for_each_test(&tests, plan.jobs_for(&build), project.progress, |test| {
            let subject = Subject::start(&build, test, plan)?;
            let has_failed = subject.case.first().outcome.is_failure();
            Ok((
                labels[&test.id].clone(),
                has_failed,
                (has_failed || tests.len() == 1).then_some(subject),
            ))
        })?;
        let tests = run.iter().map(|each| (each.0.clone(), each.1)).collect();
        let mut chosen = run.into_iter().find_map(|(label, _, own)| Some((label, own?)));
        chosen.iter_mut().try_for_each(|own| own.1.print_values().map(drop))?;
        let chosen = chosen.map(|(label, own)| (label, (own.case, own.attempt)));
        let steps = chosen.as_ref().zip(call).map(|((_, (case, attempt)), call)| {
            steps_of(project, version, &build, &plan.options, (case, attempt), call)
        });
        Ok(Traced {
            steps: steps.transpose()?.flatten(),
            catalog: build.catalog,
            tests,
            chosen: chosen.map(|(label, own)| (label, own.0)),
        })
    }
}

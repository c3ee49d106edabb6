//! Chooses few tests that make every execution that the suite makes.

use super::cover::cover;
use crate::runs::{Plan, Subject, for_each_test, runnable};
use std::collections::HashSet;
use value_spectra::internal::{CaseId, Run, digest, mix};
use value_spectra_runner::{Project, Result, Slot, Snapshot};

/// What the chosen tests must keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Preserve {
    /// The hit spectrum.
    Executions,
    /// The functions that are called.
    Functions,
}

/// A smaller suite.
pub struct Minimized {
    /// Its tests, in the suite's order.
    pub tests: Vec<CaseId>,
    /// How many the whole suite has.
    pub of: usize,
    /// How many executions or functions both have.
    pub kept: usize,
    /// How many values a budget left out, so that no choice rests on them.
    pub skipped: u64,
}

/// Runs each test of `snapshot`, and chooses among them.
pub fn minimize(
    project: &Project<'_>,
    snapshot: &Snapshot,
    plan: &Plan,
    preserve: Preserve,
) -> Result<Minimized> {
    let build = project.build(snapshot, Slot::New, &plan.options)?;
    let tests = runnable(&build);
    project.progress.status("Recording", &snapshot.label);
    let results = for_each_test(&tests, plan.jobs_for(&build), project.progress, |test| {
        let mut subject = Subject::start(&build, test, plan)?;
        let mut hits = hits(subject.case.first(), preserve)?;
        if preserve == Preserve::Executions {
            subject.rerun(0)?;
        }
        // An execution that holds a timestamp would make every test seem to be needed.
        if let [first, .., again] = &subject.case.runs[..]
            && !again.is_same_as(first)
        {
            let again = self::hits(again, preserve)?;
            hits.retain(|hit| again.contains(hit));
            hits.extend(self::hits(first, Preserve::Functions)?);
        }
        let run = subject.case.first();
        Ok((Vec::from_iter(hits), (run.after.clone(), run.capture.skipped)))
    })?;
    let (sets, runs): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let (mut chosen, kept) = cover(&sets);
    for (index, (setters, _)) in runs.iter().enumerate().filter(|(_, run)| !run.0.is_empty()) {
        let is_setter = |&other: &usize| {
            tests[other].shares_process_with(tests[index])
                && setters.contains(&tests[other].id.name)
        };
        if chosen.contains(&index) {
            chosen.extend((0..index).filter(is_setter));
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(Minimized {
        tests: chosen.into_iter().map(|index| tests[index].id.clone()).collect(),
        of: tests.len(),
        kept,
        skipped: runs.iter().map(|run| run.1).filter(|_| preserve == Preserve::Executions).sum(),
    })
}

/// A hash of each execution or function of the product.
fn hits(run: &Run, preserve: Preserve) -> Result<HashSet<u64>> {
    let tree = run.tree()?;
    let function = |site: &value_spectra::internal::Site| {
        mix(
            digest(site.key.as_bytes()),
            digest(site.instance.as_deref().unwrap_or_default().as_bytes()),
        )
    };
    let functions: Vec<_> =
        tree.sites.iter().map(|site| (!site.is_test).then(|| function(site))).collect();
    let hit = |call: &value_spectra::internal::Call| {
        let function = functions[call.site as usize]?;
        Some(match preserve {
            Preserve::Executions => mix(mix(function, call.entry.hash), call.exit.hash),
            Preserve::Functions => function,
        })
    };
    Ok(tree.calls.iter().filter_map(hit).collect())
}

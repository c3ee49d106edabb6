//! Records one version to a file, with the runs that show its noise.

use crate::runs::{Plan, Subject, for_each_test};
use value_spectra::internal::{ArchiveWriter, Capture, Catalog};
use value_spectra_runner::{Project, Result, Slot, Snapshot};

/// More runs of a test that proves noisy. A later comparison cannot make any.
const NOISY_RERUNS: usize = 3;

/// What was recorded.
pub struct Recorded {
    /// The version's functions.
    pub catalog: Catalog,
    /// How much was captured.
    pub capture: Capture,
    /// How many tests ran.
    pub tests: usize,
    /// How many of them did not pass.
    pub failed: usize,
    /// Whether any function of the product was called.
    pub reached_product: bool,
}

/// Runs the tests of `snapshot`, and adds them to `writer`.
pub fn record(
    project: &Project<'_>,
    snapshot: &Snapshot,
    plan: &Plan,
    writer: &ArchiveWriter,
) -> Result<Recorded> {
    let build = project.build(snapshot, Slot::New, &plan.options)?;
    let tests = build.tests.iter().filter(|test| test.excuse.is_none()).count();
    project.progress.status("Recording", &snapshot.label);
    let product: std::collections::HashSet<_> = build
        .catalog
        .functions
        .iter()
        .filter(|function| function.is_product())
        .map(|function| &function.key)
        .collect();
    let results = for_each_test(&build.tests, plan.jobs_for(&build), project.progress, |test| {
        let mut subject = Subject::start(&build, test, plan)?;
        subject.rerun(0)?;
        if subject.is_noisy() {
            (0..NOISY_RERUNS).try_for_each(|_| subject.rerun(0))?;
        }
        subject.rerun(1)?;
        let mut case = subject.case;
        case.runs.dedup_by(|later, earlier| later.is_same_as(earlier));
        writer.add(&case)?;
        let run = case.first();
        Ok((
            run.capture,
            run.outcome.is_failure(),
            run.called.iter().any(|key| product.contains(key)),
        ))
    })?;
    let mut capture = Capture::default();
    results.iter().for_each(|result| capture += result.0);
    let (failed, reached_product) =
        (results.iter().filter(|result| result.1).count(), results.iter().any(|result| result.2));
    Ok(Recorded { catalog: build.catalog, capture, tests, failed, reached_product })
}

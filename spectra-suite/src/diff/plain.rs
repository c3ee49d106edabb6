//! A test that fails on both versions checks nothing. Cargo alone says whose fault that is.

use crate::runs::Plan;
use value_spectra::internal::Outcome;
use value_spectra_compare::Comparison;
use value_spectra_runner::{Build, Project, Result, Snapshot};

/// Marks the tests of `comparison` that fail on both versions here, and pass under `cargo test`.
pub(super) fn mark_harmed(
    project: &Project<'_>,
    new: &Snapshot,
    build: &Build,
    plan: &Plan,
    comparison: &mut Comparison,
) -> Result<()> {
    let has_failed = |outcome| matches!(outcome, Outcome::Failed | Outcome::Crashed);
    let failing = comparison
        .tests
        .iter()
        .filter(|test| has_failed(test.base) && has_failed(test.new) && !test.flaky);
    let failing: std::collections::BTreeSet<_> = failing.map(|test| &test.id).collect();
    let tests: Vec<_> =
        build.tests.iter().filter(|test| !test.is_input() && failing.contains(&test.id)).collect();
    if !tests.is_empty() {
        let passing = project.passing_plainly(new, &plan.options, &tests)?;
        comparison
            .tests
            .iter_mut()
            .for_each(|test| test.passes_plainly = passing.contains(&test.id));
    }
    Ok(())
}

//! The tests of a build, taken together.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use value_spectra::internal::CaseId;
use value_spectra_runner::{Build, Progress, Result, Test, in_parallel};

/// How a report refers to each of `tests`: by its name, unless another has that too.
pub(crate) fn labels(tests: &[Test]) -> BTreeMap<&CaseId, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    tests.iter().for_each(|test| *counts.entry(&test.id.name).or_default() += 1);
    let label =
        |id: &CaseId| if counts[id.name.as_str()] > 1 { id.to_string() } else { id.name.clone() };
    tests.iter().map(|test| (&test.id, label(&test.id))).collect()
}

/// The tests that are neither ignored nor left out.
pub(crate) fn runnable(build: &Build) -> Vec<&Test> {
    build.tests.iter().filter(|test| test.excuse.is_none()).collect()
}

/// Does `job` for each test, several at a time, and counts them off.
pub(crate) fn for_each_test<I: Sync, T: Send>(
    tests: &[I],
    jobs: usize,
    progress: &dyn Progress,
    job: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let done = AtomicUsize::new(0);
    in_parallel(tests, jobs, |test| {
        job(test)
            .inspect(|_| progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, tests.len()))
    })
}

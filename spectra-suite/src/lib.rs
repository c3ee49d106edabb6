//! Internal to spectra, with no stable interface. What takes many runs of a suite.

mod affected;
mod bisect;
mod confirm;
mod cover;
mod diff;
mod flakes;
mod flaky;
mod last;
mod minimize;
mod order;
mod record;
mod sample;
mod sightings;
mod stored;
mod subject;

pub use bisect::{Bisect, Bisected};
pub use diff::{Diff, Selection};
pub use flakes::Flakes;
pub use flaky::{Flake, Flakiness, Parting, flaky};
pub use last::{Blamed, Keeper, Last};
pub use minimize::{Minimized, Preserve, minimize};
pub use order::{
    Algorithm, Dependence, Dependent, Orders, Search, SharedState, TooManyRuns, run_in_order,
};
pub use record::{Recorded, record};
pub use sample::Sample;
pub use stored::compare_stored;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use value_spectra::internal::{CaseId, digest};
use value_spectra_compare::Spectrum;
use value_spectra_compare::internal::Rules;
use value_spectra_runner::{Build, Options, Progress, Result, Test, in_parallel};

/// How to run a suite.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to build and record.
    pub options: Options,
    /// How many tests run at once.
    pub jobs: usize,
    /// When to end a test. Without it, the limit follows the base version's time.
    pub timeout: Option<Duration>,
    /// Give both versions the same random numbers.
    pub seeded: bool,
}

impl Plan {
    /// The seed of a test's first run, or of a `variation` of it.
    fn seed(&self, test: &Test, variation: u64) -> Option<u64> {
        self.seeded.then(|| digest(test.id.name.as_bytes()).wrapping_add(variation))
    }
}

/// How a report refers to each of `tests`: by its name, unless another has that too.
fn labels(tests: &[Test]) -> BTreeMap<&CaseId, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    tests.iter().for_each(|test| *counts.entry(&test.id.name).or_default() += 1);
    let label =
        |id: &CaseId| if counts[id.name.as_str()] > 1 { id.to_string() } else { id.name.clone() };
    tests.iter().map(|test| (&test.id, label(&test.id))).collect()
}

/// The tests that are neither ignored nor left out.
fn runnable(build: &Build) -> Vec<&Test> {
    build.tests.iter().filter(|test| test.excuse.is_none()).collect()
}

/// How to judge what differs.
#[derive(Clone, Debug)]
pub struct Criteria {
    /// How executions are matched.
    pub spectrum: Spectrum,
    /// What to overlook.
    pub rules: Rules,
}

/// Does `job` for each test, several at a time, and counts them off.
fn for_each_test<I: Sync, T: Send>(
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

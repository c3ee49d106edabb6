//! Internal to spectra, with no stable interface. What takes many runs of a suite.

mod confirm;
mod diff;
mod last;
mod record;
mod stored;
mod subject;

pub use diff::Diff;
pub use last::{Blamed, Keeper, Last};
pub use record::{Recorded, record};
pub use stored::compare_stored;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use value_spectra_compare::Spectrum;
use value_spectra_compare::internal::Rules;
use value_spectra_runner::{Options, Progress, Result, in_parallel};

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

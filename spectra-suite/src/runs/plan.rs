//! How to run a suite.

use std::time::Duration;
use value_spectra::internal::digest;
use value_spectra_runner::{Attempt, Build, Options, Test};

/// How to run a suite.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to build and record.
    pub options: Options,
    /// How many tests run at once, unless libtest is told otherwise.
    pub jobs: usize,
    /// What the user gave as `--test-threads`.
    pub test_threads: Option<usize>,
    /// When to end a test. Without it, the limit follows the base version's time.
    pub timeout: Option<Duration>,
    /// Give both versions the same random numbers.
    pub seeded: bool,
    /// Nobody wrote the tests, so they may write only to their own folders.
    pub is_confined: bool,
    /// A test that fails alone is tried after the earlier tests of its program.
    pub may_need_others: bool,
}

impl Plan {
    /// Tests run one to a process, so libtest's own limit becomes ours.
    pub(crate) fn jobs_for(&self, build: &Build) -> usize {
        self.test_threads.or(build.test_threads()).unwrap_or(self.jobs)
    }

    /// How a test is run at first.
    pub(crate) fn attempt(&self, test: &Test, timeout: Duration) -> Attempt {
        Attempt { is_confined: self.is_confined, ..Attempt::new(self.seed(test, 0), timeout) }
    }

    /// The seed of a test's first run, or of a `variation` of it.
    pub(crate) fn seed(&self, test: &Test, variation: u64) -> Option<u64> {
        self.seeded.then(|| digest(test.id.name.as_bytes()).wrapping_add(variation))
    }
}

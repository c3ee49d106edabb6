//! How to run a suite.

use std::time::Duration;
use value_spectra::internal::digest;
use value_spectra_runner::{Options, Test};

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
    pub(crate) fn seed(&self, test: &Test, variation: u64) -> Option<u64> {
        self.seeded.then(|| digest(test.id.name.as_bytes()).wrapping_add(variation))
    }
}

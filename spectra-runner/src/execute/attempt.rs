//! How to run a test once.

use std::time::Duration;

/// How much of a run is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    /// All that can be seen.
    #[default]
    Full,
    /// Values by their structure alone: no `Debug` runs.
    Structure,
    /// Calls without their values.
    Calls,
    /// Nothing.
    Off,
}

/// How to run a test once.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// What its random numbers come from, unless they are to be real.
    pub seed: Option<u64>,
    /// When to end it.
    pub timeout: Duration,
    /// How much to record.
    pub detail: Detail,
    /// The calls that get a larger budget.
    pub focus: Vec<String>,
    /// The tests to run before it in its process. Their names sort before its own.
    pub after: Vec<String>,
}

impl Attempt {
    /// Alone, and fully recorded.
    pub fn new(seed: Option<u64>, timeout: Duration) -> Attempt {
        Attempt { seed, timeout, detail: Detail::Full, focus: vec![], after: vec![] }
    }
}

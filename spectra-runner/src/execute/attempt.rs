//! How to run a test once.

use std::time::Duration;

/// How much of a run is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    /// As [`Self::Bold`], and each value also as its type prints it. Nothing in it is compared.
    Printed,
    /// All that can be seen. The program's own `Debug` runs, so the outcome must not be believed.
    Bold,
    /// All that can be read with no effect on the program.
    #[default]
    Harmless,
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
    /// It is also ended once it has used no processor time for so long.
    pub idle_limit: Duration,
    /// How much to record.
    pub detail: Detail,
    /// The calls that get a larger budget.
    pub focus: Vec<String>,
    /// To look past the budget: the keys of the functions of which every call counts.
    pub watched: Vec<String>,
    /// With those, the run is recorded as usual too.
    pub records_too: bool,
    /// Or else the keys and buckets of the calls to record whole.
    pub lifted: Vec<(String, u64)>,
    /// The tests to run before it in its process. Their names sort before its own.
    pub after: Vec<String>,
    /// In an experiment, the number of each switch that is set, and of the way that it takes.
    pub variants: Vec<(usize, usize)>,
    /// It may change nothing outside its own folders.
    pub is_confined: bool,
}

impl Attempt {
    /// Alone, and harmless.
    pub fn new(seed: Option<u64>, timeout: Duration) -> Attempt {
        Attempt {
            seed,
            timeout,
            idle_limit: Duration::MAX,
            detail: Detail::Harmless,
            focus: vec![],
            watched: vec![],
            records_too: false,
            lifted: vec![],
            after: vec![],
            variants: vec![],
            is_confined: false,
        }
    }
}

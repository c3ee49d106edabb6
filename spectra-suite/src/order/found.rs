//! What a search of orders found.

use super::state::SharedState;
use serde::Serialize;
use value_spectra::internal::CaseId;

/// What a search found.
#[derive(Default)]
pub struct Orders {
    /// The tests that depend on others.
    pub dependent: Vec<Dependent>,
    /// The tests whose outcome varied in one order.
    pub flaky: Vec<String>,
    /// The tests that passed in no order that was tried.
    pub failing: Vec<String>,
    /// How many tests there are.
    pub tests: usize,
    /// How many processes were started.
    pub runs: usize,
    /// What was not tried, each as a sentence.
    pub notes: Vec<String>,
}

/// A test whose outcome depends on others.
pub struct Dependent {
    /// How reports refer to it.
    pub test: String,
    /// Whether they make it fail or pass.
    pub kind: Dependence,
    /// The fewest tests that do, in their order.
    pub because_of: Vec<String>,
    /// What those write and it reads.
    pub state: Vec<SharedState>,
    /// The tests to run for it to fail. It is the last.
    pub failing_order: Vec<CaseId>,
}

/// How a test depends on others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dependence {
    /// It passes alone, and fails after its polluters.
    Victim,
    /// It fails alone, and passes after its setters.
    Brittle,
}

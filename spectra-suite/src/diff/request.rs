//! What to compare, and how.

use crate::memory::Flakes;
use crate::runs::Plan;
use std::collections::BTreeSet;
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::Criteria;
use value_spectra_runner::{Project, Snapshot};

/// A comparison to make.
pub struct Diff<'a> {
    /// The workspace.
    pub project: &'a Project<'a>,
    /// The base version and the new one.
    pub versions: [&'a Snapshot; 2],
    /// How to run the tests.
    pub plan: &'a Plan,
    /// How to judge them.
    pub criteria: &'a Criteria,
    /// Let a stored recording of the base stand in for it until a test differs.
    pub reuse: bool,
    /// Which tests to run.
    pub selection: Selection<'a>,
    /// The tests that are known to be flaky.
    pub flakes: &'a Flakes,
    /// Test each root by experiment.
    pub proves: bool,
    /// The base runs the tests that the new version has added or edited.
    pub lends_tests: bool,
}

/// Which of the tests that the plan selects are run.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection<'a> {
    /// All.
    All,
    /// Those that the edit can reach. The others are skipped.
    Affected,
    /// The same, but the base's runs stand for the others. Without [`Diff::reuse`], all.
    Reached,
    /// These.
    Only(&'a BTreeSet<CaseId>),
}

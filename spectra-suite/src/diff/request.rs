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
    /// Which tests to run.
    pub selection: Selection<'a>,
    /// The tests that are known to be flaky.
    pub flakes: &'a Flakes,
    /// Test each root by experiment.
    pub proves: bool,
    /// Have plain cargo say how the tests end, as a verdict on the whole change needs.
    pub asks_cargo: bool,
    /// What the base does with the tests that the new version has added or edited.
    pub new_tests: NewTests,
    /// Code that nobody has run may write anywhere and use the network: those tests, mixed versions
    /// and varied inputs.
    pub is_unconfined: bool,
}

/// Which of the new version's tests run on the base too. Nobody has run them there, and one may check
/// a guard that the base lacks, so they are confined.
#[derive(Clone, Copy, PartialEq)]
pub enum NewTests {
    /// None: each version runs its own.
    NotOnBase,
    /// Those that compile there.
    WhereTheyCompile,
    /// Its `tests/` folders, in the place of the base's.
    WholeFolders,
    /// All that are selected, since both versions were given them already.
    OnBoth,
}

/// Which of the tests that the plan selects are run.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection<'a> {
    /// All.
    All,
    /// Those that the edit can reach. The others are skipped on the new version.
    Affected,
    /// These.
    Only(&'a BTreeSet<CaseId>),
}

impl<'a> Diff<'a> {
    /// A comparison of other `versions` that follows up a finding of this one.
    pub(crate) fn follow_up(
        &self,
        versions: [&'a Snapshot; 2],
        selection: Selection<'a>,
    ) -> Diff<'a> {
        Diff { versions, selection, asks_cargo: false, new_tests: NewTests::NotOnBase, ..*self }
    }
}

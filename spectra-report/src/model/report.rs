//! A comparison, and which of its roots and tests fail the run.

use std::collections::HashSet;
use value_spectra_compare::internal::Form;
use value_spectra_compare::{Comparison, Reach, Root};

/// A comparison, and how to show it.
pub struct Report<'a> {
    /// What was found.
    pub comparison: &'a Comparison,
    /// The least reach that can fail the run. Roots that do not reach it are folded.
    pub fail_on: Reach,
    /// Findings are shown, but the command succeeds.
    pub only_reports: bool,
    /// List all that is otherwise only counted.
    pub verbose: bool,
    /// How values are shown.
    pub form: Form,
}

impl Report<'_> {
    /// The roots that fail the run.
    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        self.comparison.roots.iter().filter(|root| root.fails(self.fail_on))
    }

    /// The roots that tests ask for, and that therefore do not fail.
    pub fn declared(&self) -> impl Iterator<Item = &Root> {
        self.comparison.roots.iter().filter(|root| root.is_excused())
    }

    /// The masked roots that no input showed outside. They do not fail, but are shown with their values.
    pub fn contained(&self) -> impl Iterator<Item = &Root> {
        self.comparison.roots.iter().filter(|root| root.is_contained())
    }

    /// The roots with this reach that do not fail.
    pub(crate) fn passing(&self, reach: Reach) -> impl Iterator<Item = &Root> {
        let own = self.comparison.roots.iter().filter(move |root| root.reach == reach);
        own.filter(|root| !root.fails(self.fail_on) && !root.is_excused())
    }
}

/// The labels of the tests that show any of `roots`.
pub(crate) fn tests_of<'r>(roots: impl IntoIterator<Item = &'r Root>) -> HashSet<&'r str> {
    roots.into_iter().flat_map(|root| &root.tests).map(String::as_str).collect()
}

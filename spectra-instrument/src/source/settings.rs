//! What the caller says of a file that is to be instrumented.

use super::knowledge::Knowledge;
use super::selection::Selection;
use super::unit::Level;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Where a file stands in its crate.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub struct Place {
    /// The file's path in the workspace.
    pub file: String,
    /// The path of its module, from the crate's name.
    pub module: String,
    /// The crate's edition, as a year.
    pub edition: u16,
    /// All of it is test code.
    pub is_test: bool,
}

/// How to instrument a file.
pub struct Settings<'a> {
    /// What is known of the file's package.
    pub knowledge: &'a Knowledge,
    /// The recorder was built with specialization.
    pub specialized: bool,
    /// Of product code, record only what has `#[spectra]`.
    pub annotated_only: bool,
    /// Record the values that test code receives. That takes specialization.
    pub observes_tests: bool,
    /// Of product code, record only this.
    pub selection: Option<&'a Selection>,
    /// The file as another version has it. Each function that differs notes which of its statements run.
    pub earlier: Option<&'a str>,
    /// The highest level of each unit, by key.
    pub levels: &'a BTreeMap<String, Level>,
    /// Whether to leave out a value, given as `path.argument`, `path.return` or `path.field`.
    pub redacts: &'a (dyn Fn(&str) -> bool + Sync),
}

impl<'a> Settings<'a> {
    /// For a file of which no package is known, with the place that it then has in this `edition`.
    pub(super) fn standalone(
        edition: u16,
        selection: Option<&'a Selection>,
    ) -> (Place, Settings<'a>) {
        static NOTHING: LazyLock<(Knowledge, BTreeMap<String, Level>)> =
            LazyLock::new(Default::default);
        let settings = Settings {
            knowledge: &NOTHING.0,
            specialized: true,
            annotated_only: false,
            observes_tests: false,
            selection,
            earlier: None,
            levels: &NOTHING.1,
            redacts: &|_| false,
        };
        (Place { file: String::new(), module: String::new(), edition, is_test: false }, settings)
    }
}

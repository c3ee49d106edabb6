//! All that a comparison of two test suites found.

use crate::root::{Difference, Reach, Root};
use serde::Serialize;
use value_spectra::internal::{Capture, CaseId, Catalog, Function, Outcome};

/// A function, and where it stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl From<&Function> for Place {
    fn from(function: &Function) -> Place {
        Place { function: function.path.clone(), file: function.file.clone(), line: function.line }
    }
}

/// One test, on both versions.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Test {
    pub package: String,
    pub target: String,
    pub name: String,
    pub base: Outcome,
    pub new: Outcome,
    /// Something observable or masked differs.
    pub deviated: bool,
    /// It passed and failed on one version.
    pub flaky: bool,
    /// An earlier command saw it do so.
    pub known_flake: bool,
    /// Its own code differs between the versions.
    pub edited: bool,
    /// What a reader should know of how it was recorded.
    pub note: Option<String>,
    /// For an input, what differs in the program's status, output and files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Difference>,
    /// Its name in a recording.
    #[serde(skip)]
    pub id: CaseId,
    /// How roots refer to it.
    #[serde(skip)]
    pub label: String,
    /// The first line that it prints differently, base first.
    #[serde(skip)]
    pub printed: Option<[String; 2]>,
    /// What it said when it failed on the new version.
    #[serde(skip)]
    pub failure: String,
}

/// What became of a test. The order is that of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Group {
    NewlyFailing,
    NewlyPassing,
    Deviating,
    Flaky,
    StillFailing,
    Added,
    Removed,
    Unchanged,
    Skipped,
}

impl Test {
    /// What became of it.
    pub fn group(&self) -> Group {
        match (self.base, self.new) {
            _ if self.flaky => Group::Flaky,
            _ if self.newly_fails() => Group::NewlyFailing,
            (_, Outcome::Absent) => Group::Removed,
            (_, new) if !new.ran() => Group::Skipped,
            (_, new) if new.is_failure() => Group::StillFailing,
            (base, _) if base.is_failure() => Group::NewlyPassing,
            (base, _) if !base.ran() => Group::Added,
            _ if self.deviated => Group::Deviating,
            _ => Group::Unchanged,
        }
    }

    /// It is a finding even without a root.
    pub fn is_finding(&self) -> bool {
        self.newly_fails()
            || (self.deviated && (self.printed.is_some() || !self.outputs.is_empty()))
    }

    /// It fails on the new version, reliably, and did not on the base.
    pub fn newly_fails(&self) -> bool {
        self.new.is_failure() && !self.base.is_failure() && !self.flaky
    }
}

/// How much of one version was captured.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    /// The product's functions that were compiled.
    pub functions: usize,
    /// Of those, the ones whose calls are recorded.
    pub instrumented: usize,
    /// What the tests captured.
    #[serde(flatten)]
    pub capture: Capture,
}

impl Totals {
    /// The totals of `catalog` and `capture`.
    pub fn new(catalog: &Catalog, capture: Capture) -> Totals {
        let functions = catalog.functions.iter().filter(|function| function.is_product());
        Totals {
            functions: functions.clone().count(),
            instrumented: functions.filter(|function| function.is_recorded).count(),
            capture,
        }
    }
}

/// The result of comparing two suites.
#[derive(Clone, Debug)]
pub struct Conclusion {
    /// Best first.
    pub roots: Vec<Root>,
    /// Sorted by package, target and name.
    pub tests: Vec<Test>,
    /// Of the new version.
    pub capture: Totals,
    /// Some test called a function of the product.
    pub reached_product: bool,
    /// Edited or added functions that no test ran.
    pub not_run: Vec<Place>,
    /// Edited functions that ran, and showed no difference.
    pub no_difference: Vec<Place>,
    /// The functions that are recorded lightly or not at all, each with the reason.
    pub limited: Vec<(Place, String)>,
    /// The values that varied between runs of one version: a function, and a path in its state.
    pub noise: Vec<(String, String)>,
    /// For each ignore rule, then each acceptance, the tests in which it set something aside.
    pub rule_uses: Vec<usize>,
    /// What those set aside, each as a sentence.
    pub set_aside: Vec<String>,
    /// What else a reader should know, each as a sentence.
    pub notes: Vec<String>,
    /// What the user calls the base version and the new one.
    pub versions: [String; 2],
}

impl Conclusion {
    /// Whether anything reaches as far as `threshold`. A newly failing test always does.
    pub fn has_findings(&self, threshold: Reach) -> bool {
        self.roots.iter().any(|root| root.reach >= threshold)
            || self.tests.iter().any(Test::is_finding)
    }
}

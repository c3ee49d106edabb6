//! All that a comparison of two test suites found.

use super::lead::Lead;
use super::root::{Reproducer, Root};
use super::test::Test;
use crate::locate::Reach;
use serde::{Deserialize, Serialize};
use value_spectra::internal::{Capture, Catalog, Function};

/// A function, and where it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl From<&Function> for Place {
    fn from(function: &Function) -> Place {
        Place { function: function.path_as(None), file: function.file.clone(), line: function.line }
    }
}

/// Edited or added lines of one function, which follow each other and ran equally often.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct EditedLines {
    pub function: String,
    pub file: String,
    pub lines: [u32; 2],
    /// The numbers of those that hold code.
    pub numbers: Vec<u32>,
    /// Their text.
    pub code: Vec<String>,
    /// Zero if they never ran. Nothing, where that cannot be told.
    pub runs: Option<u64>,
}

/// A file that differs between the versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditedFile {
    /// From the workspace's root.
    pub name: String,
    /// Its edits, with a few lines around each. A file that is no recorded source has none.
    pub hunks: Vec<Vec<DiffLine>>,
}

/// A line of either version of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffLine {
    /// In the base version and in the new one, where they have it.
    pub numbers: [Option<u32>; 2],
    /// Without its line break.
    pub text: String,
}

/// What a search for inputs did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Explored {
    /// How many inputs ran on both versions.
    pub runs: u64,
    /// How many of those ran an edited line.
    #[serde(default)]
    pub runs_through_edits: u64,
    /// How long that took, without the builds.
    pub seconds: f64,
    /// With the number of inputs that ran through each.
    pub lines: Vec<EditedLines>,
    /// The tests that it wrote, and that are reported.
    pub tests: Vec<Test>,
    /// Those of them that no root explains.
    pub unexplained: Vec<Reproducer>,
    /// New files that hold them, where that was asked for.
    pub saved: Vec<Reproducer>,
}

/// How much of one version was captured.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    /// The product's functions that were compiled.
    pub functions: usize,
    /// Of those, the ones whose calls are recorded.
    pub instrumented: usize,
    /// What the tests captured.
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

/// What differs between two recordings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The places where behaviour first changed, best first.
    pub roots: Vec<Root>,
    /// Sorted by package, target and name.
    #[doc(hidden)]
    pub tests: Vec<Test>,
    /// Of the new version.
    #[doc(hidden)]
    pub capture: Totals,
    /// Why plain `cargo test` could not say how every selected test ends on the new version.
    #[doc(hidden)]
    pub missing_outcomes: Option<String>,
    /// So many doctests pass under plain cargo, and were not recorded.
    #[doc(hidden)]
    pub passing_doctests: usize,
    /// Some test called a function of the product.
    #[doc(hidden)]
    pub reached_product: bool,
    /// Edited or added functions that no test ran.
    #[doc(hidden)]
    pub not_run: Vec<Place>,
    /// Every edited line, where the versions were run here and now.
    #[doc(hidden)]
    pub edited_lines: Vec<EditedLines>,
    /// The edit itself, in the same case.
    #[doc(hidden)]
    pub edited_files: Vec<EditedFile>,
    /// See [`Catalog::included`].
    #[doc(hidden)]
    pub included: Vec<(String, String)>,
    /// Where inputs were varied.
    #[doc(hidden)]
    pub explored: Option<Explored>,
    /// The tests that a search wrote for masked roots.
    #[doc(hidden)]
    pub lead_tests: Vec<Test>,
    /// Edited functions that ran, and showed no difference.
    #[doc(hidden)]
    pub no_difference: Vec<Place>,
    /// Edited functions that showed no difference, but of which some calls or values could not be compared.
    #[doc(hidden)]
    pub partly_compared: Vec<Place>,
    /// The functions that are recorded lightly or not at all, each with the reason.
    #[doc(hidden)]
    pub limited: Vec<(Place, String)>,
    /// The values that varied between runs of one version: a function, and a path in its state.
    #[doc(hidden)]
    pub noise: Vec<(String, String)>,
    /// For each ignore rule, then each acceptance, the tests in which it set something aside.
    #[doc(hidden)]
    pub filter_uses: Vec<usize>,
    /// What those set aside, each as a sentence.
    #[doc(hidden)]
    pub set_aside: Vec<String>,
    /// What else a reader should know, each as a sentence.
    #[doc(hidden)]
    pub notes: Vec<String>,
    /// What the user calls the base version and the new one.
    #[doc(hidden)]
    pub versions: [String; 2],
}

impl Comparison {
    /// The user's tests, and those that a search wrote.
    #[doc(hidden)]
    pub fn all_tests(&self) -> impl Iterator<Item = &Test> {
        let explored = self.explored.iter().flat_map(|explored| &explored.tests);
        self.tests.iter().chain(explored).chain(&self.lead_tests)
    }

    /// Gives this `reason` to each masked root that no search has settled.
    #[doc(hidden)]
    pub fn leave_unsettled(&mut self, reason: &str) {
        for root in self
            .roots
            .iter_mut()
            .filter(|root| root.reach == Reach::Masked && root.declaration.is_none())
        {
            root.lead.get_or_insert_with(|| Lead::Unsettled { reason: reason.to_owned() });
        }
    }

    /// No longer says that a function ran with no difference, if none of its edited lines ran.
    #[doc(hidden)]
    pub fn forget_unreached_edits(&mut self) {
        self.no_difference.retain(|place| {
            let mut own =
                self.edited_lines.iter().filter(|each| each.function == place.function).peekable();
            own.peek().is_none() || own.any(|each| each.runs != Some(0))
        });
    }

    /// The edited lines that nothing ran.
    #[doc(hidden)]
    pub fn lines_not_run(&self) -> impl Iterator<Item = &EditedLines> {
        self.edited_lines.iter().filter(|lines| lines.runs == Some(0))
    }

    /// Whether a root [fails](Root::fails) the run, or a test does.
    #[doc(hidden)]
    pub fn has_findings(&self, threshold: Reach) -> bool {
        self.roots.iter().any(|root| root.fails(threshold))
            || self.all_tests().any(Test::is_finding)
    }
}

impl Comparison {
    /// Names the package of each root that lies in a dependency, and gives its files from that package's root.
    #[doc(hidden)]
    pub fn name_packages(&mut self) {
        let strip = |file: &mut String| {
            let (rest, package) = self.included.iter().find_map(|(folder, package)| {
                Some((file.strip_prefix(folder)?.strip_prefix('/')?, package))
            })?;
            *file = rest.to_owned();
            Some(package.clone())
        };
        for root in &mut self.roots {
            root.package = strip(&mut root.file).or(root.package.take());
            root.edits
                .iter_mut()
                .chain(&mut root.partners)
                .for_each(|edit| _ = strip(&mut edit.file));
            root.panic.iter_mut().for_each(|panic| _ = strip(&mut panic.file));
            for (folder, _) in &self.included {
                root.owes
                    .iter_mut()
                    .for_each(|cause| *cause = cause.replace(&format!("{folder}/"), ""));
            }
        }
        for list in [&mut self.not_run, &mut self.no_difference, &mut self.partly_compared] {
            list.retain(|place| strip(&mut place.file.clone()).is_none());
        }
        self.limited.retain(|each| strip(&mut each.0.file.clone()).is_none());
    }
}

//! The keys that users' programs read. None may be renamed or removed while the format is 1. Each comment here
//! becomes a description in the schema.

use serde::Serialize;

pub(super) const FORMAT: u32 = 1;

macro_rules! shapes {
    ($($shape:item)*) => {$(
        #[derive(Serialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $shape
    )*};
}

shapes! {
    /// All that a comparison found. Later releases may add keys.
    pub struct Comparison {
        /// It is 1.
        pub format: u32,
        /// Those that fail the run come first.
        pub roots: Vec<Root>,
        pub tests: Vec<Test>,
        /// How many tests were really compared.
        pub compared: usize,
        /// How many doctests pass under plain cargo. Without `--doc`, only the others are among `tests`.
        pub passing_doctests: usize,
        /// Why some selected test has no outcome under plain cargo.
        pub missing_outcomes: Option<String>,
        pub capture: Capture,
        pub unchecked: Unchecked,
        pub noise: Vec<Noise>,
        /// Sentences for people.
        pub notes: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub explored: Option<Explored>,
    }

    /// The roots and the counts alone.
    pub struct Brief {
        /// It is 1.
        pub format: u32,
        /// Whether there are findings, which make the run exit with 1.
        pub fails: bool,
        /// Those that fail come first. Structural roots are left out, unless they fail.
        pub roots: Vec<BriefRoot>,
        pub counts: Counts,
        /// The first ten of the tests that fail the run by themselves.
        pub failing_tests: Vec<String>,
        /// Why some selected test has no outcome under plain cargo.
        pub missing_outcomes: Option<String>,
    }

    pub struct BriefRoot {
        pub function: String,
        pub file: String,
        pub line: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub lines: Option<[u32; 2]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub package: Option<String>,
        pub reach: String,
        pub certainty: String,
        pub fails: bool,
        pub declared: bool,
        /// What it does differently, in words.
        pub headline: String,
        /// The first value that differs.
        pub differences: Vec<Difference>,
        /// The first three that show it.
        pub tests: Vec<String>,
        pub more_tests: usize,
    }

    pub struct Counts {
        pub tests: usize,
        pub compared: usize,
        /// The tests with this verdict.
        pub differs: usize,
        /// The tests with this verdict.
        pub unknown: usize,
        pub newly_failing: usize,
        pub edited_lines_not_run: usize,
    }

    /// A place where behaviour first changed.
    pub struct Root {
        /// The path of a function or of another item, or the name of a file or of a whole package.
        pub function: String,
        /// Relative to the workspace, or to `package`.
        pub file: String,
        pub line: u32,
        /// The first and the last line to look at.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub lines: Option<[u32; 2]>,
        /// `container` or `follower`.
        pub kind: String,
        /// `observable`, `masked` or `structural`.
        pub reach: String,
        /// `confirmed`, `observed` or `suspected`.
        pub certainty: String,
        /// Whether it makes the run exit with 1. A root of `flaky` has none.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fails: Option<bool>,
        /// The edit's own tests ask for this change.
        pub declared: bool,
        /// Tests that fail without it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub declared_by: Vec<String>,
        /// The tests that show it. The values are those of the first.
        pub tests: Vec<String>,
        /// Pairs of a name and a value.
        pub input: Vec<(String, String)>,
        pub differences: Vec<Difference>,
        /// For a follower, where in the function to look.
        pub stretch: Option<Stretch>,
        /// The calls that led to it, outermost first.
        pub via: Vec<String>,
        /// The functions whose results it went on to change, nearest first.
        pub spread: Vec<String>,
        /// For a function that only the new version has, the nearest caller that both have.
        pub shared_caller: Option<String>,
        /// Other roots that would explain the same evidence.
        pub alternatives: Vec<String>,
        /// The edited constants and dependencies that may have changed an unedited function.
        pub owes: Vec<String>,
        /// The edits without which it is gone.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub edits: Vec<Edit>,
        /// The destructors that only the base runs.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub lost_calls: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub panic: Option<Panic>,
        /// Another function's values, where its own cannot be compared.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub seen_in: Option<Seen>,
        /// Inside a dependency, its `name@version`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub package: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub upgrade: Option<Upgrade>,
        /// The call into the dependency that shows it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub call: Option<Call>,
        /// The call that the test made.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub test_call: Option<Call>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub other_inputs: Vec<Call>,
        /// At least so many further inputs show it.
        pub more_inputs: usize,
        /// A test that passes on the base, and fails on the new version.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reproducer: Option<WrittenTest>,
        /// A test that expects what the new version does, and so would declare the change. It has not been run.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub declaring_test: Option<WrittenTest>,
        /// What a search made of a masked root.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub search: Option<Search>,
    }

    pub struct Difference {
        /// From an argument's name, or `return`, down to a field.
        pub path: String,
        pub base: String,
        pub new: String,
        /// The same, where a type prints itself.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub printed: Option<Box<Difference>>,
    }

    pub struct Stretch {
        /// The last call that both versions made alike.
        pub after: Option<String>,
        /// The call that differs.
        pub call: String,
    }

    pub struct Edit {
        pub file: String,
        pub lines: [u32; 2],
    }

    /// Where the new version panics.
    pub struct Panic {
        pub message: String,
        pub file: String,
        pub line: u32,
    }

    pub struct Seen {
        pub function: String,
        pub differences: Vec<Difference>,
    }

    pub struct Upgrade {
        pub name: String,
        pub from: String,
        pub to: String,
        /// What undoes it, as lines for a shell.
        pub undo: Vec<String>,
    }

    pub struct Call {
        pub function: String,
        /// Pairs of a name and a value.
        pub input: Vec<(String, String)>,
        pub differences: Vec<Difference>,
    }

    pub struct WrittenTest {
        /// The file at whose end it belongs.
        pub file: String,
        pub source: String,
    }

    #[serde(tag = "result", rename_all = "lowercase")]
    pub enum Search {
        /// An input shows it to a caller.
        Surfaced,
        /// So many inputs ran through it, and none showed it.
        Contained { inputs: u64 },
        /// No search could run, or it could not tell.
        Unsettled { reason: String },
    }

    pub struct Test {
        pub package: String,
        pub target: String,
        pub name: String,
        /// `passed`, `failed`, `crashed`, `timeout`, `ignored`, `skipped` (not selected) or `absent`.
        pub base: String,
        /// As `base`.
        pub new: String,
        /// `same`, `differs` or `unknown`.
        pub verdict: &'static str,
        /// Why the verdict is unknown, and what else a reader should know.
        pub note: Option<String>,
        pub deviated: bool,
        pub flaky: bool,
        pub newly_flaky: bool,
        pub known_flake: bool,
        pub edited: bool,
        pub added: bool,
        /// What differs in a program's outputs, or in what test code receives.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub outputs: Vec<Difference>,
    }

    /// How much of the new version was recorded.
    pub struct Capture {
        /// The product's functions that were compiled.
        pub functions: usize,
        /// Those that were recorded. They are few where only the edit was.
        pub instrumented: usize,
        pub calls: u64,
        pub values: u64,
        /// The values whose types cannot be read.
        pub opaque: u64,
        /// The values that a budget left out.
        pub skipped: u64,
    }

    /// What the run cannot vouch for.
    pub struct Unchecked {
        pub lines_not_run: Vec<Lines>,
        /// Edited functions that no test runs.
        pub not_run: Vec<Place>,
        /// Edited functions whose edits ran, and showed no difference.
        pub no_difference: Vec<Place>,
        /// Edited functions of which some calls or values could not be compared.
        pub partly_compared: Vec<Place>,
        /// Functions that are recorded lightly or not at all.
        pub limited: Vec<Place>,
    }

    pub struct Place {
        pub function: String,
        pub file: String,
        pub line: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reason: Option<String>,
    }

    pub struct Lines {
        pub function: String,
        pub file: String,
        pub lines: [u32; 2],
    }

    /// A value that varies between the runs of one version.
    pub struct Noise {
        pub function: String,
        pub value: String,
    }

    /// What `--explore` did.
    pub struct Explored {
        /// How many inputs ran on both versions.
        pub runs: u64,
        /// How many of those ran an edited line.
        pub runs_through_edits: u64,
        pub seconds: f64,
        pub lines: Vec<ExploredLines>,
        /// The tests that it wrote, and that no root explains.
        pub unexplained: Vec<WrittenTest>,
    }

    pub struct ExploredLines {
        #[serde(flatten)]
        pub place: Lines,
        /// How many inputs ran through them, where that is known.
        pub inputs: Option<u64>,
    }
}

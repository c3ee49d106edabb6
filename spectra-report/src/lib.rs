//! Internal to spectra, with no stable interface. Results in, text or a page out.

mod annotations;
pub mod bisect;
pub mod flaky;
mod html;
mod human;
mod json;
mod junit;
mod listing;
mod lists;
mod markdown;
mod markup;
pub mod minimize;
pub mod order;
mod page;
pub mod replay;
mod spread;
mod summary;
mod trees;

pub use annotations::annotations;
pub use html::{Trees, html};
pub use human::{human, recorded as human_recorded};
pub use json::{json, recorded as json_recorded};
pub use junit::junit;
pub use markdown::markdown;
pub use trees::{spectrum, trees};

use std::collections::HashSet;
use value_spectra_compare::internal::{Conclusion, Line, Test};
use value_spectra_compare::{Reach, Root};

/// A comparison, and how to show it.
pub struct Report<'a> {
    /// What was found.
    pub conclusion: &'a Conclusion,
    /// The least reach that fails the run. Roots that do not reach it are folded.
    pub fail_on: Reach,
    /// List all that is otherwise only counted.
    pub verbose: bool,
}

impl Report<'_> {
    /// The roots that fail the run.
    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        self.conclusion.roots.iter().filter(|root| root.reach >= self.fail_on)
    }

    /// The tests that are findings, and that no root explains.
    fn unexplained(&self) -> impl Iterator<Item = &Test> {
        let explained =
            tests_of(self.conclusion.roots.iter().filter(|root| root.reach > Reach::Structural));
        self.conclusion
            .tests
            .iter()
            .filter(move |test| test.is_finding() && !explained.contains(test.label.as_str()))
    }

    /// A root's evidence, with how its tests ended; and `with_edit`, its hunk.
    fn lines(&self, root: &Root, with_edit: bool) -> Vec<Line> {
        let mut lines = root.lines();
        let tests = lines.pop().map(|line| Line {
            text: format!("{} ({})", line.text, summary::fate(root, self)),
            ..line
        });
        let first = self.conclusion.tests.iter().find(|test| test.label == root.tests[0]);
        let outputs = first.iter().flat_map(|test| &test.outputs);
        lines.extend(lists::outputs(outputs.filter(|output| !root.differences.contains(output))));
        lines.extend(if with_edit { listing::hunk(root) } else { vec![] });
        lines.extend(tests);
        lines
    }
}

/// The labels of the tests that show any of `roots`.
fn tests_of<'r>(roots: impl IntoIterator<Item = &'r Root>) -> HashSet<&'r str> {
    roots.into_iter().flat_map(|root| &root.tests).map(String::as_str).collect()
}

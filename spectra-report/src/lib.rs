//! Internal to spectra, with no stable interface. Results in, text out.

mod human;
mod hunk;
mod json;
mod summary;

pub use human::{human, recorded as human_recorded};
pub use json::{json, recorded as json_recorded};

use value_spectra_compare::Reach;
use value_spectra_compare::internal::Conclusion;

/// Gives the text of one version's file, by its path in the workspace.
pub type Source<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A comparison, and what is needed to show it.
pub struct Report<'a> {
    /// What was found.
    pub conclusion: &'a Conclusion,
    /// The least reach that fails the run. Roots that do not reach it are folded.
    pub fail_on: Reach,
    /// List all that is otherwise only counted.
    pub verbose: bool,
    /// The text of a file in the base version and in the new one, where it is at hand.
    pub sources: [Source<'a>; 2],
}

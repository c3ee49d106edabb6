//! A place to report, with its evidence.

use super::difference::Difference;
use crate::locate::{Kind, Reach};
use serde::Serialize;

/// The part of a caller to look at.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The last call that both versions made alike, unless the stretch starts at the caller's entry.
    pub after: Option<String>,
    /// The call that differs.
    pub call: String,
}

/// A function where behaviour first changed.
///
/// It displays as a few lines of plain text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Root {
    /// Its path, from the name of its crate.
    pub function: String,
    /// Its file in the new version.
    pub file: String,
    /// A line within it.
    pub line: u32,
    /// What showed it.
    pub kind: Kind,
    /// How far it got.
    pub reach: Reach,
    /// The tests that show it. The values are those of the first.
    pub tests: Vec<String>,
    /// The names and values of its entry state.
    pub input: Vec<(String, String)>,
    /// What differs: at its exit, or for a follower, at the entry of [`Stretch::call`].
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
    /// For an unedited function, the edited constants and dependencies that may have changed it.
    pub owes: Vec<String>,
    /// Its text in the base version and in the new one. Each is empty where it is not known.
    #[doc(hidden)]
    #[serde(skip)]
    pub source: [String; 2],
    /// How the deviation spread: pairs of a function and a caller whose result it changed.
    #[doc(hidden)]
    #[serde(skip)]
    pub spread_edges: Vec<(String, String)>,
    /// A hash of what it does differently, for each test.
    #[doc(hidden)]
    #[serde(skip)]
    pub behaviours: std::collections::BTreeSet<u32>,
}

//! The place to blame, with its evidence.

use serde::Serialize;
use value_spectra::internal::{digest, mix};

/// How far a deviation got. Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reach {
    /// Only the calls made differ, as after a refactoring.
    Structural,
    /// A function gave another result for the same input, and its callers absorbed it.
    Masked,
    /// An outcome, an output, or a value handed back to test code differs.
    Observable,
}

/// What showed the deviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The function has the same entry state and a different exit state, and no callee explains it.
    Container,
    /// The function made a call that the other version did not make with those values.
    Follower,
}

/// One part of a value that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// From the argument's name, or `return`, down to the field: `self.items[2].price`.
    pub path: String,
    /// The base version's value there, shortened where it is long.
    pub base: String,
    /// The new version's.
    pub new: String,
    /// A hash of the new value before it was shortened.
    #[serde(skip)]
    pub(crate) whole: u64,
}

impl Difference {
    /// A hash of what the new version has in each place.
    pub(crate) fn digest(all: &[Difference]) -> u64 {
        all.iter().fold(0, |hash, each| mix(mix(hash, digest(each.path.as_bytes())), each.whole))
    }
}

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

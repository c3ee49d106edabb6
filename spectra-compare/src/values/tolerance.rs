//! What the user counts as equal.

use super::selector::Selector;

/// What counts as equal, though it is not the same.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    /// The structs of upgraded dependencies whose fields are not compared, since they are private.
    pub private_types: std::collections::BTreeSet<String>,
    /// The versions ran in turns, so a word that is steady on each is no date, even beside a time.
    pub ran_in_turns: bool,
    /// Floats are equal that differ by this share of the larger, or by this much below one.
    pub floats: f64,
    /// Lists whose order means nothing.
    pub unordered: Vec<Selector>,
}

impl Tolerance {
    pub(super) fn is_close(&self, a: f64, b: f64) -> bool {
        let allowed = self.floats * a.abs().max(b.abs()).max(1.0);
        a == b || (a.is_nan() && b.is_nan()) || (allowed.is_finite() && (a - b).abs() <= allowed)
    }

    pub(super) fn is_unordered(&self, path: &str) -> bool {
        self.unordered.iter().any(|selector| selector.is(path))
    }
}

//! The repairs that work for one root. They may lie in several functions, and one test cannot tell which
//! mends the fault, and which only makes up for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use value_spectra_compare::thresholds::NEAR_EDITS;
use value_spectra_compare::{Certainty, Root};

/// What a root becomes with each repair that works.
pub(crate) struct Rivals {
    /// The likeliest first.
    pub repaired: Vec<Repaired>,
    /// What it is without any.
    pub unrepaired: Root,
    /// The new version's files, with each repair behind a switch.
    pub texts: BTreeMap<PathBuf, String>,
}

pub(crate) struct Repaired {
    /// It points at the repair.
    pub root: Root,
    /// The number of its switch in [`Rivals::texts`], and what that must be set to.
    pub switch: (usize, usize),
    /// How many edited or new functions it keeps from running.
    pub avoided: usize,
}

impl Rivals {
    /// The root of the first repair, with the lines of those near it. The functions of the others are its
    /// first alternatives.
    pub fn best(&self) -> Root {
        let mut roots = self.repaired.iter().map(|each| &each.root);
        let mut best = roots.next().unwrap_or(&self.unrepaired).clone();
        for other in roots.clone() {
            let both = best.lines.zip(other.lines).filter(|_| best.is_same_place(other));
            let span = both.map(|(own, other)| [own[0].min(other[0]), own[1].max(other[1])]);
            best.lines = span.filter(|[first, last]| last - first <= NEAR_EDITS).or(best.lines);
        }
        if best.certainty == Certainty::Suspected {
            best.put_first(roots.map(|root| root.function.clone()).collect());
        }
        best
    }
}

//! What became of a masked root, and so whether a root fails the run.

use super::root::Root;
use crate::locate::Reach;
use serde::{Deserialize, Serialize};

/// What a search through the public API made of a masked root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Lead {
    /// An input shows it outside. [`Root::reproducer`] has the test.
    Surfaced,
    /// Many inputs ran through it, and none showed it outside.
    Contained {
        /// How many different ones.
        inputs: u64,
    },
    /// No search could run, or it could not tell.
    Unsettled {
        /// Why, as a clause.
        reason: String,
    },
}

impl Root {
    /// Whether it makes the run exit with 1, where `threshold` is the least reach that can.
    #[doc(hidden)]
    pub fn fails(&self, threshold: Reach) -> bool {
        self.reach >= threshold && !self.is_contained()
    }

    /// Whether a search ran many inputs through it, and none showed it outside.
    #[doc(hidden)]
    pub fn is_contained(&self) -> bool {
        matches!(self.lead, Some(Lead::Contained { .. }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::Function;

    #[test]
    fn a_masked_root_fails_unless_a_search_found_it_contained() {
        let fails = |lead| Root { lead, ..Root::at(&Function::default()) }.fails(Reach::Masked);
        let leads = [
            None,
            Some(Lead::Surfaced),
            Some(Lead::Unsettled { reason: String::new() }),
            Some(Lead::Contained { inputs: 500 }),
        ];
        assert_eq!(leads.map(fails), [true, true, true, false]);
    }
}

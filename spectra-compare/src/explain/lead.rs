//! What became of a masked root.

use serde::{Deserialize, Serialize};

/// What a search through the public API made of a masked root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Lead {
    /// An input shows it outside. Its root has the test.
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

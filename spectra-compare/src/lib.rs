//! Compares two recordings, and names the functions where behaviour first changed.
//!
//! ```no_run
//! use value_spectra::Recording;
//!
//! let (base, new) = (Recording::load("base.spectra")?, Recording::load("new.spectra")?);
//! for root in value_spectra_compare::compare(&base, &new).roots {
//!     println!("{root}");
//! }
//! # Ok::<(), value_spectra::Error>(())
//! ```

mod assertion;
mod change;
mod comparer;
mod criteria;
mod experiment;
mod explain;
mod filter;
mod locate;
mod matcher;
mod pairing;
mod rank;
mod recordings;
mod side;
#[cfg(test)]
mod testing;
mod threads;
#[doc(hidden)]
pub mod thresholds;
mod values;

pub use explain::{Certainty, Comparison, Difference, Root, Stretch};
pub use locate::{Kind, Reach, Spectrum};
pub use recordings::{compare, compare_by};

/// For the other spectra crates. No stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::assertion::Assertion;
    pub use crate::comparer::{Comparer, Trace};
    pub use crate::criteria::Criteria;
    pub use crate::experiment::Symptom;
    pub use crate::explain::{Answer, Question, answer, visit};
    pub use crate::explain::{
        Clue, Clutter, DiffLine, Edit, EditedFile, EditedLines, Example, Explored, Lead, Panic,
        Reproducer, Seen, Upgrade,
    };
    pub use crate::explain::{Content, Fold, Folding, Mark, Row, Shown, Values, rows_of};
    pub use crate::explain::{Doubt, Group, Line, Place, Test, TestComparison, Totals, Verdict};
    pub use crate::explain::{Form, Text, Visitor, WHOLE_LENGTH, excerpts, shortened, told_apart};
    pub use crate::explain::{printable, short};
    pub use crate::filter::{Accepted, Filter, Ignore};
    pub use crate::locate::{Focus, Rule, Rules};
    pub use crate::matcher::Matcher;
    pub use crate::values::{Selector, Tolerance};
    #[cfg(feature = "outputs")]
    pub use crate::{explain::Outputs, values::document};
}

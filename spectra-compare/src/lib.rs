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

mod align;
mod assertion;
mod calls;
mod comparer;
mod descent;
mod effects;
mod evidence;
mod finding;
mod identity;
mod lead;
mod membership;
mod origin;
#[cfg(feature = "outputs")]
mod outputs;
mod rank;
mod result;
mod root;
mod rows;
mod rules;
mod sieve;
mod streaks;
mod text;
mod threads;
mod values;
mod verdict;
mod version;
mod view;

pub use comparer::Spectrum;
pub use root::{Difference, Kind, Reach, Root, Stretch};

use value_spectra::Recording;

/// What differs between two recordings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The places to blame, best first.
    pub roots: Vec<Root>,
}

/// Compares two recordings by aligning their call trees, which survives refactoring.
pub fn compare(base: &Recording, new: &Recording) -> Comparison {
    compare_by(base, new, Spectrum::Tree)
}

/// Compares two recordings by one of their spectra.
///
/// Tests are paired by name, unless each recording has only one.
pub fn compare_by(base: &Recording, new: &Recording, spectrum: Spectrum) -> Comparison {
    let ((base_catalog, base_cases), (new_catalog, new_cases)) = (base.parts(), new.parts());
    let rules = rules::Rules::default();
    let comparer = comparer::Comparer::new(base_catalog, new_catalog, spectrum, &rules);
    let is_single = base_cases.len() == 1 && new_cases.len() == 1;
    let verdicts = new_cases.iter().map(|new| {
        let base = base_cases.iter().find(|base| is_single || base.id == new.id);
        comparer.case(base, Some(new)).expect("a recording is checked when it is loaded")
    });
    Comparison { roots: comparer.conclude(verdicts.collect()).roots }
}

/// For the other spectra crates. No stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::assertion::Assertion;
    pub use crate::comparer::Comparer;
    #[cfg(feature = "outputs")]
    pub use crate::outputs::{Outputs, document};
    pub use crate::result::{Conclusion, Group, Place, Test, Totals};
    pub use crate::rows::{Content, Filter, Fold, Mark, Row, Shown, Values, rows_of};
    pub use crate::rules::{Accepted, Ignore, Rules, Selector};
    pub use crate::text::{Line, printable, short};
    pub use crate::verdict::{Focus, Verdict};
}

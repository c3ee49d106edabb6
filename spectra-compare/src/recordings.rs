//! Compares two recordings that are in memory.

use crate::comparer::Comparer;
use crate::criteria::Criteria;
use crate::explain::Comparison;
use crate::locate::Spectrum;
use value_spectra::Recording;

/// Compares two recordings by aligning their call trees, which survives refactoring.
///
/// Nothing can be run again here, so no root is [confirmed](crate::Certainty::Confirmed).
pub fn compare(base: &Recording, new: &Recording) -> Comparison {
    compare_by(base, new, Spectrum::Tree)
}

/// Compares two recordings by one of their spectra.
///
/// Tests are paired by name, unless each recording has only one.
pub fn compare_by(base: &Recording, new: &Recording, spectrum: Spectrum) -> Comparison {
    let ((base_catalog, base_cases), (new_catalog, new_cases)) = (base.parts(), new.parts());
    let criteria = Criteria { spectrum, ..Criteria::default() };
    let comparer = Comparer::new(base_catalog, new_catalog, &criteria);
    let is_single = base_cases.len() == 1 && new_cases.len() == 1;
    let tests = new_cases.iter().map(|new| {
        let base = base_cases.iter().find(|base| is_single || base.id == new.id);
        comparer.test(base, Some(new)).expect("a recording is checked when it is loaded")
    });
    comparer.suite(tests.collect())
}

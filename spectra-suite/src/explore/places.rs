//! Leads that have no root. A recording holds the value behind a `&mut`, and not which place that is.
//! So where a function hands out another place, only what the test passes on later differs.

use crate::diff::Pass;
use crate::edits::words;
use std::collections::BTreeSet;
use value_spectra::internal::Function;
use value_spectra_compare::internal::{Doubt, Place, Verdict};

/// The edited functions that hand out a place and showed no difference, in a test that then went another way.
pub(super) fn handed_out(pass: &Pass) -> Vec<&Function> {
    let found = &pass.comparison;
    let tests = found.tests.iter();
    let unsure = tests.filter(|test| test.verdict() == Verdict::Unknown(Doubt::Incomparable));
    let called = BTreeSet::from_iter(unsure.filter_map(|test| pass.called.get(&test.id)).flatten());
    let is_quiet = |function: &Function| {
        let place = Place::from(function);
        found.no_difference.contains(&place) || found.partly_compared.contains(&place)
    };
    let functions = pass.new.catalog.functions.iter();
    functions
        .filter(|each| called.contains(&each.key) && gives_place(&each.source) && is_quiet(each))
        .collect()
}

/// Whether the function with this text returns a `&mut`, or a type such as `IterMut`.
fn gives_place(source: &str) -> bool {
    let signature = source.split('{').next().unwrap_or_default();
    let result = signature.rsplit_once("->").map_or("", |split| split.1);
    words(result).any(|word| word == "mut" || word.ends_with("Mut"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_result_says_whether_a_place_is_handed_out() {
        let sources = [
            "fn at<'a>(&'a mut self) -> Option<&'a mut u8> { None }",
            "fn all(&mut self) -> IterMut<'_, u8> { self.0.iter_mut() }",
            "fn pop(&mut self) -> u8 { let mut last = 0; last }",
            "fn clear(&mut self) {}",
        ];
        assert_eq!(sources.map(super::gives_place), [true, true, false, false]);
    }
}

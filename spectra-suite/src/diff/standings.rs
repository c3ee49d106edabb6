//! The plainest confirmed showings of each root so far. One edit may show in hundreds of tests, and a
//! test that would add only its name to roots which others have confirmed needs no reruns.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::{Clutter, TestComparison};

/// So many tests confirm a root. The report takes its values from them.
const ENOUGH: usize = 4;

/// By the root's function, plainest first.
#[derive(Default)]
pub(super) struct Standings(Mutex<HashMap<String, Vec<(Clutter, CaseId)>>>);

/// How plainly a test shows each of its roots.
fn showings(compared: &TestComparison) -> HashMap<&String, (Clutter, CaseId)> {
    let mut roots = Vec::from_iter(compared.likeliest_roots());
    roots.sort_by_key(|root| std::cmp::Reverse(root.clutter()));
    roots
        .into_iter()
        .map(|root| (&root.function, (root.clutter(), compared.test.id.clone())))
        .collect()
}

impl Standings {
    /// Whether enough tests have confirmed each of its roots, and show them more plainly.
    pub fn is_outranked(&self, compared: &TestComparison) -> bool {
        let (own, known) =
            (showings(compared), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        !own.is_empty()
            && own.iter().all(|(function, own)| {
                known
                    .get(*function)
                    .and_then(|best| best.get(ENOUGH - 1))
                    .is_some_and(|last| last < own)
            })
    }

    /// Counts a test whose deviations its reruns have confirmed.
    pub fn add(&self, compared: &TestComparison) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (function, own) in showings(compared) {
            let best = known.entry(function.clone()).or_default();
            best.insert(best.partition_point(|other| *other < own), own);
            best.truncate(ENOUGH);
        }
    }
}

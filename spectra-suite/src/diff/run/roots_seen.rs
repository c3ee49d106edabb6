//! One edit may show in hundreds of tests, or thousands of inputs. Once enough of them have shown a
//! root steadily, a further one that shows only such roots needs no reruns.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::{Clutter, TestComparison};
use value_spectra_runner::Progress;

/// So many tests are rerun for one root. The report takes its values from them.
const ENOUGH_TESTS: usize = 4;
/// After so many inputs have shown a finding, later ones are rerun once, and only counted.
const ENOUGH_INPUTS: usize = 20;

#[derive(Default)]
pub(super) struct RootsSeenSoFar(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// By a root's function, the tests that show it most plainly, in that order.
    tests: HashMap<String, Vec<(Clutter, CaseId)>>,
    /// By a finding's headline, how many inputs have shown it.
    inputs: HashMap<String, usize>,
}

/// How plainly a test shows each of its roots. An input has no part in this.
fn plainness(compared: &TestComparison) -> HashMap<&String, (Clutter, CaseId)> {
    let mut roots =
        Vec::from_iter(compared.likeliest_roots().filter(|_| !compared.test.is_input()));
    roots.sort_by_key(|root| std::cmp::Reverse(root.clutter()));
    roots
        .into_iter()
        .map(|root| (&root.function, (root.clutter(), compared.test.id.clone())))
        .collect()
}

/// The headlines of what an input shows.
fn findings(compared: &TestComparison) -> Vec<String> {
    let test = &compared.test;
    if !test.deviated || !test.is_input() {
        return vec![];
    }
    let mut roots: Vec<_> = compared.likeliest_roots().map(|root| root.headline()).collect();
    roots.sort();
    roots.dedup();
    let output = test.outputs.first().filter(|_| roots.is_empty());
    roots
        .extend(output.map(|output| {
            format!("{} differs", output.path.split('[').next().unwrap_or_default())
        }));
    roots
}

impl RootsSeenSoFar {
    /// Whether enough other tests show each root of this test more plainly.
    pub fn are_shown_better(&self, compared: &TestComparison) -> bool {
        let (own, seen) = (plainness(compared), self.seen());
        let worst_of_best = |function: &String| seen.tests.get(function)?.get(ENOUGH_TESTS - 1);
        !own.is_empty()
            && own
                .iter()
                .all(|(function, own)| worst_of_best(function).is_some_and(|last| last < own))
    }

    /// Counts a test whose deviations have stayed through its reruns.
    pub fn count_test(&self, compared: &TestComparison) {
        let mut seen = self.seen();
        for (function, own) in plainness(compared) {
            let best = seen.tests.entry(function.clone()).or_default();
            best.insert(best.partition_point(|other| *other < own), own);
            best.truncate(ENOUGH_TESTS);
        }
    }

    /// Whether enough other inputs have shown all that this input does.
    pub fn is_familiar(&self, compared: &TestComparison) -> bool {
        let (findings, seen) = (findings(compared), self.seen());
        !findings.is_empty()
            && findings.iter().all(|each| seen.inputs.get(each) >= Some(&ENOUGH_INPUTS))
    }

    /// Counts what an input shows, and tells the user of what is new.
    pub fn count_input(&self, compared: &TestComparison, progress: &dyn Progress) {
        let mut seen = self.seen();
        for finding in findings(compared) {
            if !seen.inputs.contains_key(&finding) {
                progress.status("Found", &format!("{finding}, on {}", compared.test.id.name));
            }
            *seen.inputs.entry(finding).or_default() += 1;
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

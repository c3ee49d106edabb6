//! The findings so far in a run over many inputs, where one fault may show thousands of times.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use value_spectra_compare::internal::TestComparison;
use value_spectra_runner::Progress;

/// After so many inputs have confirmed a finding, later ones are rerun once, and only counted.
const FAMILIAR: usize = 20;

/// How many inputs have shown each finding.
#[derive(Default)]
pub(crate) struct Sightings(Mutex<HashMap<String, usize>>);

fn findings(compared: &TestComparison) -> Vec<String> {
    let test = &compared.test;
    if !test.deviated || test.id.kind != "input" {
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

impl Sightings {
    pub fn is_familiar(&self, compared: &TestComparison) -> bool {
        let (findings, counts) =
            (findings(compared), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        !findings.is_empty()
            && findings.iter().all(|finding| counts.get(finding) >= Some(&FAMILIAR))
    }

    /// Counts what `compared` shows, and tells the user of what is new.
    pub fn add(&self, compared: &TestComparison, progress: &dyn Progress) {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for finding in findings(compared) {
            if !counts.contains_key(&finding) {
                progress.status("Found", &format!("{finding}, on {}", compared.test.name));
            }
            *counts.entry(finding).or_default() += 1;
        }
    }
}

//! Compares stored recordings, each of which may be in parts.

use crate::memory::LastWriter;
use crate::runs::for_each_test;
use std::collections::BTreeSet;
use value_spectra::internal::{Archive, Case, CaseId, Outcome};
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::{Progress, Result};

/// Compares two recordings. Each has at least one part, and its parts are of one version.
pub fn compare_stored(
    [base, new]: [&[Archive]; 2],
    criteria: &Criteria,
    jobs: usize,
    progress: &dyn Progress,
    last: &LastWriter,
) -> Result<Comparison> {
    let comparer = Comparer::new(&base[0].catalog, &new[0].catalog, criteria);
    let ids: BTreeSet<_> = base.iter().chain(new).flat_map(Archive::ids).collect();
    let compared = for_each_test(&Vec::from_iter(ids), jobs, progress, |id| {
        let cases = [find(base, id)?, find(new, id)?];
        let compared = comparer.test(cases[0].as_ref(), cases[1].as_ref())?;
        last.add(&compared, cases.each_ref().map(Option::as_ref)).map(|()| compared)
    })?;
    let mut comparison = comparer.suite(compared);
    comparison.notes.push("stored recordings cannot be run again: no root is confirmed by experiment, only the noise seen while recording is set aside, and a budget may hide a root".to_owned());
    Ok(comparison)
}

/// The case from the part that selected it.
fn find(parts: &[Archive], id: &CaseId) -> Result<Option<Case>> {
    let cases = parts
        .iter()
        .filter_map(|part| part.case(id).transpose())
        .collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(cases.into_iter().min_by_key(|case| case.first().outcome == Outcome::Skipped))
}

//! A recording that was made in shares says nothing of the tests of a share that is missing.

use std::collections::BTreeSet;
use value_spectra::internal::{Archive, CaseId, Outcome};
use value_spectra_runner::Result;

/// A phrase on what the `parts` of one recording lack, if anything. `other` is the recording that it is
/// compared with.
pub fn missing_share(parts: &[Archive], other: &[Archive]) -> Result<Option<String>> {
    if let Some(shares) = parts.iter().map(|part| part.catalog.share).collect::<Option<Vec<_>>>() {
        return Ok(gap(&shares));
    }
    // Where the parts do not say which shares they are, a test that all of them passed over must do.
    let (own, others) = (selected(parts)?, selected(other)?);
    let mut known = parts.iter().flat_map(Archive::ids);
    let skipped = known.find(|id| !own.contains(id) && others.contains(id));
    Ok(skipped.map(|id| format!("the share with {}", id.name)))
}

fn selected(parts: &[Archive]) -> Result<BTreeSet<&CaseId>> {
    let mut ids = BTreeSet::new();
    for (part, id) in parts.iter().flat_map(|part| part.ids().map(move |id| (part, id))) {
        let outcome = part.case(id)?.map(|case| case.first().outcome);
        ids.extend((outcome != Some(Outcome::Skipped)).then_some(id));
    }
    Ok(ids)
}

/// Each share is its number, and how many there are. All are there if those of one division are.
pub(super) fn gap(shares: &[[u64; 2]]) -> Option<String> {
    let missing = |&[_, of]: &[u64; 2]| {
        (1..=of).find(|&share| !shares.contains(&[share, of])).map(|share| [share, of])
    };
    let [share, of] = *shares.iter().map(missing).collect::<Option<Vec<_>>>()?.first()?;
    Some(format!("share {share} of {of}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_division_must_be_whole() {
        let gap = |shares: &[[u64; 2]]| super::gap(shares).unwrap_or_default();
        assert_eq!([gap(&[[1, 1]]), gap(&[[2, 2], [1, 2]]), gap(&[[1, 3], [1, 1]])], [""; 3]);
        assert_eq!(gap(&[[1, 3], [3, 3], [1, 3]]), "share 2 of 3");
        assert_eq!(gap(&[[1, 2], [2, 3]]), "share 2 of 2");
    }
}

//! The inputs that reached an edit, kept from one search to the next.

use super::corpus::Corpus;
use std::collections::BTreeMap;
use std::path::Path;
use value_spectra::internal::batch::{Varied, Wire};
use value_spectra_runner::Result;

const FILE: &str = "explored-inputs";
const MAX_OF_SEED: usize = 100;

/// By each seed's key. A file that is missing or cut short only costs the head start.
pub(super) fn read(memory: &Path) -> BTreeMap<u64, Vec<Varied>> {
    let bytes = fs_err::read(memory.join(FILE)).unwrap_or_default();
    let mut rest = &bytes[..];
    std::iter::from_fn(|| Some((u64::take(&mut rest)?, Vec::take(&mut rest)?))).collect()
}

/// Each seed's key, its corpus, and the inputs on which it found something.
pub(super) fn write<'c>(
    memory: &Path,
    seeds: impl Iterator<Item = (u64, &'c Corpus, Vec<Varied>)>,
) -> Result<()> {
    let mut bytes = Vec::new();
    for (key, corpus, found) in seeds {
        let near = corpus
            .entries
            .iter()
            .rev()
            .filter(|entry| !entry.targets.is_empty())
            .map(|entry| entry.input.clone());
        key.put(&mut bytes);
        Vec::from_iter(found.into_iter().chain(near).take(MAX_OF_SEED)).put(&mut bytes);
    }
    Ok(fs_err::write(memory.join(FILE), bytes)?)
}

//! Reads the sums of hashes that a run left in place of its calls.

use crate::recorder::wire::{chunk, sums};
use std::collections::BTreeMap;

/// The calls of one function whose entry states' hashes end alike.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub struct Bucket {
    /// How many there were.
    pub calls: u64,
    /// The sum of the hashes of their entry states.
    pub entries: u64,
    /// The sum of the hashes of each one's entry and exit together.
    pub exits: u64,
    /// How many of their states were too large to be hashed whole.
    pub cut: u64,
}

/// By the function's key.
#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Sums(pub BTreeMap<String, Vec<Bucket>>);

impl Sums {
    /// Counts no calls in the buckets that differ in `again`, the sums of another run of the same
    /// version. That they differ from another version's says nothing.
    pub fn forget_unsteady(&mut self, again: &Sums) {
        for (key, buckets) in &mut self.0 {
            let others = again.0.get(key).into_iter().flatten();
            buckets
                .iter_mut()
                .zip(others)
                .filter(|(own, other)| **own != **other)
                .for_each(|pair| pair.0.calls = 0);
        }
    }

    /// Adds the file of one process.
    pub fn add_process(&mut self, file: &[u8]) {
        for chunk in file.chunks_exact(chunk::SIZE) {
            let (key, words) = chunk.split_at(sums::KEY);
            let key = String::from_utf8_lossy(key).trim_end_matches('\0').to_owned();
            let buckets =
                self.0.entry(key).or_insert_with(|| vec![Bucket::default(); sums::BUCKETS]);
            let own = buckets
                .iter_mut()
                .flat_map(|Bucket { calls, entries, exits, cut }| [calls, entries, exits, cut]);
            for (sum, word) in own.zip(words.as_chunks().0) {
                *sum = sum.wrapping_add(u64::from_ne_bytes(*word));
            }
        }
    }
}

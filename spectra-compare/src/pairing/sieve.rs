//! A cheap test of whether a row may have a key, so that only such keys are put in a hash map.

use super::key::Key;

pub(crate) struct Sieve<Words = Vec<u64>>(Words);

impl Sieve {
    fn new(keys: impl ExactSizeIterator<Item = Key>) -> Sieve {
        // Sixteen bits a key let about one stranger in seventy through.
        Sieve(vec![0; (keys.len() / 4).next_power_of_two()]).with(keys)
    }
}

impl Sieve<[u64; 64]> {
    /// For some dozens of keys.
    pub fn small(keys: &[Key]) -> Self {
        Sieve([0; 64]).with(keys.iter().copied())
    }
}

impl<Words: AsRef<[u64]> + AsMut<[u64]>> Sieve<Words> {
    fn with(mut self, keys: impl Iterator<Item = Key>) -> Self {
        for key in keys {
            let (word, bits) = self.place(key);
            self.0.as_mut()[word] |= bits;
        }
        self
    }

    #[inline]
    pub fn may_have(&self, key: Key) -> bool {
        let (word, bits) = self.place(key);
        self.0.as_ref()[word] & bits == bits
    }

    #[inline]
    fn place(&self, key: Key) -> (usize, u64) {
        // Both halves are hashes already.
        let hash = key.function ^ key.entry;
        (
            (hash >> 12) as usize & (self.0.as_ref().len() - 1),
            1 << (hash & 63) | 1 << (hash >> 6 & 63),
        )
    }
}

/// For each row, the keys that the other may have too, with their places.
pub(crate) fn common_keys<Row>([left, right]: [Row; 2]) -> [Vec<(u32, Key)>; 2]
where
    Row: ExactSizeIterator<Item = Key> + Clone,
{
    let passing = |row: Row, sieve: Sieve| -> Vec<_> {
        (0..).zip(row).filter(|&(_, key)| sieve.may_have(key)).collect()
    };
    let right = passing(right, Sieve::new(left.clone()));
    [passing(left, Sieve::new(right.iter().map(|found| found.1))), right]
}

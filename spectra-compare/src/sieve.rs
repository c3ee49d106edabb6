//! A cheap test of whether a row may have a key, so that only such keys are put in a hash map.

use crate::align::Key;

pub(crate) struct Sieve {
    words: Vec<u64>,
}

impl Sieve {
    pub fn new(keys: impl ExactSizeIterator<Item = Key>) -> Sieve {
        // Sixteen bits a key let about one stranger in seventy through.
        let mut sieve = Sieve { words: vec![0; (keys.len() / 4).next_power_of_two()] };
        for key in keys {
            let (word, bits) = sieve.place(key);
            sieve.words[word] |= bits;
        }
        sieve
    }

    pub fn may_have(&self, key: Key) -> bool {
        let (word, bits) = self.place(key);
        self.words[word] & bits == bits
    }

    fn place(&self, key: Key) -> (usize, u64) {
        let hash = value_spectra::internal::mix(key.function.rotate_left(32), key.entry);
        ((hash >> 12) as usize & (self.words.len() - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63))
    }
}

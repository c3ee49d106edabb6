//! Counts each function's deviations, of which a loop can show millions.

use crate::thresholds::MAX_DEVIATIONS;
use rustc_hash::FxHashMap;
use value_spectra::internal::mix;

/// By function.
#[derive(Default)]
pub(super) struct Tallies(FxHashMap<u64, Tally>);

#[derive(Default)]
struct Tally {
    count: usize,
    /// The last deviation that was kept.
    last: usize,
    /// A hash of what the new version did in all of them.
    behaviour: u64,
}

impl Tallies {
    /// Counts a deviation, and returns the index that stands for it: `next`, while there is room.
    pub fn count(&mut self, function: u64, behaviour: u64, next: usize) -> usize {
        let tally = self.0.entry(function).or_default();
        if tally.count < MAX_DEVIATIONS {
            tally.last = next;
        }
        (tally.count, tally.behaviour) = (tally.count + 1, mix(tally.behaviour, behaviour));
        tally.last
    }

    /// Whether the deviation at `index` stands for all further ones of `function`.
    pub fn stands_for_more(&self, function: u64, index: usize) -> bool {
        self.0
            .get(&function)
            .is_some_and(|tally| tally.count >= MAX_DEVIATIONS && tally.last == index)
    }

    pub fn behaviour(&self, function: u64) -> u64 {
        self.0.get(&function).map_or(0, |tally| tally.behaviour)
    }
}

//! Counts each function's deviations, of which a loop can show millions.

use super::{Descent, MAX_DEPTH};
use crate::evidence::{Moment, Pair};
use crate::identity::{BASE, NEW};
use value_spectra::internal::mix;

const MAX_LEADS_PER_FUNCTION: usize = 16;

/// The leads that blame one function.
#[derive(Default)]
pub(super) struct Tally {
    count: usize,
    /// The last that was kept.
    lead: usize,
    /// A hash of what the new version did in all of them.
    behaviour: u64,
}

impl Tally {
    fn add(&mut self, behaviour: u64) {
        (self.count, self.behaviour) = (self.count + 1, mix(self.behaviour, behaviour));
    }

    /// Whether further deviations get no lead of their own.
    fn is_full(&self) -> bool {
        self.count >= MAX_LEADS_PER_FUNCTION
    }
}

impl Descent<'_> {
    /// Counts a call that makes no others, if it only deviates as many did that `lead` stands for.
    pub(super) fn repeats(&mut self, pair: Pair, lead: usize) -> bool {
        let (trees, calls) = (self.evidence.trees(), self.evidence.calls(pair));
        let is_plain = self.streaks.believes(calls, Moment::Exit)
            && trees[BASE].is_leaf(pair[BASE])
            && trees[NEW].is_leaf(pair[NEW])
            && trees[NEW].may_have_changed(pair[NEW])
            && !trees[NEW].is_closure(pair[NEW])
            && !self.leads[lead].needs_effect;
        let tally = is_plain.then(|| self.tallies.get_mut(&trees[NEW].key(pair[NEW]).function));
        let tally = tally.flatten().filter(|tally| tally.lead == lead && tally.is_full());
        tally.map(|tally| tally.add(calls[NEW].exit.hash)).is_some()
    }

    /// Counts a deviation of a frame. Where its function has many, returns the lead that stands for it.
    pub(super) fn repeat(
        &mut self,
        pair: Pair,
        behaviour: u64,
        needs_effect: bool,
    ) -> Option<usize> {
        let tally =
            self.tallies.entry(self.evidence.trees()[NEW].key(pair[NEW]).function).or_default();
        let was_full = tally.is_full();
        tally.add(behaviour);
        if !was_full {
            tally.lead = self.leads.len();
            return None;
        }
        let lead = &mut self.leads[tally.lead];
        lead.needs_effect &= needs_effect;
        lead.spread.truncate(MAX_DEPTH);
        Some(tally.lead)
    }

    /// A hash of all that the function of this frame was seen to do differently.
    pub fn behaviour(&self, frame: Pair) -> u64 {
        self.tallies
            .get(&self.evidence.trees()[NEW].key(frame[NEW]).function)
            .map_or(0, |tally| tally.behaviour)
    }
}

//! A loop can show one deviation millions of times. Once a function's states have differed often,
//! and every differing hash was a real difference, its hashes are believed without being decoded.

use super::contrast::{Contrast, Moment, States};
use crate::side::{BASE, NEW, Pair};
use crate::thresholds::CONVINCING;
use value_spectra::internal::Call;

/// A hash once differed where the values did not.
const BROKEN: u32 = u32::MAX;

pub(crate) struct Streaks {
    /// By the new version's site, then by moment.
    lengths: Vec<[u32; 2]>,
    is_noisy: bool,
}

impl Streaks {
    pub fn new(states: &States<'_>) -> Streaks {
        let is_noisy = states.paired.versions.iter().any(|version| !version.reruns.is_empty());
        let sites = states.paired.trees()[NEW].tree.sites.len();
        Streaks { lengths: vec![[if is_noisy { BROKEN } else { 0 }; 2]; sites], is_noisy }
    }

    /// How two states compare; or nothing, where they are believed to differ as the earlier did.
    #[inline]
    pub fn contrast<'t>(
        &mut self,
        states: &States<'t>,
        pair: Pair,
        moment: Moment,
    ) -> Option<Contrast<'t>> {
        let calls = states.paired.calls(pair);
        let (base, new) = (moment.of(calls[BASE]), moment.of(calls[NEW]));
        if base.hash == new.hash && !self.is_noisy {
            return Some(Contrast { is_partial: new.is_partial, ..Contrast::default() });
        }
        if self.believes(calls, moment) {
            return None;
        }
        let contrast = states.contrast(pair, moment);
        if hashes_differ(calls, moment) {
            let streak = &mut self.lengths[calls[NEW].site as usize][moment as usize];
            *streak = if contrast.changes.is_empty() { BROKEN } else { streak.saturating_add(1) };
        }
        Some(contrast)
    }

    #[inline]
    pub fn believes(&self, calls: [&Call; 2], moment: Moment) -> bool {
        self.lengths[calls[NEW].site as usize][moment as usize] == CONVINCING
            && hashes_differ(calls, moment)
    }
}

/// Whether they do for no reason but the values.
#[inline]
fn hashes_differ([base, new]: [&Call; 2], moment: Moment) -> bool {
    let (before, after) = (moment.of(base), moment.of(new));
    before.hash != after.hash
        && !before.has_skipped
        && !after.has_skipped
        && base.ending == new.ending
}

//! A loop can show one deviation millions of times. Once a function's states have differed often,
//! and every differing hash was a real difference, its hashes are believed without being decoded.

use crate::evidence::{Contrast, Evidence, Moment, Pair};
use crate::identity::{BASE, NEW};

/// How many real differences it takes.
const CONVINCING: u32 = 64;
/// A hash once differed where the values did not.
const BROKEN: u32 = u32::MAX;

/// By the new version's site, then by moment.
pub(crate) struct Streaks(Vec<[u32; 2]>);

impl Streaks {
    pub fn new(evidence: &Evidence<'_>) -> Streaks {
        let is_noisy = evidence.versions.iter().any(|version| !version.reruns.is_empty());
        Streaks(vec![
            [if is_noisy { BROKEN } else { 0 }; 2];
            evidence.trees()[NEW].tree.sites.len()
        ])
    }

    /// How two states compare; or nothing, where they are believed to differ as the earlier did.
    pub fn contrast(
        &mut self,
        evidence: &Evidence<'_>,
        pair: Pair,
        moment: Moment,
    ) -> Option<Contrast> {
        let calls = [BASE, NEW].map(|side| evidence.trees()[side].call(pair[side]));
        let [base, new] = calls.map(|call| moment.of(call));
        if base.hash == new.hash
            || base.has_skipped
            || new.has_skipped
            || calls[BASE].ending != calls[NEW].ending
        {
            return Some(evidence.contrast(pair, moment));
        }
        let streak = &mut self.0[calls[NEW].site as usize][moment as usize];
        if *streak == CONVINCING {
            return None;
        }
        let contrast = evidence.contrast(pair, moment);
        *streak = if contrast.differences.is_empty() { BROKEN } else { streak.saturating_add(1) };
        Some(contrast)
    }
}

//! A deviation, and the frames that could have caused it.

use crate::evidence::{Evidence, Pair};
use crate::identity::NEW;
use crate::root::{Difference, Reach};
use crate::version::Aligned;
use value_spectra::internal::CallId;

const MAX_HINTS: usize = 16;

/// A frame to blame, and why.
#[derive(Clone)]
pub(crate) struct Blame {
    pub frame: Pair,
    pub sign: Sign,
}

#[derive(Clone)]
pub(crate) enum Sign {
    /// Heuristic 2: its exit differs.
    Exit(Vec<Difference>),
    /// Heuristic 1: it made this call differently, or on one side only.
    Call { call: Aligned, after: Option<CallId>, differences: Vec<Difference> },
}

/// One deviation, and the frames that could have caused it, likeliest first.
pub(crate) struct Lead {
    pub blames: Vec<Blame>,
    pub reach: Reach,
    /// It is only a finding if it reaches test code.
    pub needs_effect: bool,
    /// The callers whose exits it changed.
    pub spread: Vec<CallId>,
}

impl Lead {
    pub fn new(blames: Vec<Blame>, reach: Reach) -> Lead {
        Lead { blames, reach, needs_effect: false, spread: vec![] }
    }
}

/// The blames of one frame, and an earlier frame that may have changed its input unseen; the
/// likelier first. A `stale` hint is probably of another object.
pub(crate) fn suspects(
    evidence: &Evidence<'_>,
    mut own: Vec<Blame>,
    (stale, fresh): (&[Blame], &[Blame]),
) -> Vec<Blame> {
    let (calls, id) = (evidence.trees()[NEW], own[0].frame[NEW]);
    let is_other = |hint: &&Blame| hint.frame[NEW] != id;
    // An added field or a changed type leaves a value unknown, but hides no effect.
    let is_opaque = calls.call(id).entry.is_partial || calls.is_closure(id);
    let is_likelier = |hint: &&Blame| {
        (is_opaque || (id..calls.call(id).end).contains(&hint.frame[NEW]))
            && !evidence.is_rewritten(hint.frame)
    };
    match fresh.iter().filter(is_other).take(MAX_HINTS).find(is_likelier) {
        Some(hint) => own.insert(0, hint.clone()),
        None => own.extend(stale.iter().chain(fresh).find(is_other).cloned()),
    }
    own
}

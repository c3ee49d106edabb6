//! A deviation, and the frames that could have caused it.

use crate::evidence::{Evidence, Pair};
use crate::identity::NEW;
use crate::root::{Difference, Reach};
use crate::version::{Aligned, Calls};
use rustc_hash::FxHashMap;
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
    let is_likelier =
        |hint: &&Blame| is_opaque || (id..calls.call(id).end).contains(&hint.frame[NEW]);
    // After a refactoring, many frames pass other values to no effect.

    match fresh
        .iter()
        .filter(is_other)
        .take(MAX_HINTS)
        .find(is_likelier)
        .filter(|_| !evidence.is_refactored())
    {
        Some(hint) => own.insert(0, hint.clone()),
        None => own.extend(stale.iter().chain(fresh).find(is_other).cloned()),
    }
    own
}

/// For `outputs` that differ though no recorded value does, as when a function hands a dependency
/// another query: the innermost calls of changed functions that both versions made.
pub(crate) fn edited_frames(evidence: &Evidence<'_>, outputs: &[Difference]) -> Option<Lead> {
    const MAX_SUSPECTS: usize = 4;
    let [base, new] = evidence.trees();
    let ids = |calls: &Calls| 0..calls.tree.calls.len() as CallId;
    let mut in_base: FxHashMap<_, _> =
        ids(base).rev().map(|id| (base.key(id).function, id)).collect();
    let changed: Vec<_> =
        ids(new).filter(|&id| new.is_shared(id) && new.may_have_changed(id)).collect();
    let is_innermost =
        |at: &usize| changed.get(at + 1).is_none_or(|&next| next >= new.call(changed[*at]).end);
    let blame = |at: usize| {
        let frame = [in_base.remove(&new.key(changed[at]).function)?, changed[at]];
        Some(Blame { frame, sign: Sign::Exit(outputs.to_vec()) })
    };
    let blames: Vec<_> = (0..changed.len()).filter(is_innermost).filter_map(blame).collect();
    // Among more than a few, a name would be a guess.
    (1..=MAX_SUSPECTS).contains(&blames.len()).then(|| Lead::new(blames, Reach::Observable))
}

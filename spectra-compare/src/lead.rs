//! A deviation, and the frames that could have caused it.

use crate::calls::{Aligned, Calls};
use crate::effects::missing_effect;
use crate::evidence::{Evidence, Moment, Pair};
use crate::identity::NEW;
use crate::origin::{is_common, leaves, origin};
use crate::root::{Difference, Reach};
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

impl Sign {
    pub fn differences(&self) -> &[Difference] {
        let (Sign::Exit(differences) | Sign::Call { differences, .. }) = self;
        differences
    }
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

    /// Whether the two values in which it deviates are among these, and telling.
    pub fn reappears_in(&self, exit: &[Difference]) -> bool {
        let is_telling = |text: &str| {
            text.len() > 1 && !matches!(text, "true" | "false") && !text.starts_with('<')
        };
        let own = self.blames[0].sign.differences().iter().filter(|own| is_telling(&own.new));
        own.take(1)
            .any(|own| exit.iter().any(|other| (&other.base, &other.new) == (&own.base, &own.new)))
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
    let is_inside = |hint: &Blame| (id..calls.call(id).end).contains(&hint.frame[NEW]);
    let value = own[0].sign.differences().first();
    // After a refactoring, many frames pass other values to no effect. One must show its effect.
    let is_likelier = |hint: &&Blame| match evidence.is_refactored() {
        true => {
            is_inside(hint) && value.is_some_and(|value| leaves(calls, hint.frame[NEW], &value.new))
        }
        false => is_opaque || is_inside(hint),
    };
    match fresh.iter().filter(is_other).take(MAX_HINTS).find(is_likelier) {
        Some(hint) => own.insert(0, hint.clone()),
        None => own.extend(stale.iter().chain(fresh).find(is_other).cloned()),
    }
    own
}

/// A blame that comes before `lead`, whose input is hidden: the exit of the enclosing `frame` has a
/// differing value that a new function had already made by then, or an effect is missing by then.
pub(crate) fn earlier(
    evidence: &Evidence<'_>,
    lead: &Lead,
    frame: Pair,
    exit: &[Difference],
) -> Option<Blame> {
    let (calls, first) = (evidence.trees()[NEW], lead.blames[0].frame[NEW]);
    let blamed = lead.blames.iter().map(|blame| blame.frame[NEW]);
    let id = blamed.filter(|&id| (id..calls.call(id).end).contains(&first)).min()?;
    if id <= frame[NEW] || !calls.call(id).entry.is_partial || !evidence.is_refactored() {
        return None;
    }
    let was_made = |difference: &&Difference| {
        let made = origin(evidence, frame, calls.call(frame[NEW]).end, &difference.new);
        made != frame[NEW] && calls.call(made).end <= id
    };
    let mut telling = exit.iter().filter(|difference| !is_common(&difference.new));
    let made =
        telling.find(was_made).map(|found| Blame { frame, sign: Sign::Exit(vec![found.clone()]) });
    made.or_else(|| missing_effect(evidence, frame, id, exit))
}

/// A blame for the edited caller `frame`, where all that `lead` blames is unedited and has hidden
/// input. The caller may have passed other values there.
pub(crate) fn edited_caller(
    evidence: &Evidence<'_>,
    lead: &Lead,
    frame: Pair,
    exit: &[Difference],
) -> Option<Blame> {
    let calls = evidence.trees()[NEW];
    let is_doubtful = |blame: &Blame| {
        let id = blame.frame[NEW];
        !calls.may_have_changed(id)
            && !calls.is_closure(id)
            && evidence.contrast(blame.frame, Moment::Entry).is_partial
    };
    (calls.may_have_changed(frame[NEW]) && lead.blames.iter().all(is_doubtful))
        .then(|| Blame { frame, sign: Sign::Exit(exit.to_vec()) })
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

//! Orders the suspects for a deviation that none of a frame's callees explains.

use super::state::Inside;
use crate::effects::missing_effect;
use crate::evidence::{Evidence, Moment, Pair};
use crate::identity::{BASE, NEW};
use crate::lead::{Blame, Lead, Sign};
use crate::origin::refused_its_input;
use crate::root::Difference;

/// The frame itself and, where it is refactored, the calls that may be at fault instead; the
/// likeliest first. `exit` is how its exit differs.
pub(super) fn blames(
    evidence: &Evidence<'_>,
    frame: Pair,
    exit: Vec<Difference>,
    inside: &mut Inside,
    leads: &[Lead],
) -> Vec<Blame> {
    let calls = evidence.trees()[NEW];
    let by_exit = |frame| Blame { frame, sign: Sign::Exit(exit.clone()) };
    let mut doubts = inside.doubts.iter().map(|&lead| &leads[lead].blames[0]);
    let mut blames = Vec::new();

    // Where values may differ harmlessly, a panic or a hang is the plainer sign.
    let is_unsure =
        !inside.doubts.is_empty() || (inside.follows_reshape && evidence.is_refactored());
    if let Some(inner) = calls.failed_callee(frame[NEW]).filter(|_| is_unsure) {
        let inner = calls
            .call(inner)
            .parent
            .filter(|_| refused_its_input(evidence, inner))
            .unwrap_or(inner);
        let has_failed =
            |doubt: &&Blame| (doubt.frame[NEW]..calls.call(doubt.frame[NEW]).end).contains(&inner);
        blames.push(
            doubts
                .clone()
                .find(has_failed)
                .cloned()
                .unwrap_or_else(|| by_exit([frame[BASE], inner])),
        );
    } else if evidence.is_refactored() {
        let until = match &inside.follower {
            Some(Sign::Call { call: [_, Some(id)], .. }) if !inside.follows_reshape => *id,
            _ => calls.call(frame[NEW]).end,
        };
        blames.extend(missing_effect(evidence, frame, until, &exit));
        blames.extend(inside.relapse.and_then(|pair| relapse(evidence, pair, &exit)));
    }

    let doubt = doubts.next().filter(|_| blames.is_empty()).cloned();
    // Its calls are not those that it made before, so they may be paired by chance.
    let is_doubtful = !exit.is_empty() && inside.follows_reshape && evidence.is_rewritten(frame);
    blames.extend((inside.follower.is_none() || is_doubtful).then(|| by_exit(frame)));
    blames.extend(inside.follower.take().map(|sign| Blame { frame, sign }));
    blames.extend(doubt);
    blames
}

/// The versions agreed again after the follower, and then this edited call left the very
/// differences that its caller's `exit` has.
fn relapse(evidence: &Evidence<'_>, pair: Pair, exit: &[Difference]) -> Option<Blame> {
    let calls = evidence.trees()[NEW];
    let own = evidence.contrast(pair, Moment::Exit).differences;
    let is_in_state = !exit.iter().any(|difference| difference.path.starts_with("return"));
    (calls.may_have_changed(pair[NEW]) && is_in_state && own == exit)
        .then_some(Blame { frame: pair, sign: Sign::Exit(own) })
}

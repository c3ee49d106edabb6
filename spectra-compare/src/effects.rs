//! Whether a call changed the state that it was lent. Two versions can agree or differ on that
//! even where they represent the state in ways that cannot be compared.

use crate::calls::{Aligned, Calls, aligned};
use crate::evidence::{Evidence, Pair};
use crate::identity::{BASE, NEW};
use crate::lead::{Blame, Sign};
use crate::origin::holds;
use crate::root::Difference;
use value_spectra::internal::{CallId, Ending, Mode, Node, Value};

/// A call with more below it than this is taken to have some effect.
const MAX_CALLS: CallId = 256;
/// How many of a frame's last calls are looked at.
const MAX_STEPS: usize = 16;

/// What became of a call's `&mut` arguments, as far as its own values show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lent {
    /// It has none.
    Nothing,
    Unchanged,
    /// They have hidden parts. Only a method is taken to reach those without a call.
    LooksUnchanged,
    /// A method of hidden state, with no result, whose other argument is zero, as in `advance(0)`.
    MovedByZero,
    Unknown,
    Changed,
}

fn lent_slots(calls: &Calls, id: CallId) -> impl Iterator<Item = &str> {
    calls.tree.site(id).slots.iter().filter(|slot| slot.0 == Mode::Mutable).map(|slot| &*slot.1)
}

fn lent(calls: &Calls, id: CallId) -> Lent {
    let call = calls.call(id);
    if !calls.may_mutate(id) {
        return Lent::Nothing;
    } else if call.ending != Ending::Returned || call.entry.has_skipped || call.exit.has_skipped {
        return Lent::Unknown;
    }
    let states = [calls.tree.entry(id), calls.tree.exit(id)];
    let of_slot = |name: &str| {
        let values = states.each_ref().map(|state| state.iter().find(|slot| slot.0 == name));
        let [Some((_, before)), Some((_, after))] = values else { return Lent::Unknown };
        let is_hidden = |node| matches!(node, Node::Opaque(_) | Node::Absent);
        match (before.root().nodes().any(is_hidden), name) {
            _ if !before.root().nodes().eq(after.root().nodes()) => Lent::Changed,
            (false, _) => Lent::Unchanged,
            (true, "self")
                if matches!(&states[0][1..], [(_, step)] if is_zero(step))
                    && calls.says_nothing(id) =>
            {
                Lent::MovedByZero
            }
            (true, "self") => Lent::Unknown,
            (true, _) => Lent::LooksUnchanged,
        }
    };
    lent_slots(calls, id).map(of_slot).max().unwrap_or(Lent::Nothing)
}

fn is_zero(value: &Value<'_>) -> bool {
    value.root().node() == Node::Unsigned(0)
}

/// What became of them, with what the calls below it show of their hidden parts.
fn effect(calls: &Calls, id: CallId) -> Lent {
    let (own, end) = (lent(calls, id), calls.call(id).end);
    let below = |id| {
        if calls.call(id).has_gap { Lent::Unknown } else { lent(calls, id).min(Lent::Unknown) }
    };
    match own {
        Lent::LooksUnchanged if end - id > MAX_CALLS => Lent::Unknown,
        Lent::LooksUnchanged => (id..end).map(below).fold(own, Lent::max),
        _ => own,
    }
}

fn has_no_effect(calls: &Calls, id: CallId) -> bool {
    (Lent::Unchanged..=Lent::MovedByZero).contains(&effect(calls, id))
}

/// Why call `id` had no effect: the innermost call from there down that was lent state, and neither
/// changed it nor gave a result; or whatever gave that call its zero.
fn cause_of_idleness(calls: &Calls, id: CallId) -> CallId {
    let callees = |id| calls.tree.children(Some(id)).take(MAX_CALLS as usize);
    let is_idle = |&id: &CallId| calls.says_nothing(id) && has_no_effect(calls, id);
    match callees(id).filter(is_idle).last() {
        Some(step) if lent(calls, step) == Lent::MovedByZero => {
            let gave_zero =
                |&id: &CallId| calls.tree.exit(id).first().is_some_and(|result| is_zero(&result.1));
            callees(id).take_while(|&other| other < step).last().filter(gave_zero).unwrap_or(id)
        }
        Some(callee) => cause_of_idleness(calls, callee),
        None => id,
    }
}

/// The blame for an effect that the base version had, and the new one lacks, among the calls that
/// `frame` made before `until`. `exit` is how that frame's exit differs.
pub(crate) fn missing_effect(
    evidence: &Evidence<'_>,
    frame: Pair,
    until: CallId,
    exit: &[Difference],
) -> Option<Blame> {
    let [base, new] = evidence.trees();
    let idle = |id: CallId, in_base: &str| {
        let (cause, path) = (cause_of_idleness(new, id), lent_slots(new, id).next()?.to_owned());
        let difference = Difference {
            path,
            base: in_base.to_owned(),
            new: "<as at entry>".to_owned(),
            whole: 0,
        };
        let blame = Blame { frame: [frame[BASE], cause], sign: Sign::Exit(vec![difference]) };
        (cause != frame[NEW] && new.may_have_changed(cause)).then_some(blame)
    };
    let lost = |[old, id]: Pair| {
        (lent(base, old) == Lent::Changed && has_no_effect(new, id))
            .then(|| idle(id, "<changed>"))?
    };
    let is_whole_frame = until == new.call(frame[NEW]).end;
    let explain = |step: &Aligned| match *step {
        [Some(old), Some(id)] => lost([old, id]),
        // A call that is gone gave a value that the frame now lacks.
        [Some(old), None] if base.may_mutate(old) && !is_whole_frame => {
            let result = base.tree.exit(old).into_iter().next()?.1;
            let was_given =
                |difference: &&Difference| holds(result.root(), payload(&difference.base), 0);
            exit.iter()
                .find(was_given)
                .map(|found| Blame { frame, sign: Sign::Exit(vec![found.clone()]) })
        }
        _ => None,
    };
    let ended = |id: CallId| new.call(id).end <= until;
    let mut steps = aligned([base, new], Some(frame), true);
    steps.truncate(steps.iter().take_while(|step| step[NEW].is_none_or(ended)).count());
    let callees: Vec<_> = new.tree.children(Some(frame[NEW])).take_while(|&id| ended(id)).collect();
    let was_busy = !has_no_effect(base, frame[BASE]);
    let did_nothing =
        |&id: &CallId| was_busy && new.says_nothing(id) && effect(new, id) == Lent::LooksUnchanged;
    (steps.iter().rev().take(MAX_STEPS).find_map(explain))
        .or_else(|| is_whole_frame.then(|| lost(frame))?)
        .or_else(|| {
            idle(callees.into_iter().rev().take(MAX_STEPS).find(did_nothing)?, "<not known>")
        })
}

/// The text of a value, without a `Some` or `Ok` around it.
fn payload(text: &str) -> &str {
    let inner =
        ["Some(", "Ok("].iter().find_map(|start| text.strip_prefix(start)?.strip_suffix(')'));
    inner.map_or(text, payload)
}

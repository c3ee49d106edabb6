//! A function that only the new version has cannot deviate, since there is nothing to compare it
//! with. So a differing value is followed from its frame into the new function that made it, and from a
//! getter back to the call that stored it.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Sign};
use crate::pairing::{Calls, Paired};
use crate::side::NEW;
use crate::thresholds::{MAX_MAKERS, NEAR_THE_TOP};
use crate::values::Reading;
use value_spectra::internal::{CallId, Ending, Node, Value, ValueRef};

pub fn new_function(paired: &Paired<'_>, rules: Rules, candidate: &mut Candidate<'_>) {
    let (calls, frame) = (paired.trees()[NEW], candidate.frame[NEW]);
    let Some(change) = candidate.sign.changes().first().filter(|_| rules.has(Rule::NewFunction))
    else {
        return;
    };
    // The value was made before the call that was handed it, or before the frame ended.
    let until = match candidate.sign {
        Sign::Call { call, .. } => call[NEW].unwrap_or(frame),
        _ => calls.call(frame).end,
    };
    let maker = |&caller: &CallId| {
        let latest = new_callees(calls, caller, until).into_iter().rev();
        latest.take(MAX_MAKERS).find(|&id| has_made(calls, id, until, &change.sides[NEW]))
    };
    let Some(id) = std::iter::successors(maker(&frame), maker).last() else { return };
    candidate.call =
        change.sides[NEW].value().and_then(|value| last_writer(calls, id, value)).unwrap_or(id);
}

/// If a `reader` only gave back a `value` that lay in its receiver, the innermost call of changed code
/// that last changed that receiver.
fn last_writer(calls: &Calls, reader: CallId, value: ValueRef<'_>) -> Option<CallId> {
    let entry = calls.tree.entry(reader);
    let receiver = entry.first().filter(|slot| slot.0 == "self")?.1.root();
    let is_stored =
        |leaf: ValueRef<'_>| leaf.children().next().is_none() && holds(receiver, leaf, 0);
    if !is_stored(value) && !value.children().any(is_stored) {
        return None;
    }
    let has_receiver = |slots: &[(&str, Value<'_>)]| {
        slots.iter().any(|slot| slot.1.root().nodes().eq(receiver.nodes()))
    };
    let has_written = |&id: &CallId| {
        calls.call(id).end <= reader
            && calls.may_have_changed(id)
            && !calls.is_test(id)
            && has_receiver(calls.tree.exit(id).get(1..).unwrap_or_default())
            && !has_receiver(&calls.tree.entry(id))
    };
    (0..reader).rev().take(MAX_MAKERS).find(has_written)
}

fn has_made(calls: &Calls, id: CallId, until: CallId, reading: &Reading<'_>) -> bool {
    let call = calls.call(id);
    let Some(value) = reading.value() else {
        return call.ending != Ending::Returned && *reading == Reading::Ending(call.ending);
    };
    let is_among =
        |state: &[(&str, Value<'_>)]| state.iter().any(|slot| holds(slot.1.root(), value, 0));
    if until < call.end {
        // It made the differing call. The value is its own, unless it was handed it.
        return !is_among(&calls.tree.entry(id));
    }
    // A caller may put an error of its own in the place of the one that it got.
    let exit = calls.tree.exit(id);
    let has_failed_last =
        call.end == until && exit.first().is_some_and(|result| is_error(result.1.root()));
    is_among(&exit) || (is_error(value) && has_failed_last)
}

fn is_error(value: ValueRef<'_>) -> bool {
    matches!(value.node(), Node::Record(shape) if shape.name().1 == Some("Err"))
}

/// The calls of new functions that `caller` made before `until`: itself, or through calls whose
/// exit was not seen.
fn new_callees(calls: &Calls, caller: CallId, until: CallId) -> Vec<CallId> {
    let (mut found, mut id) = (Vec::new(), caller + 1);
    while id < until.min(calls.call(caller).end) {
        found.extend((!calls.is_shared(id) && !calls.is_test(id)).then_some(id));
        let is_unseen = calls.is_shared(id) && calls.call(id).ending == Ending::Left;
        id = if is_unseen { id + 1 } else { calls.call(id).end };
    }
    found
}

/// Whether `whole`, or a part near its top, is `wanted`. Bytes and text of one content are alike.
fn holds(whole: ValueRef<'_>, wanted: ValueRef<'_>, depth: usize) -> bool {
    fn plain(node: Node<'_>) -> Node<'_> {
        if let Node::Bytes(bytes) = node { Node::Text(bytes) } else { node }
    }
    let (deepest, widest) = NEAR_THE_TOP;
    whole.nodes().map(plain).eq(wanted.nodes().map(plain))
        || (depth < deepest
            && whole.children().take(widest).any(|part| holds(part, wanted, depth + 1)))
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Made, Scene, call};

    fn named(base: Made, new: Made) -> [String; 2] {
        Scene::new([base], [new]).with_and_without(Rule::NewFunction).map(|all| all.concat())
    }

    #[test]
    fn a_result_an_error_and_a_panic_are_followed_into_an_extracted_function() {
        let expected = ["Observable Container tariff", "Observable Container postage"];
        let (base, calling) = (
            || call("postage").gives(Ok::<u32, u32>(900)),
            |made| call("postage").making([call("other").gives(1), made]),
        );
        assert_eq!(
            named(base(), calling(call("tariff").gives(Some(950))).gives(Ok::<u32, u32>(950))),
            expected
        );
        assert_eq!(
            named(
                base(),
                calling(call("tariff").gives(Err::<(), _>("no"))).gives(Err::<u32, u32>(7))
            ),
            expected
        );
        assert_eq!(named(base(), calling(call("tariff").panics()).panics()), expected);
    }

    #[test]
    fn an_argument_is_put_down_to_the_function_that_made_it_and_not_to_one_that_passed_it_on() {
        let pay = |cents: u32| call("pay").with("cents", cents);
        let base = || call("run").making([pay(5)]).gives(5);
        let through = |given: u32| {
            call("run").making([call("helper").with("n", given).making([pay(6)])]).gives(6)
        };
        assert_eq!(named(base(), through(1))[0], "Observable Follower helper");
        assert_eq!(named(base(), through(6))[0], "Observable Follower run");
    }
}

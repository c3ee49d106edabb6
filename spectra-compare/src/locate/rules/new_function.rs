//! A function that only the new version has cannot deviate, since there is nothing to compare it
//! with. So a differing value is followed from its frame into the new function that made it, and from a
//! getter back to the call that stored it. A text is followed to the call that wrote its first wrong byte.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Deviation, Ends, Reach, Sign};
use crate::pairing::{Calls, Paired};
use crate::side::NEW;
use crate::thresholds::{
    LONG_VALUE, MAX_FOLLOWED_CHANGES, MAX_MAKERS, NEAR_THE_TOP, TELLING_START,
};
use crate::values::{Change, Reading, States};
use std::cmp::Reverse;
use value_spectra::internal::{CallId, Ending, Node, Value, ValueRef};

pub fn new_function(paired: &Paired<'_>, rules: Rules, candidate: &mut Candidate<'_>) {
    let (calls, frame) = (paired.trees()[NEW], candidate.frame[NEW]);
    // A long value is the least likely to lie somewhere by chance.
    let changes = candidate.sign.changes().iter().take(MAX_FOLLOWED_CHANGES).rev();
    let longest = changes.max_by_key(|each| format!("{:.LONG_VALUE$}", each.sides[NEW]).len());
    let Some(change) = longest.filter(|_| rules.has(Rule::NewFunction)) else { return };
    // The value was made before the call that was handed it, or before the frame ended.
    let until = match candidate.sign {
        Sign::Call { call, .. } => call[NEW].unwrap_or(frame),
        _ => calls.call(frame).end,
    };
    let writer = wrong_start(change).and_then(|start| first_writer(calls, frame, until, start));
    if let Some((id, end)) = writer {
        (candidate.call, candidate.first_after) = (id, Some(end));
        return;
    }
    let maker = |&caller: &CallId| {
        let callees = new_callees(calls, caller, until);
        let mut latest = callees.iter().enumerate().rev().take(MAX_MAKERS);
        let (at, &id) = latest.find(|each| has_made(calls, *each.1, until, &change.sides[NEW]))?;
        let length = |id| {
            let own = calls.function(id).map(|own| paired.code.function(own));
            own.map_or(0, |own| own.last_line - own.line)
        };
        // The last of several steps is no likelier to be wrong than the longer function that takes them.
        // Nor is one that passes on what a function of both versions gave.
        let mut steps = callees[..at].iter().rev().take(MAX_MAKERS);
        let gives_it = |inner| calls.is_shared(inner) && gives(calls, inner, &change.sides[NEW]);
        let is_link = length(id) < length(caller)
            && (steps.any(|&step| hands_on(calls, step, id))
                || calls.tree.children(Some(id)).last().is_some_and(gives_it));
        (!is_link).then_some(id)
    };
    let Some(id) = std::iter::successors(maker(&frame), maker).last() else { return };
    candidate.call =
        change.sides[NEW].value().and_then(|value| last_writer(calls, id, value)).unwrap_or(id);
}

/// Where the test itself calls a function that the base lacks, as when an impl has moved to another
/// type, no frame of the product is shared. The search then starts from what the test was handed, or
/// from `test_exit`, the first call of test code that ends in another way.
pub fn new_entry_point<'t>(
    states: &States<'t>,
    rules: Rules,
    ends: Ends,
    test_exit: Option<Candidate<'t>>,
) -> Option<Deviation<'t>> {
    if !ends.output_differs || ends.is_edited {
        return None;
    }
    let handed = states.observed().into_iter().next();
    let handed =
        handed.and_then(|first| Some(Candidate::new(first.frame?, Sign::Exit(first.changes))));
    let leads_to_product = |start: &Candidate<'_>| {
        let mut followed = start.clone();
        new_function(states.paired, rules, &mut followed);
        followed.call != start.call
    };
    let start = handed.into_iter().chain(test_exit).find(leads_to_product)?;
    Some(Deviation::new(start, Reach::Observable))
}

fn text(node: Node<'_>) -> Option<&[u8]> {
    if let Node::Text(bytes) | Node::Bytes(bytes) = node { Some(bytes) } else { None }
}

/// A changed text up to its first wrong byte, if so much is right that no other text starts so by chance.
fn wrong_start<'c>(change: &'c Change<'_>) -> Option<&'c [u8]> {
    let [base, new] = change.sides.each_ref().map(|side| text(side.value()?.node()));
    let right = base?.iter().zip(new?).take_while(|pair| pair.0 == pair.1).count();
    new?.get(..=right).filter(|_| right >= TELLING_START)
}

/// The innermost call of a new function that was running when a text first had this `start`, and the
/// first call that began later.
fn first_writer(
    calls: &Calls,
    frame: CallId,
    until: CallId,
    start: &[u8],
) -> Option<(CallId, CallId)> {
    let has_start = |state: &[(&str, Value<'_>)]| {
        let nodes = state.iter().flat_map(|slot| slot.1.root().nodes());
        nodes.filter_map(text).any(|text| text.starts_with(start))
    };
    let ids = || (frame + 1..calls.call(frame).end.min(until + 1)).take(MAX_MAKERS);
    let first_given = ids().find(|&id| has_start(&calls.tree.entry(id)));
    // Callees end before their callers.
    let ended = ids().filter(|&id| calls.call(id).end <= first_given.unwrap_or(until));
    let first_left = ended.filter(|&id| has_start(&calls.tree.exit(id)));
    let first_left = first_left.min_by_key(|&id| (calls.call(id).end, Reverse(id)));
    let (running, next) = match first_left {
        Some(id) => (id, calls.call(id).end),
        None => (calls.call(first_given?).parent?, first_given?),
    };
    let mut around = std::iter::once(running).chain(calls.callers(running));
    Some((around.find(|&id| id > frame && !calls.is_shared(id) && !calls.is_test(id))?, next))
}

/// Whether a call was given a record that an earlier `step` had left in one of its own arguments.
fn hands_on(calls: &Calls, step: CallId, id: CallId) -> bool {
    let (left, given) = (calls.tree.exit(step), calls.tree.entry(id));
    let mut records =
        left.iter().skip(1).filter(|slot| matches!(slot.1.root().node(), Node::Record(_)));
    records.any(|slot| given.iter().any(|own| own.1.root().nodes().eq(slot.1.root().nodes())))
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
    let entry = calls.tree.entry(id);
    if until < call.end {
        // It made the differing call. The value is its own, unless it was handed it.
        return !entry.iter().any(|slot| holds(slot.1.root(), value, 0));
    }
    // A caller may put an error of its own in the place of the one that it got.
    let exit = calls.tree.exit(id);
    let has_failed_last =
        call.end == until && exit.first().is_some_and(|result| is_error(result.1.root()));
    let mut given = exit.iter().filter(|slot| !entry.contains(slot));
    given.any(|slot| holds(slot.1.root(), value, 0)) || (is_error(value) && has_failed_last)
}

/// Whether that is a call's whole result.
fn gives(calls: &Calls, id: CallId, reading: &Reading<'_>) -> bool {
    let exit = calls.tree.exit(id);
    exit.first()
        .zip(reading.value())
        .is_some_and(|(own, value)| own.1.root().nodes().eq(value.nodes()))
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
    fn a_text_is_put_down_to_the_call_that_wrote_its_first_wrong_byte() {
        let base = call("list").gives("[one, two]");
        let step =
            |name, from: &'static str, to: &'static str| call(name).with("out", from).gives(to);
        let new = call("list").making([
            step("open", "", "[one"),
            step("item", "[one", "[one;two").making([step("word", "[one;", "[one;two")]),
            step("close", "[one;two", "[one;two]"),
        ]);
        assert_eq!(named(base, new.gives("[one;two]"))[0], "Observable Container item");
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

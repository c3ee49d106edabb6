//! What the statements of one function did in the calls that deviate, and in its other calls.

use crate::pairing::Calls;
use crate::side::{BASE, NEW, Pair};
use crate::values::{Change, Moment, States};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::CallId;

/// The key of the calls that stand for statements. Their instance is the line.
const STEP: &str = "step";

pub(crate) struct Traced<'t> {
    /// The lines that ran in the deviating calls, in order.
    pub ran: Vec<u32>,
    /// How many of them ran before the wrong value showed.
    pub in_time: usize,
    /// Those that ran in its other calls.
    pub elsewhere: BTreeSet<u32>,
    /// The first local that took another value than the base's of that name: its place in `ran`.
    pub local: Option<(usize, Vec<Change<'t>>)>,
}

fn line(calls: &Calls, id: CallId) -> Option<u32> {
    let site = calls.tree.site(id);
    site.instance.as_ref().filter(|_| site.key == STEP)?.parse().ok()
}

/// Traces `function` within `frame`, which is a pair of calls that deviate. The wrong value is there
/// before the call `too_late`.
pub(crate) fn trace<'t>(
    states: &States<'t>,
    function: &str,
    frame: Pair,
    too_late: Option<CallId>,
) -> Traced<'t> {
    let (paired, [base, new]) = (states.paired, states.paired.trees());
    let name = |calls: &'t Calls, id| calls.tree.site(id).slots.first().map(|slot| &slot.1);
    // A local that is set again to the value that it had has not moved on.
    let mut earlier = BTreeMap::<_, Vec<CallId>>::new();
    for id in (frame[BASE]..base.call(frame[BASE]).end).filter(|&id| line(base, id).is_some()) {
        earlier.entry(name(base, id)).or_default().push(id);
    }
    earlier.values_mut().for_each(|steps| steps.dedup_by_key(|&mut id| base.call(id).entry.hash));
    let mut is_own = BTreeMap::new();
    let mut latest = BTreeMap::new();
    let mut traced = Traced { ran: vec![], in_time: 0, elsewhere: BTreeSet::new(), local: None };
    for (id, line) in new.ids().filter_map(|id| Some((id, line(new, id)?))) {
        let Some(caller) = new.call(id).parent else { continue };
        if !*is_own
            .entry(new.call(caller).site)
            .or_insert_with(|| paired.path(NEW, caller).as_deref() == Some(function))
        {
            continue;
        } else if !new.encloses(frame[NEW], id) {
            traced.elsewhere.insert(line);
            continue;
        }
        traced.ran.push(line);
        traced.in_time += usize::from(too_late.is_none_or(|late| id < late));
        if let Some(name) = name(new, id).filter(|_| traced.local.is_none()) {
            let (hash, (last, count)) =
                (new.call(id).entry.hash, latest.entry(name).or_insert((None, 0)));
            if last.replace(hash) != Some(hash) {
                *count += 1;
                let twin = earlier.get(&Some(name)).and_then(|steps| steps.get(*count - 1));
                let changes = twin.map(|&twin| states.contrast([twin, id], Moment::Entry).changes);
                traced.local = changes
                    .filter(|changes| !changes.is_empty())
                    .map(|changes| (traced.ran.len() - 1, changes));
            }
        }
    }
    traced
}

//! Which call of one tree is which of another.

use super::align::{Step, align, match_as_sets};
use super::calls::Calls;
use super::key::Key;
use crate::side::{BASE, NEW, Side};
use crate::threads::on_both_sides;
use value_spectra::internal::{CallId, mix};

/// Two calls of one function, or a call that only one side made.
pub(crate) type Aligned = [Option<CallId>; 2];

/// Aligns the calls that two parents made: their tasks as sets, and the others in order. Without
/// parents, it aligns the outermost calls, of which only the first thread's own have an order.
pub(crate) fn aligned(
    trees: [&Calls; 2],
    parents: Option<[CallId; 2]>,
    shared_only: bool,
) -> Vec<Aligned> {
    let children = |side: Side| trees[side].children(parents.map(|pair| pair[side]), shared_only);
    let has_order = |side: Side, id: CallId| {
        !trees[side].call(id).is_task && (parents.is_some() || trees[side].tree.thread(id) == 0)
    };
    let those =
        |side: Side, wanted| children(side).filter(move |&id| has_order(side, id) == wanted);
    let has_set = |side: Side| trees[side].has_tasks && those(side, false).next().is_some();
    let Some(parents) = parents.filter(|_| !has_set(BASE) && !has_set(NEW)) else {
        let rows = [BASE, NEW].map(|side| row(trees[side], those(side, true)));
        let sets = [BASE, NEW]
            .map(|side| those(side, false).map(|id| (id, labels(trees[side], id))).unzip());
        let (ordered, unordered) = (by(align, rows), by(match_as_sets, sets));
        return match parents {
            Some(_) => interleaved(ordered, unordered),
            None => [ordered, unordered].concat(),
        };
    };
    // Most rows are equal for most of the way, and need no keys there.
    let (mut equal, mut left, mut right) = (Vec::new(), children(BASE), children(NEW));
    let parting = loop {
        match [left.next(), right.next()] {
            step @ [Some(base), Some(new)] if trees[BASE].key(base) == trees[NEW].key(new) => {
                equal.push(step)
            }
            [None, None] => return equal,
            step => break step,
        }
    };
    let end = |side: Side| trees[side].call(parents[side]).end;
    let rest = |side: Side| {
        let calls = trees[side];
        row(calls, calls.siblings(parting[side].unwrap_or(end(side))..end(side), shared_only))
    };
    let length = parting[BASE].map_or(0, |id| end(BASE) - id);
    let mut steps = by(align, on_both_sides(length.into(), rest));
    steps.splice(..0, equal);
    steps
}

/// Puts each task where the new version made it, since a later call may be given its result.
fn interleaved(ordered: Vec<Aligned>, mut tasks: Vec<Aligned>) -> Vec<Aligned> {
    let place = |step: &Aligned| step[NEW].unwrap_or(CallId::MAX);
    tasks.sort_by_key(place);
    let (mut steps, mut tasks) = (Vec::new(), tasks.into_iter().peekable());
    for step in ordered {
        steps.extend(std::iter::from_fn(|| tasks.next_if(|task| Some(place(task)) < step[NEW])));
        steps.push(step);
    }
    steps.extend(tasks);
    steps
}

/// Calls, and their keys.
type Row<K = Key> = (Vec<CallId>, Vec<K>);

fn row(calls: &Calls, ids: impl Iterator<Item = CallId>) -> Row {
    ids.map(|id| (id, calls.key(id))).unzip()
}

/// What tells a thread or task from others that run the same code: all that it did, or else how it began.
fn labels(calls: &Calls, id: CallId) -> [Key; 4] {
    let (key, call) = (calls.key(id), calls.call(id));
    let first = calls.children(Some(id), true).next().map_or(0, |callee| calls.key(callee).entry);
    [call.hash, mix(key.entry, first), key.entry, 0].map(|entry| Key { entry, ..key })
}

fn by<K>(method: fn(&[K], &[K]) -> Vec<Step>, rows: [Row<K>; 2]) -> Vec<Aligned> {
    let call = |step: Step, side: Side| step[side].map(|index| rows[side].0[index as usize]);
    let steps = method(&rows[BASE].1, &rows[NEW].1);
    steps.into_iter().map(|step| [call(step, BASE), call(step, NEW)]).collect()
}

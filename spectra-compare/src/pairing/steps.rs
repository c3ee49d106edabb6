//! Which call of one tree is which of another.

use super::align::{Step, align, match_as_sets};
use super::calls::Calls;
use super::key::Key;
use crate::side::{BASE, NEW, Side};
use crate::threads::on_both_sides;
use value_spectra::internal::{CallId, mix};

/// Two calls of one function, or a call that only one side made.
pub(crate) type Aligned = [Option<CallId>; 2];

/// Aligns the calls that two parents made. Without parents, it aligns the calls that start
/// threads: those of the first thread in order, the others as sets.
pub(crate) fn aligned(
    trees: [&Calls; 2],
    parents: Option<[CallId; 2]>,
    shared_only: bool,
) -> Vec<Aligned> {
    let children = |side: Side| trees[side].children(parents.map(|pair| pair[side]), shared_only);
    let Some(parents) = parents else {
        let on = |side: Side, is_first: bool| {
            children(side).filter(move |&id| (trees[side].tree.thread(id) == 0) == is_first)
        };
        let first = [BASE, NEW].map(|side| row(trees[side], on(side, true)));
        let others =
            [BASE, NEW].map(|side| on(side, false).map(|id| (id, labels(trees[side], id))).unzip());
        return [by(align, first), by(match_as_sets, others)].concat();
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

/// Calls, and their keys.
type Row<K = Key> = (Vec<CallId>, Vec<K>);

fn row(calls: &Calls, ids: impl Iterator<Item = CallId>) -> Row {
    ids.map(|id| (id, calls.key(id))).unzip()
}

/// What tells a thread from others that run the same closure: all that it did, or else how it began.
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

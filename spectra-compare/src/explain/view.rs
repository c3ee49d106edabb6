//! Lays the two call trees of a test side by side, and folds what does not differ.

use super::difference::Difference;
use super::rows::{Content, Fold, Folding, Mark, Row, Shown, Values, Visitor};
use crate::locate::{Deviation, Reach, Sign};
use crate::pairing::{Aligned, aligned};
use crate::side::{BASE, NEW};
use crate::values::{Moment, States};
use std::collections::BTreeMap;
use value_spectra::internal::CallId;

/// Differing calls shown under one caller, beside those that lead to a root; and at the top, for a chosen function.
const MAX_SIBLINGS: usize = 4;
const MAX_CHOSEN: usize = 20;
/// Of a long way down to a root, this many calls are shown at each end.
const NEAR: usize = 10;
const MAX_DEPTH: usize = 1000;

/// The rows of one test, in which the calls where the functions `roots` deviate are marked.
pub(crate) fn view(
    states: &States<'_>,
    deviations: &[Deviation<'_>],
    roots: &[&str],
    folding: &Folding,
) -> Vec<Row> {
    let mut view = View { states, folding, pins: pins(states, deviations, roots), rows: vec![] };
    let tops = view.tops();
    view.level(&tops, 0);
    view.rows
}

/// As [`view`], for every call, and one at a time.
pub(crate) fn walk(
    states: &States<'_>,
    deviations: &[Deviation<'_>],
    roots: &[&str],
    width: usize,
    visitor: &mut Visitor<'_>,
) {
    let folding = &Folding { width, ..Folding::default() };
    let view = View { states, folding, pins: pins(states, deviations, roots), rows: vec![] };
    let mut open = vec![(0, view.steps(None).into_iter())];
    while let Some((outer, steps)) = open.last_mut() {
        let Some(step) = steps.next() else {
            open.pop();
            continue;
        };
        let (depth, (mark, differences)) = (*outer + step.indent, view.mark(step));
        visitor(depth, view.shown(step, mark, differences));
        if !step.is_unshared {
            open.push((depth + 1, view.steps(Some(step.calls)).into_iter()));
        }
    }
}

fn pins(
    states: &States<'_>,
    deviations: &[Deviation<'_>],
    roots: &[&str],
) -> BTreeMap<CallId, Pin> {
    let mut pins = BTreeMap::new();
    for &function in roots {
        let candidates = |is_structural| {
            let deviations = deviations
                .iter()
                .filter(|found| (found.reach == Reach::Structural) == is_structural);
            let all = deviations.flat_map(|found| &found.candidates);
            Vec::from_iter(
                all.filter(|each| states.paired.path(NEW, each.call).as_deref() == Some(function)),
            )
        };
        // A call that only makes other calls is marked where the function has no better one.
        for candidate in Some(candidates(false))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| candidates(true))
        {
            pins.insert(candidate.call, Pin::Root);
            if let Sign::Call { call: [_, Some(follower)], .. } = candidate.sign {
                pins.entry(follower).or_insert(Pin::Follower);
            }
        }
    }
    pins
}

/// Why a call of the new version must be shown.
#[derive(Clone, Copy, PartialEq)]
enum Pin {
    Root,
    Follower,
}

/// A call on one side or both, among the calls of one caller.
#[derive(Clone, Copy)]
struct Step {
    calls: Aligned,
    /// How many calls of functions that only one version has lie between it and that caller.
    indent: usize,
    /// It is of such a function. Its callees are steps of their own.
    is_unshared: bool,
}

struct View<'a, 't> {
    states: &'a States<'t>,
    folding: &'a Folding,
    pins: BTreeMap<CallId, Pin>,
    rows: Vec<Row>,
}

impl View<'_, '_> {
    fn tops(&self) -> Vec<Step> {
        let (mut pending, mut chosen) = (self.steps(None), Vec::new());
        let Some(pattern) = &self.folding.function else { return pending };
        pending.reverse();
        while let Some(step) = pending.pop() {
            if pattern.is_match(&self.function(step)) {
                chosen.push(Step { indent: 0, ..step });
            } else if !step.is_unshared {
                pending.extend(self.steps(Some(step.calls)).into_iter().rev());
            }
        }
        chosen
    }

    /// The calls that `parent` made.
    fn steps(&self, parent: Option<Aligned>) -> Vec<Step> {
        let trees = self.states.paired.trees();
        let alone = |side: usize, id: CallId| [BASE, NEW].map(|each| (each == side).then_some(id));
        let plain = |calls| Step { calls, indent: 0, is_unshared: false };
        let parents = match parent {
            None => None,
            Some([Some(base), Some(new)]) => Some([base, new]),
            Some(calls) => {
                let side = usize::from(calls[NEW].is_some());
                return trees[side]
                    .tree
                    .children(calls[side])
                    .map(|id| plain(alone(side, id)))
                    .collect();
            }
        };
        let nested = |calls: Aligned, is_unshared| {
            let side = usize::from(calls[NEW].is_some());
            let callers =
                std::iter::successors(calls[side], |&id| trees[side].call(id).parent).skip(1);
            Step {
                calls,
                indent: callers.take_while(|&id| !trees[side].is_shared(id)).take(NEAR).count(),
                is_unshared,
            }
        };
        let mut unshared = [BASE, NEW].map(|side| {
            let passed = trees[side].passed(parents.map(|parents| parents[side]));
            passed.filter(move |&id| !trees[side].is_shared(id)).peekable()
        });
        let mut steps = Vec::new();
        let end = [Some(CallId::MAX); 2];
        for calls in aligned(trees, parents, true).into_iter().chain([end]) {
            for side in [BASE, NEW] {
                while let Some(id) = unshared[side].next_if(|&id| Some(id) < calls[side]) {
                    steps.push(nested(alone(side, id), true));
                }
            }
            steps.extend((calls != end).then(|| nested(calls, false)));
        }
        steps
    }

    /// Adds the rows of `steps`, and returns whether any of them differs.
    fn level(&mut self, steps: &[Step], depth: usize) -> bool {
        let is_top = depth == 0 && self.folding.function.is_some();
        let mut room = if self.folding.all {
            usize::MAX
        } else if is_top {
            MAX_CHOSEN
        } else {
            MAX_SIBLINGS
        };
        // The calls that were found alike since the last row, and those that had no room.
        let (mut alike, mut more, mut differs) = (Vec::new(), 0, false);
        for &step in steps {
            if room == 0 && self.pins_in(step).next().is_none() {
                more += 1;
                continue;
            }
            let (first, outer) = (self.rows.len(), depth + step.indent);
            if !self.call(step, outer) && !self.folding.all {
                self.rows.truncate(first);
                if more > 0 {
                    more += 1
                } else {
                    alike.push(step)
                }
                continue;
            }
            let own = self.rows.split_off(first);
            self.fold(&std::mem::take(&mut alike), std::mem::take(&mut more), depth);
            self.rows.extend(own);
            (room, differs) = (room.saturating_sub(1), true);
            // What follows a root mostly repeats it.
            if !self.folding.all && !is_top && self.pins_in(step).any(|pin| *pin.1 == Pin::Root) {
                room = room.min(1);
            }
        }
        self.fold(&alike, more, depth);
        differs
    }

    /// The last call that is alike is shown, since it says where in the caller the next one is.
    fn fold(&mut self, alike: &[Step], more: usize, depth: usize) {
        let shown = if alike.len() <= 2 { alike.len() } else { 1 };
        let (folded, shown) = alike.split_at(alike.len() - shown);
        self.leave_out(folded.len(), Fold::Alike, depth);
        shown.iter().for_each(|&step| self.show(step, Mark::Alike, vec![], depth + step.indent));
        self.leave_out(more, Fold::More, depth);
    }

    fn leave_out(&mut self, calls: usize, reason: Fold, depth: usize) {
        self.rows
            .extend((calls > 0).then_some(Row { depth, content: Content::Fold { calls, reason } }));
    }

    /// Adds a call's row and those under it, unless all is alike. Returns whether anything differs.
    fn call(&mut self, step: Step, depth: usize) -> bool {
        let (trees, is_pinned) = (self.states.paired.trees(), self.pins_in(step).next().is_some());
        let is_equal = matches!(step.calls, [Some(base), Some(new)] if trees[BASE].call(base).hash == trees[NEW].call(new).hash);
        if is_equal && !is_pinned && !self.folding.all {
            return false;
        }
        let (mark, differences) = self.mark(step);
        let is_on_the_way =
            self.pins_in(step).any(|(&id, &pin)| Some(id) != step.calls[NEW] || pin == Pin::Root);
        let is_open = !step.is_unshared
            && depth < MAX_DEPTH
            && match self.folding.depth {
                Some(levels) => depth + 1 < levels,
                None => self.folding.all || is_on_the_way || (depth == 0 && mark != Mark::Follower),
            };
        if mark == Mark::Alike && !is_open && !is_pinned && !self.folding.all {
            return false;
        }
        self.show(step, mark, differences, depth);
        let holds_difference = is_open && {
            let steps = self.descend(step, depth + 1);
            self.level(&steps, depth + 1)
        };
        mark != Mark::Alike || is_pinned || holds_difference
    }

    /// The calls of `step`; or, far down a long way to a root, those of a call near that root.
    fn descend(&mut self, step: Step, depth: usize) -> Vec<Step> {
        let mut steps = self.steps(Some(step.calls));
        let pins: Vec<_> = self.pins_in(step).map(|pin| *pin.0).collect();
        if self.folding.all || depth < NEAR || pins.is_empty() {
            return steps;
        }
        let calls = self.states.paired.trees()[NEW];
        let near = std::iter::successors(Some(pins[0]), |&id| calls.call(id).parent).nth(NEAR);
        let is_far = |step: &&Step| {
            !step.is_unshared
                && step.calls[NEW] <= near
                && self.pins_in(**step).count() == pins.len()
        };
        let mut passed = 0;
        while let Some(inner) = steps.iter().find(is_far) {
            (steps, passed) = (self.steps(Some(inner.calls)), passed + 1);
        }
        self.leave_out(passed, Fold::Nested, depth);
        steps
    }

    fn mark(&self, step: Step) -> (Mark, Vec<Difference>) {
        let [Some(base), Some(new)] = step.calls else {
            return (if step.calls[NEW].is_some() { Mark::Added } else { Mark::Removed }, vec![]);
        };
        let at = |(moment, mark)| {
            let mut contrast = self.states.contrast([base, new], moment);
            if self.pins.contains_key(&new) {
                contrast.changes.append(&mut contrast.shown);
            }
            (!contrast.changes.is_empty()).then(|| (mark, Difference::all(&contrast.changes)))
        };
        [(Moment::Entry, Mark::Follower), (Moment::Exit, Mark::Container)]
            .into_iter()
            .find_map(at)
            .unwrap_or((Mark::Alike, vec![]))
    }

    fn show(&mut self, step: Step, mark: Mark, differences: Vec<Difference>, depth: usize) {
        let shown = self.shown(step, mark, differences);
        self.rows.push(Row { depth, content: Content::Call(Box::new(shown)) });
    }

    fn shown(&self, step: Step, mark: Mark, differences: Vec<Difference>) -> Shown {
        let trees = self.states.paired.trees();
        let sides =
            || [BASE, NEW].into_iter().filter_map(|side| Some((trees[side], step.calls[side]?)));
        Shown {
            function: self.function(step),
            number: None,
            is_closure: sides().any(|(calls, id)| calls.is_closure(id)),
            is_async_block: sides().any(|(calls, id)| calls.tree.site(id).is_async_block),
            label: sides().any(|(calls, id)| calls.call(id).is_task).then(|| "task".to_owned()),
            mark,
            is_root: step.calls[NEW].and_then(|id| self.pins.get(&id)) == Some(&Pin::Root),
            has_gap: sides().any(|(calls, id)| calls.call(id).has_gap),
            sides: [BASE, NEW].map(|side| {
                Some(Values::new(&trees[side].tree, step.calls[side]?, self.folding.width))
            }),
            differences,
        }
    }

    fn function(&self, step: Step) -> String {
        let path = |side: usize| self.states.paired.path(side, step.calls[side]?);
        path(NEW).or_else(|| path(BASE)).unwrap_or_else(|| "<unknown>".to_owned())
    }

    fn pins_in(&self, step: Step) -> impl Iterator<Item = (&CallId, &Pin)> {
        let calls = self.states.paired.trees()[NEW];
        step.calls[NEW].into_iter().flat_map(|id| self.pins.range(id..calls.call(id).end))
    }
}

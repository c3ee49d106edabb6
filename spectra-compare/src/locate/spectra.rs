//! The paper's comparison: by each execution's membership in the other version's spectrum.

use super::deviation::{Candidate, Sign};
use crate::pairing::{Calls, Key, Paired, aligned};
use crate::side::{BASE, NEW, Pair, Side};
use crate::values::{Moment, States};
use rustc_hash::{FxHashMap, FxHashSet};
use value_spectra::internal::CallId;

/// How executions are matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spectrum {
    /// By their place in the aligned call trees.
    #[default]
    Tree,
    /// By whether the other version has them at all.
    Hit,
    /// By how often the other version has them.
    Count,
    /// By their order.
    Trace,
}

/// A function, an entry state and an exit state.
type Execution = (Key, u64);

fn execution(calls: &Calls, id: CallId) -> Execution {
    (calls.key(id), calls.call(id).exit.hash)
}

/// The executions of one side that take part: those of product functions that are not noisy.
fn spectrum(calls: &Calls, noisy: &FxHashSet<u64>) -> Vec<CallId> {
    let takes_part = |&id: &CallId| {
        let is_known = !calls.call(id).entry.has_skipped && !calls.call(id).exit.has_skipped;
        is_known
            && calls.is_shared(id)
            && !calls.is_test(id)
            && !noisy.contains(&calls.key(id).function)
    };
    calls.ids().filter(takes_part).collect()
}

fn noisy_functions(paired: &Paired<'_>) -> FxHashSet<u64> {
    let hit = |calls: &Calls| calls.ids().map(|id| execution(calls, id)).collect::<FxHashSet<_>>();
    let mut noisy = FxHashSet::default();
    for version in &paired.versions {
        let first = hit(&version.calls);
        for rerun in version.reruns.iter().filter(|rerun| rerun.has_same_seed) {
            noisy
                .extend(first.symmetric_difference(&hit(&rerun.calls)).map(|each| each.0.function));
        }
    }
    noisy
}

/// Returns whether the spectra differ, and a candidate for each deviation.
pub(super) fn compare<'t>(states: &States<'t>, kind: Spectrum) -> (bool, Vec<Candidate<'t>>) {
    let (trees, noisy) = (states.paired.trees(), noisy_functions(states.paired));
    let rows = trees.map(|calls| spectrum(calls, &noisy));
    let by_entry = trees
        .map(|calls| calls.ids().rev().map(|id| (calls.key(id), id)).collect::<FxHashMap<_, _>>());
    let deviated = [BASE, NEW].map(|side| deviated(trees, &rows, side, kind));
    let partner = |side: Side, id: CallId| -> Option<Pair> {
        let other = *by_entry[1 - side].get(&trees[side].key(id))?;
        Some(if side == NEW { [other, id] } else { [id, other] })
    };
    let exit_changes = |pair| states.contrast(pair, Moment::Exit).changes;

    // Heuristic 2: a container none of whose callees deviates, in either version.
    let is_calm = |side: Side, id: CallId| {
        let next = deviated[side].get(deviated[side].partition_point(|&other| other <= id));
        next.is_none_or(|&next| !trees[side].encloses(id, next))
    };
    let mut candidates: Vec<_> = deviated[NEW]
        .iter()
        .filter_map(|&id| partner(NEW, id))
        .filter(|pair| is_calm(BASE, pair[BASE]) && is_calm(NEW, pair[NEW]))
        .map(|frame| Candidate::new(frame, Sign::Exit(exit_changes(frame))))
        .filter(|candidate| !candidate.sign.changes().is_empty())
        .collect();

    // Heuristic 1: the caller of the earliest call that is new, missing or out of place.
    let is_container =
        |side, id| partner(side, id).is_some_and(|pair| !exit_changes(pair).is_empty());
    let earliest = [NEW, BASE].into_iter().find_map(|side| {
        Some((side, *deviated[side].iter().find(|&&id| !is_container(side, id))?))
    });
    if let Some((side, id)) = earliest
        && !candidates.iter().any(|candidate| trees[side].call(candidate.frame[side]).end <= id)
        && let Some(frame) = trees[side].callers(id).find_map(|caller| partner(side, caller))
        && !trees[NEW].is_test(frame[NEW])
    {
        candidates.insert(0, Candidate::new(frame, follower(states, frame, side, id)));
    }
    (deviated.iter().any(|row| !row.is_empty()), candidates)
}

/// The calls of `side` that the other side's spectrum does not account for, in order.
fn deviated(
    trees: [&Calls; 2],
    rows: &[Vec<CallId>; 2],
    side: Side,
    kind: Spectrum,
) -> Vec<CallId> {
    let other = || rows[1 - side].iter().map(|&id| execution(trees[1 - side], id));
    let mut counts = FxHashMap::<Execution, usize>::default();
    other().for_each(|execution| *counts.entry(execution).or_default() += 1);
    let mut is_accounted = |id: CallId| match counts.get_mut(&execution(trees[side], id)) {
        Some(left @ 1..) => {
            *left -= usize::from(kind != Spectrum::Hit);
            true
        }
        _ => false,
    };
    let unaccounted: Vec<_> = rows[side].iter().copied().filter(|&id| !is_accounted(id)).collect();
    if kind == Spectrum::Trace && unaccounted.is_empty() && rows[BASE].len() == rows[NEW].len() {
        let mut pairs = rows[side].iter().copied().zip(other());
        return Vec::from_iter(
            pairs.find(|&(id, other)| execution(trees[side], id) != other).map(|found| found.0),
        );
    }
    unaccounted
}

/// Describes a follower by the call that stands in its place on the other side.
fn follower<'t>(states: &States<'t>, frame: Pair, side: Side, id: CallId) -> Sign<'t> {
    let steps = aligned(states.paired.trees(), Some(frame), true);
    let at = steps.iter().position(|step| step[side] == Some(id));
    let call = at.map_or([BASE, NEW].map(|each| (each == side).then_some(id)), |at| steps[at]);
    let changes = match call {
        [Some(base), Some(new)] => states.contrast([base, new], Moment::Entry).changes,
        _ => vec![],
    };
    let after = steps[..at.unwrap_or(0)].iter().rev().find_map(|step| step[BASE].and(step[NEW]));
    Sign::Call { call, after, changes }
}

#[cfg(test)]
mod tests {
    use super::Spectrum::{Count, Hit, Trace};
    use crate::locate::Search;
    use crate::testing::{Scene, call};

    #[test]
    fn each_spectrum_sees_what_the_one_before_it_does_not() {
        let seen_by = |new: &[u32]| {
            let run =
                |all: &[u32]| [call("run").making(all.iter().map(|&n| call("step").with("n", n)))];
            let scene = Scene::new(run(&[1, 2]), run(new));
            [Hit, Count, Trace]
                .map(|spectrum| !scene.located(Search { spectrum, ..Search::default() }).is_empty())
        };
        assert_eq!(seen_by(&[1, 2]), [false, false, false]);
        assert_eq!(seen_by(&[2, 1]), [false, false, true]);
        assert_eq!(seen_by(&[1, 2, 2]), [false, true, true]);
        assert_eq!(seen_by(&[1, 3]), [true, true, true]);
    }
}

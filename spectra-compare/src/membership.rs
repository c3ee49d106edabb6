//! Compares executions by their membership in a whole run's spectrum, as the paper does.

use crate::align::Key;
use crate::calls::Calls;
use crate::comparer::Spectrum;
use crate::descent::Descent;
use crate::evidence::{Evidence, Moment, Pair};
use crate::identity::{BASE, NEW, Side};
use crate::lead::{Blame, Sign};
use crate::sieve::common_keys;
use crate::version::Version;
use rustc_hash::{FxHashMap, FxHashSet};
use value_spectra::internal::CallId;

/// A function, an entry state and an exit state.
type Execution = (Key, u64);

fn execution(calls: &Calls, id: CallId) -> Execution {
    (calls.key(id), calls.call(id).exit.hash)
}

fn ids(calls: &Calls) -> std::ops::Range<CallId> {
    0..calls.tree.calls.len() as CallId
}

/// What one version does for an entry state.
#[derive(Clone, Copy, Default)]
enum Answer {
    #[default]
    NotAsked,
    /// Always the exit state of this call.
    Like(CallId),
    /// It varies, or some input is hidden.
    Unsure,
}

/// For the entry states in `common`, what each version does.
fn answers(
    evidence: &Evidence<'_>,
    common: &[Vec<(CallId, Key)>; 2],
) -> FxHashMap<Key, [Answer; 2]> {
    let mut answers = FxHashMap::<Key, [Answer; 2]>::default();
    answers.reserve(common[BASE].len());
    for side in [BASE, NEW] {
        let Version { calls, reruns, .. } = &evidence.versions[side];
        let check = |answer: &mut Answer, exit: u64| {
            if matches!(*answer, Answer::Like(first) if calls.call(first).exit.hash != exit) {
                *answer = Answer::Unsure;
            }
        };
        for &(id, key) in &common[side] {
            match &mut answers.entry(key).or_default()[side] {
                answer if calls.call(id).entry.is_partial || calls.is_test(id) => {
                    *answer = Answer::Unsure
                }
                answer @ Answer::NotAsked => *answer = Answer::Like(id),
                answer => check(answer, calls.call(id).exit.hash),
            }
        }
        for (key, exit) in
            reruns.iter().flat_map(|rerun| ids(&rerun.calls).map(|id| execution(&rerun.calls, id)))
        {
            answers.get_mut(&key).into_iter().for_each(|answers| check(&mut answers[side], exit));
        }
    }
    answers
}

/// Finds containers among the calls that alignment could not pair: moved, or on racing threads.
pub(crate) fn search_unpaired(evidence: &Evidence<'_>, descent: &mut Descent<'_>) {
    let unpaired = std::mem::take(&mut descent.unpaired);
    if unpaired.iter().all(Vec::is_empty) {
        return;
    }
    let trees = evidence.trees();
    let common = common_keys(trees.map(|calls| ids(calls).map(|id| calls.key(id))));
    let mut answers = answers(evidence, &common);
    for side in [NEW, BASE] {
        let mut is_unpaired = vec![false; trees[side].tree.calls.len()];
        for &top in &unpaired[side] {
            is_unpaired[top as usize..trees[side].call(top).end as usize].fill(true);
        }
        for &(id, key) in common[side].iter().filter(|found| is_unpaired[found.0 as usize]) {
            if let Some([Answer::Like(base), Answer::Like(new)]) =
                answers.get_mut(&key).map(std::mem::take)
                && trees[BASE].call(base).exit.hash != trees[NEW].call(new).exit.hash
            {
                descent.container([base, new], side, id);
            }
        }
    }
}

/// The executions of one side that take part: those of product functions that are not noisy.
fn spectrum(evidence: &Evidence<'_>, side: Side, noisy: &FxHashSet<u64>) -> Vec<CallId> {
    let calls = evidence.trees()[side];
    let is_known =
        |id: CallId| !calls.call(id).entry.has_skipped && !calls.call(id).exit.has_skipped;
    ids(calls)
        .filter(|&id| {
            calls.is_shared(id)
                && !calls.is_test(id)
                && is_known(id)
                && !noisy.contains(&calls.key(id).function)
        })
        .collect()
}

fn noisy_functions(evidence: &Evidence<'_>) -> FxHashSet<u64> {
    let mut noisy = FxHashSet::default();
    for version in &evidence.versions {
        let hit = |calls| ids(calls).map(|id| execution(calls, id)).collect::<FxHashSet<_>>();
        let first = hit(&version.calls);
        for rerun in version.reruns.iter().filter(|rerun| rerun.has_same_seed) {
            noisy.extend(
                first
                    .symmetric_difference(&hit(&rerun.calls))
                    .map(|execution| execution.0.function),
            );
        }
    }
    noisy
}

/// The paper's comparison. Returns whether the spectra differ, and the frames to blame.
pub(crate) fn by_spectrum(evidence: &Evidence<'_>, kind: Spectrum) -> (bool, Vec<Blame>) {
    let (trees, noisy) = (evidence.trees(), noisy_functions(evidence));
    let rows = [BASE, NEW].map(|side| spectrum(evidence, side, &noisy));
    let by_entry = [BASE, NEW].map(|side| {
        ids(trees[side]).rev().map(|id| (trees[side].key(id), id)).collect::<FxHashMap<_, _>>()
    });
    let deviated = [BASE, NEW].map(|side| deviated(trees, &rows, side, kind));
    let partner = |side: Side, id: CallId| -> Option<Pair> {
        let other = *by_entry[1 - side].get(&trees[side].key(id))?;
        Some(if side == NEW { [other, id] } else { [id, other] })
    };
    let exit_differences = |pair| evidence.contrast(pair, Moment::Exit).differences;

    // Heuristic 2: a container none of whose callees deviates, in either version.
    let is_calm = |side: Side, id: CallId| {
        deviated[side]
            .get(deviated[side].partition_point(|&other| other <= id))
            .is_none_or(|&next| next >= trees[side].call(id).end)
    };
    let containers = deviated[NEW]
        .iter()
        .filter_map(|&id| partner(NEW, id))
        .filter(|pair| is_calm(BASE, pair[BASE]) && is_calm(NEW, pair[NEW]));
    let mut blames: Vec<_> = containers
        .map(|frame| (frame, exit_differences(frame)))
        .filter(|found| !found.1.is_empty())
        .map(|(frame, differences)| Blame { frame, sign: Sign::Exit(differences) })
        .collect();

    // Heuristic 1: the caller of the earliest call that is new, missing or out of place.
    let is_container =
        |side, id| partner(side, id).is_some_and(|pair| !exit_differences(pair).is_empty());
    let earliest = [NEW, BASE].into_iter().find_map(|side| {
        Some((side, *deviated[side].iter().find(|&&id| !is_container(side, id))?))
    });
    if let Some((side, id)) = earliest
        && !blames.iter().any(|blame| trees[side].call(blame.frame[side]).end <= id)
        && let Some(frame) =
            std::iter::successors(trees[side].call(id).parent, |&id| trees[side].call(id).parent)
                .find_map(|parent| partner(side, parent))
        && !trees[NEW].is_test(frame[NEW])
    {
        blames.insert(0, Blame { frame, sign: follower(evidence, frame, side, id) });
    }
    (deviated.iter().any(|row| !row.is_empty()), blames)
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
        return rows[side]
            .iter()
            .zip(other())
            .find(|(id, other)| execution(trees[side], **id) != *other)
            .map(|found| *found.0)
            .into_iter()
            .collect();
    }
    unaccounted
}

/// Describes a follower by the call that stands in its place on the other side.
fn follower(evidence: &Evidence<'_>, frame: Pair, side: Side, id: CallId) -> Sign {
    let steps = crate::calls::aligned(evidence.trees(), Some(frame), true);
    let at = steps.iter().position(|step| step[side] == Some(id));
    let call = at.map_or([BASE, NEW].map(|each| (each == side).then_some(id)), |at| steps[at]);
    let differences = match call {
        [Some(base), Some(new)] => evidence.contrast([base, new], Moment::Entry).differences,
        _ => vec![],
    };
    Sign::Call {
        call,
        after: steps[..at.unwrap_or(0)].iter().rev().find_map(|step| step[BASE].and(step[NEW])),
        differences,
    }
}

//! Alignment cannot pair a call that has moved, or that another thread took. It is still a container
//! if each version always gives one result for its input, and the two results differ.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Deviation, Sign};
use crate::pairing::{Key, Paired, Version, common_keys};
use crate::side::{BASE, NEW, Pair, Side};
use crate::values::States;
use rustc_hash::FxHashMap;
use value_spectra::internal::CallId;

/// What this rule needs of the descent.
pub trait Searching<'t> {
    fn take_unpaired(&mut self) -> [Vec<CallId>; 2];
    /// Adds the deviations in two calls whose entries are equal, and whose history is unknown.
    fn look_into(&mut self, pair: Pair);
    fn deviations(&mut self) -> &mut [Deviation<'t>];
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

pub fn unpaired_calls<'t>(states: &States<'t>, rules: Rules, descent: &mut impl Searching<'t>) {
    let (unpaired, trees) = (descent.take_unpaired(), states.paired.trees());
    if !rules.has(Rule::UnpairedCalls) || unpaired.iter().all(Vec::is_empty) {
        return;
    }
    let common = common_keys(trees.map(|calls| calls.ids().map(|id| calls.key(id))));
    let mut answers = answers(states.paired, &common);
    for side in [NEW, BASE] {
        let mut is_unpaired = vec![false; trees[side].ids().len()];
        for &top in &unpaired[side] {
            is_unpaired[top as usize..trees[side].call(top).end as usize].fill(true);
        }
        for &(id, key) in common[side].iter().filter(|found| is_unpaired[found.0 as usize]) {
            if let Some([Answer::Like(base), Answer::Like(new)]) =
                answers.get_mut(&key).map(std::mem::take)
                && trees[BASE].call(base).exit.hash != trees[NEW].call(new).exit.hash
            {
                let before = descent.deviations().len();
                descent.look_into([base, new]);
                if let (earlier, [found, ..]) = descent.deviations().split_at_mut(before) {
                    explain(states.paired, earlier, &found.candidates[0], side, id);
                }
            }
        }
    }
}

/// A frame that was a candidate for want of a deviating callee now has one: call `id` of `side`.
fn explain<'t>(
    paired: &Paired<'_>,
    earlier: &mut [Deviation<'t>],
    found: &Candidate<'t>,
    side: Side,
    id: CallId,
) {
    let encloses = |candidate: &Candidate<'_>| {
        let end = match candidate.sign {
            Sign::Call { call, .. } => call[side].unwrap_or(0),
            _ => paired.trees()[side].call(candidate.frame[side]).end,
        };
        (candidate.frame[side] + 1..end).contains(&id)
    };
    for deviation in earlier.iter_mut().filter(|each| each.candidates.iter().any(encloses)) {
        deviation.candidates.insert(0, found.clone());
    }
}

/// For the entry states in `common`, what each version does.
fn answers(paired: &Paired<'_>, common: &[Vec<(CallId, Key)>; 2]) -> FxHashMap<Key, [Answer; 2]> {
    let mut answers = FxHashMap::<Key, [Answer; 2]>::default();
    answers.reserve(common[BASE].len());
    for side in [BASE, NEW] {
        let Version { calls, reruns, .. } = &paired.versions[side];
        let check = |answer: &mut Answer, exit: u64| {
            if matches!(*answer, Answer::Like(first) if calls.call(first).exit.hash != exit) {
                *answer = Answer::Unsure;
            }
        };
        // With hidden input, only reruns in which edited code had other company can vouch for an answer.
        let is_believed =
            |id: CallId| !reruns.is_empty() && calls.may_have_changed(id) && !calls.is_closure(id);
        for &(id, key) in &common[side] {
            match &mut answers.entry(key).or_default()[side] {
                answer
                    if calls.is_test(id)
                        || (calls.call(id).entry.is_partial && !is_believed(id)) =>
                {
                    *answer = Answer::Unsure
                }
                answer @ Answer::NotAsked => *answer = Answer::Like(id),
                answer => check(answer, calls.call(id).exit.hash),
            }
        }
        for rerun in reruns.iter().map(|rerun| &rerun.calls) {
            for id in rerun.ids() {
                if let Some(answers) = answers.get_mut(&rerun.key(id)) {
                    check(&mut answers[side], rerun.call(id).exit.hash);
                }
            }
        }
    }
    answers
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Scene, call};

    #[test]
    fn a_call_that_has_moved_is_compared_by_its_input() {
        let (rate, log) =
            (|n: u32| call("rate").with("n", 4).gives(n), |n: u32| call("log").with("n", n));
        let base = [call("price").making([rate(3), log(1), log(2)]).gives(12)];
        let new = [call("price").making([log(1), log(2), rate(2)]).gives(8)];
        let [with, without] =
            Scene::new(base, new).edited(["price", "rate"]).with_and_without(Rule::UnpairedCalls);
        assert_eq!(with, ["Observable Container rate or Container price", "Masked Container rate"]);
        assert_eq!(without, ["Observable Container price"]);
    }
}

//! In a test whose runs differ anyway, unchanged code that has hidden input, or other threads beside
//! it, is better explained by a race than by the new version. At one of a thousand racing calls,
//! each run may still agree with the others of its version by chance. So edited code is excused too,
//! if the base's runs show it to race in any of its calls.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Deviation, Ends, Reach};
use crate::side::{BASE, NEW};
use crate::values::{RESULT, States};
use rustc_hash::FxHashMap;

pub fn race(states: &States<'_>, rules: Rules, ends: Ends, deviations: &mut Vec<Deviation<'_>>) {
    let (paired, calls) = (states.paired, states.paired.trees()[NEW]);
    let is_noisy =
        paired.versions.iter().flat_map(|version| &version.reruns).any(|rerun| rerun.has_same_seed);
    if !rules.has(Rule::Race) || !is_noisy || ends.outcome_differs {
        return;
    }
    let has_threads = calls.ids().any(|id| calls.tree.thread(id) > 0);
    let mut racing = FxHashMap::default();
    let mut is_doubtful = |candidate: &Candidate<'_>, reach: Reach| {
        // A changed manifest or import makes any code suspect, but a racing call that no test sees is
        // no evidence of that.
        let is_changed = match has_threads && reach == Reach::Masked {
            true => calls.runs_edited_code(candidate.call),
            false => paired.runs_changed_code(candidate.call),
        };
        let races = |&function: &_| paired.versions[BASE].sometimes_varies(function);
        match is_changed {
            true => {
                has_threads
                    && *racing.entry(calls.function(candidate.call)).or_insert_with_key(races)
            }
            false => has_threads || calls.call(candidate.call).entry.is_partial,
        }
    };
    let is_raced = |found: &mut Deviation<'_>| {
        found.candidates.iter().all(|each| is_doubtful(each, found.reach))
    };
    for raced in deviations.extract_if(.., is_raced) {
        states.set_aside(raced.candidates[0].frame, RESULT);
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::side::BASE;
    use crate::testing::{Hidden, Scene, call};

    #[test]
    fn unchanged_code_that_reads_shared_state_in_a_noisy_test_is_noise() {
        let run = |taken: u32, time: u32| {
            [call("take").with("queue", Hidden).gives(taken), call("now").gives(time)]
        };
        let scene = Scene::new(run(1, 10), run(2, 11)).rerun(BASE, run(1, 12));
        let [with, without] = scene.with_and_without(Rule::Race);
        assert!(with.is_empty());
        assert_eq!(without, ["Observable Container take"]);
    }

    #[test]
    fn a_function_races_if_only_some_of_its_results_vary() {
        let run =
            |results: [u32; 2]| [0, 1].map(|n: usize| call("send").with("n", n).gives(results[n]));
        let races = |again| {
            Scene::new(run([0, 0]), run([0, 0])).rerun(BASE, run(again)).paired(|paired| {
                let base = &paired.versions[BASE];
                base.sometimes_varies(base.calls.function(1))
            })
        };
        assert_eq!([[0, 0], [0, 1], [1, 1]].map(races), [false, true, false]);
    }
}

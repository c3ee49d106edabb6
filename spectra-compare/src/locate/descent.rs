//! The core: walks two aligned trees together, and applies the paper's two heuristics.
//!
//! A *container* is a call with the same entry and another exit. It is the candidate unless a
//! callee explains it. A *follower* is a call with another entry, and its caller is the candidate.
//!
//! A container whose whole input was seen is a candidate wherever it occurs. Any other may only be
//! passing on an earlier deviation, so it is a candidate only where nothing came before it.

use super::deviation::{Candidate, Deviation, Reach, Sign};
use super::rules::{self, Rules};
use super::tally::Tallies;
use crate::pairing::{Aligned, Calls, aligned};
use crate::side::{BASE, NEW, Pair};
use crate::thresholds::MAX_DEPTH;
use crate::values::{Change, Contrast, Moment, States, Streaks};
use rustc_hash::FxHashSet;
use value_spectra::internal::{CallId, Ending};

pub(super) struct Descent<'s, 't> {
    states: &'s States<'t>,
    rules: Rules,
    pub deviations: Vec<Deviation<'t>>,
    /// For each function, its first frame that made other calls to no visible effect.
    pub reshaped: Vec<Candidate<'t>>,
    reshaped_functions: FxHashSet<u64>,
    /// The calls, on each side, that alignment could not compare.
    pub unpaired: [Vec<CallId>; 2],
    /// A value handed back to test code differs.
    pub is_observable: bool,
    /// The calls of the new version whose exits differ in a way that cannot be judged.
    pub unjudged: Vec<CallId>,
    /// Something differs that test code could see, or that is too deep to follow, with or without a
    /// deviation to explain it.
    pub has_loose_end: bool,
    /// The first call of the new version to which the test gives values that it can tell apart.
    pub other_input: Option<CallId>,
    /// The first call of test code that ends in another way.
    pub test_exit: Option<Candidate<'t>>,
    pub tallies: Tallies,
    streaks: Streaks,
    depth: usize,
}

/// What has happened before a call, since the last frame whose whole input was seen.
#[derive(Clone, Copy, Default)]
struct History {
    /// Values have deviated.
    is_tainted: bool,
    /// The calls made have differed, so equal-looking calls may not correspond.
    is_reshaped: bool,
}

/// What a frame passes up to its caller.
#[derive(Default)]
struct Effect {
    /// The indexes of the deviations that may have reached the caller.
    deviations: Vec<usize>,
    exit_differs: bool,
}

/// What the calls that a frame made show.
#[derive(Default)]
struct Inside<'t> {
    deviations: Vec<usize>,
    /// A callee's deviation comes before any follower.
    is_explained: bool,
    follower: Option<Sign<'t>>,
    /// The follower is test code, which the product handed another value.
    reaches_test: bool,
    /// The first call that only one version made.
    reshape: Option<Sign<'t>>,
}

impl<'s, 't> Descent<'s, 't> {
    pub fn run(states: &'s States<'t>, rules: Rules) -> Self {
        let mut descent = Descent {
            states,
            rules,
            deviations: vec![],
            reshaped: vec![],
            reshaped_functions: FxHashSet::default(),
            unpaired: Default::default(),
            is_observable: false,
            unjudged: vec![],
            has_loose_end: false,
            other_input: None,
            test_exit: None,
            tallies: Tallies::default(),
            streaks: Streaks::new(states),
            depth: 0,
        };
        descent.children(None, History::default());
        descent
    }

    fn calls(&self) -> &'t Calls {
        self.states.paired.trees()[NEW]
    }

    fn children(&mut self, parents: Option<Pair>, mut history: History) -> Inside<'t> {
        let (states, paired, trees) = (self.states, self.states.paired, self.states.paired.trees());
        let in_test = parents.is_none_or(|pair| trees[NEW].is_test(pair[NEW]));
        let calls_vary = parents.is_some_and(|pair| {
            paired.versions.iter().zip(pair).any(|(version, id)| version.calls_vary(id))
        });
        let (mut inside, mut after, mut last_edited) = (Inside::default(), None, None);
        for step in aligned(trees, parents, true) {
            let follows_gap =
                |side: usize| step[side].is_some_and(|id| trees[side].call(id).follows_gap);
            let is_unsure = calls_vary || follows_gap(BASE) || follows_gap(NEW);
            history.is_reshaped |= is_unsure;
            let [Some(base), Some(new)] = step else {
                if !is_unsure && !inside.is_explained {
                    inside.reshape.get_or_insert(Sign::Call { call: step, after, changes: vec![] });
                }
                history.is_reshaped = true;
                self.set_aside(step);
                continue;
            };
            let pair = [base, new];
            if trees[BASE].call(base).hash != trees[NEW].call(new).hash {
                // Once the frame's sign is known, only whether an entry differs matters.
                let is_settled = inside.is_explained || inside.follower.is_some();
                let entry = self.streaks.contrast(states, pair, Moment::Entry);
                let entry =
                    entry.or_else(|| (!is_settled).then(|| states.contrast(pair, Moment::Entry)));
                if in_test
                    && !trees[NEW].is_test(new)
                    && entry.as_ref().is_none_or(|entry| !entry.changes.is_empty())
                {
                    let giver = last_edited.filter(|_| !history.is_tainted && !history.is_reshaped);
                    self.handed_back(pair, giver, &mut inside);
                }
                let Some(entry) = entry.filter(|entry| entry.changes.is_empty() || !is_settled)
                else {
                    history.is_tainted = true;
                    self.set_aside(step);
                    continue;
                };
                if !entry.changes.is_empty() {
                    self.has_loose_end |= in_test;
                    if !calls_vary {
                        inside.follower =
                            Some(Sign::Call { call: step, after, changes: entry.changes });
                        inside.reaches_test =
                            trees[NEW].is_test(new) && states.differ_in_public(pair, Moment::Entry);
                    }
                    history.is_tainted = true;
                    self.set_aside(step);
                    continue;
                }
                if entry.is_noisy {
                    self.set_aside(step);
                }
                // Other threads run beside the test, and see whatever has deviated in it.
                history.is_tainted |= parents.is_none() && !self.deviations.is_empty();
                self.enter(pair, &entry, in_test, &mut history, &mut inside);
            }
            after = Some(new);
            if in_test && !trees[NEW].is_test(new) && trees[NEW].may_have_changed(new) {
                last_edited = Some(pair);
            }
        }
        inside
    }

    /// Looks into a call whose entry does not differ, and notes what its caller learns from it.
    fn enter(
        &mut self,
        pair: Pair,
        entry: &Contrast<'t>,
        in_test: bool,
        history: &mut History,
        inside: &mut Inside<'t>,
    ) {
        let may_repeat = history.is_tainted && !in_test && !entry.is_partial;
        if may_repeat && inside.deviations.last().is_some_and(|&last| self.repeats(pair, last)) {
            return;
        }
        let Effect { deviations, exit_differs } = self.frame(pair, entry, *history);
        if in_test && exit_differs && !self.calls().is_test(pair[NEW]) {
            self.has_loose_end = true;
            self.handed(pair, &deviations);
        }
        if exit_differs || !deviations.is_empty() {
            history.is_tainted = true;
            inside.is_explained |= inside.follower.is_none();
        }
        if !inside.deviations.ends_with(&deviations) {
            inside.deviations.extend(deviations);
        }
    }

    fn frame(&mut self, pair: Pair, entry: &Contrast<'t>, history: History) -> Effect {
        if self.depth == MAX_DEPTH {
            self.has_loose_end = true;
            return Effect::default();
        }
        let (states, calls, id) = (self.states, self.calls(), pair[NEW]);
        // What a closure captures is hidden. So are files, which only changed code is trusted not
        // to depend on once something has deviated.
        let sees_all_input = !entry.is_partial
            && !calls.is_closure(id)
            && !calls.is_test(id)
            && (!history.is_tainted || states.paired.runs_changed_code(id));
        let history = if sees_all_input { History::default() } else { history };
        let (first, mut inside) = (self.deviations.len(), Inside::default());
        if !self.are_leaves(pair) {
            self.depth += 1;
            inside = self.children(Some(pair), history);
            self.depth -= 1;
        }
        let exit = self.streaks.contrast(states, pair, Moment::Exit);
        let exit_differs = exit.as_ref().is_none_or(|exit| !exit.changes.is_empty());
        if calls.is_test(id) {
            if let Some(exit) = exit.filter(|_| exit_differs) {
                self.test_exit.get_or_insert(Candidate::new(pair, Sign::Exit(exit.changes)));
            }
            return Effect { deviations: inside.deviations, exit_differs };
        }
        if !exit_differs && !inside.reaches_test {
            let [before, now] = states.paired.calls(pair).map(|call| call.exit.hash);
            let is_unknown = exit.as_ref().is_some_and(|exit| exit.is_partial && !exit.is_noisy);
            self.unjudged.extend((before != now && is_unknown).then_some(id));
            return self.absorb(pair, [entry, &exit.unwrap_or_default()], inside, history);
        }
        for &index in &inside.deviations {
            let deviation = &mut self.deviations[index];
            deviation.spread.push(id);
            // This frame vouches for what its callees' hidden input could not.
            deviation.is_tentative &= !(sees_all_input && index >= first);
        }
        // A frame that a test's own panic passed through did nothing but wait for it.
        let is_unwound = calls.call(id).ending == Ending::Panicked
            && calls.tree.children(Some(id)).last().is_some_and(|last| {
                calls.is_test(last) && calls.call(last).ending == Ending::Panicked
            });
        if !inside.is_explained && !history.is_tainted && (!is_unwound || inside.follower.is_some())
        {
            let may_not_correspond = history.is_reshaped || calls.is_closure(id) || entry.is_noisy;
            let is_tentative =
                rules::is_chance_pair(self.rules, sees_all_input, may_not_correspond);
            let sign = inside.follower.or(exit.map(|exit| Sign::Exit(exit.changes)));
            let index = self.add(pair, sign, is_tentative);
            if inside.reaches_test {
                self.observe(&[index]);
            }
            inside.deviations.push(index);
        }
        inside.deviations.sort_unstable();
        inside.deviations.dedup();
        Effect { deviations: inside.deviations, exit_differs: true }
    }

    /// Ends a frame whose exit shows no difference.
    fn absorb(
        &mut self,
        pair: Pair,
        [entry, exit]: [&Contrast<'t>; 2],
        inside: Inside<'t>,
        history: History,
    ) -> Effect {
        let paired = self.states.paired;
        if !history.is_tainted && !inside.is_explained {
            if let Some(sign) = inside.follower.or(inside.reshape)
                && self.reshaped_functions.insert(self.calls().key(pair[NEW]).function)
            {
                self.reshaped.push(Candidate::new(pair, sign));
            }
            if let Some(sign) = rules::own_formatting(paired, self.rules, pair, [entry, exit]) {
                let index = self.add(pair, Some(sign), history.is_reshaped);
                return Effect { deviations: vec![index], exit_differs: true };
            }
        }
        let passes_on = !inside.deviations.is_empty()
            && rules::may_have_hidden_effect(self.calls(), self.rules, pair[NEW], exit);
        Effect {
            deviations: if passes_on { inside.deviations } else { vec![] },
            exit_differs: false,
        }
    }

    /// Counts a deviation of `frame`, and returns the index that stands for it. It has no `sign`
    /// where its exit is believed to differ, and was not decoded.
    fn add(&mut self, frame: Pair, sign: Option<Sign<'t>>, is_tentative: bool) -> usize {
        let (calls, next) = (self.calls(), self.deviations.len());
        let behaviour = sign
            .as_ref()
            .map_or(calls.call(frame[NEW]).exit.hash, |sign| Change::digest(sign.changes()));
        let index = self.tallies.count(calls.key(frame[NEW]).function, behaviour, next);
        if let Some(earlier) = self.deviations.get_mut(index) {
            earlier.is_tentative &= is_tentative;
            earlier.spread.truncate(MAX_DEPTH);
        } else {
            let sign = sign
                .unwrap_or_else(|| Sign::Exit(self.states.contrast(frame, Moment::Exit).changes));
            let deviation = Deviation::new(Candidate::new(frame, sign), Reach::Masked);
            self.deviations.push(Deviation { is_tentative, ..deviation });
        }
        index
    }

    /// The quick way through a loop: counts a call that makes no others, if it only deviates as
    /// many did that the deviation at `index` stands for.
    fn repeats(&mut self, pair: Pair, index: usize) -> bool {
        let (calls, id) = (self.calls(), pair[NEW]);
        let function = calls.key(id).function;
        let is_repeat = self.streaks.believes(self.states.paired.calls(pair), Moment::Exit)
            && self.are_leaves(pair)
            && calls.may_have_changed(id)
            && !calls.is_closure(id)
            && !self.deviations[index].is_tentative
            && self.tallies.stands_for_more(function, index);
        if is_repeat {
            self.tallies.count(function, calls.call(id).exit.hash, index);
        }
        is_repeat
    }

    fn are_leaves(&self, pair: Pair) -> bool {
        self.states.paired.trees().iter().zip(pair).all(|(calls, id)| calls.is_leaf(id))
    }

    /// The exit of a call from test code differs. Where only private fields do, that is a lead.
    fn handed(&mut self, pair: Pair, deviations: &[usize]) {
        if deviations.iter().all(|&index| self.deviations[index].reach == Reach::Observable) {
            return;
        }
        let exit = self.states.public_contrast(pair, Moment::Exit);
        if exit.changes.is_empty() && exit.shown.is_empty() {
            deviations.iter().for_each(|&index| self.deviations[index].is_tentative = false);
        } else {
            self.observe(deviations);
        }
    }

    /// The entry of a call from test code differs. Where only private fields do, earlier deviations
    /// have put them there, and the call's exit may bring those to the surface. If there were none,
    /// the test has written through what the edited `giver` gave it.
    fn handed_back(&mut self, pair: Pair, giver: Option<Pair>, inside: &mut Inside<'t>) {
        if self.is_observable || self.other_input.is_some() {
            return;
        }
        if self.states.differ_in_public(pair, Moment::Entry) {
            self.other_input = Some(pair[NEW]);
            return;
        }
        if let Some(giver) = giver {
            let changes = self.states.contrast(pair, Moment::Entry).changes;
            inside.deviations.push(self.add(giver, Some(Sign::Exit(changes)), false));
        }
        if self.states.differ_in_public(pair, Moment::Exit) {
            self.observe(&inside.deviations);
        }
    }

    fn observe(&mut self, indexes: &[usize]) {
        self.is_observable |= !indexes.is_empty();
        indexes.iter().for_each(|&index| self.deviations[index].reach = Reach::Observable);
    }

    fn set_aside(&mut self, step: Aligned) {
        self.unpaired.iter_mut().zip(step).for_each(|(unpaired, id)| unpaired.extend(id));
    }
}

impl<'t> rules::Searching<'t> for Descent<'_, 't> {
    fn take_unpaired(&mut self) -> [Vec<CallId>; 2] {
        std::mem::take(&mut self.unpaired)
    }

    fn look_into(&mut self, pair: Pair) {
        let effect =
            self.frame(pair, &Contrast::default(), History { is_tainted: true, is_reshaped: true });
        let is_handed = |(calls, id): (&&Calls, CallId)| {
            calls.call(id).parent.is_some_and(|caller| calls.is_test(caller))
        };
        if effect.exit_differs && self.states.paired.trees().iter().zip(pair).all(is_handed) {
            self.handed(pair, &effect.deviations);
        }
    }

    fn deviations(&mut self) -> &mut [Deviation<'t>] {
        &mut self.deviations
    }
}

#[cfg(test)]
mod tests {
    use crate::locate::{Rule, Rules, Search};
    use crate::testing::{Hidden, Made, Scene, call};

    /// With no rule at all.
    fn core(scene: Scene) -> Vec<String> {
        let rules = Rule::ALL.into_iter().fold(Rules::default(), Rules::without);
        scene.located(Search { rules, ..Search::default() })
    }

    fn price(rate: u32, total: u32) -> Made {
        call("price").with("n", 4).making([call("rate").with("n", 4).gives(rate)]).gives(total)
    }

    #[test]
    fn the_innermost_container_is_the_candidate() {
        assert_eq!(core(Scene::new([price(3, 12)], [price(2, 8)])), ["Observable Container rate"]);
        assert_eq!(core(Scene::new([price(3, 12)], [price(3, 8)])), ["Observable Container price"]);
        assert!(core(Scene::new([price(3, 12)], [price(3, 12)])).is_empty());
    }

    #[test]
    fn a_deviation_that_its_caller_absorbs_is_masked() {
        assert_eq!(core(Scene::new([price(3, 12)], [price(2, 12)])), ["Masked Container rate"]);
    }

    #[test]
    fn the_caller_of_a_follower_is_the_candidate() {
        let run = |n: u32, total: u32| {
            [call("run").making([call("double").with("n", n).gives(2 * n)]).gives(total)]
        };
        assert_eq!(core(Scene::new(run(1, 2), run(2, 4))), ["Observable Follower run"]);
        assert_eq!(
            core(Scene::new(run(1, 2), run(2, 2)).edited(["run"])),
            ["Structural Follower run"]
        );
    }

    #[test]
    fn after_a_deviation_only_changed_code_whose_whole_input_was_seen_is_a_candidate() {
        let both = |later: fn() -> Made, edited: &[&str]| {
            let run = |n: u32| [call("first").gives(n), later().gives(n)];
            core(Scene::new(run(1), run(2)).edited(edited.iter().copied())).len()
        };
        assert_eq!(both(|| call("later").with("n", 1), &["first", "later"]), 2);
        assert_eq!(both(|| call("later").with("n", 1), &["first"]), 1);
        assert_eq!(both(|| call("later").with("n", Hidden), &["first", "later"]), 1);
    }

    #[test]
    fn a_loop_shows_its_deviation_once() {
        let run = |step: u32| {
            [call("run")
                .making((0..500).map(|n| call("next").with("n", n).gives(n + step)))
                .gives(step)]
        };
        let scene = Scene::new(run(1), run(2)).edited(["next"]);
        assert_eq!(core(scene), ["Observable Container next"]);
    }
}

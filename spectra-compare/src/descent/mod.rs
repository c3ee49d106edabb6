//! Walks two call trees together, and decides which frames to blame.
//!
//! A container whose whole entry state was seen is a root wherever it occurs. One with hidden
//! input may only be passing on an earlier deviation, so it is a root only where nothing before it
//! explains it.

mod blames;
mod state;
mod tally;

use crate::align::{Step, match_as_sets};
use crate::calls::{Aligned, aligned};
use crate::evidence::{Contrast, Evidence, Moment, Pair};
use crate::identity::{BASE, NEW, Side};
use crate::lead::{Blame, Lead, Sign, earlier, edited_caller, suspects};
use crate::root::{Difference, Reach};
use crate::streaks::Streaks;
use blames::blames;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Effect, History, Inside};
use tally::Tally;
use value_spectra::internal::CallId;

/// Calls nested deeper than this are not compared.
const MAX_DEPTH: usize = 50_000;

pub(crate) struct Descent<'e> {
    evidence: &'e Evidence<'e>,
    pub leads: Vec<Lead>,
    /// Frames whose exit shows nothing, and which made different calls.
    pub reshaped: Vec<Blame>,
    /// Of those, and of frames whose formatting differs, the ones that may have had hidden effects.
    pub hints: Vec<Blame>,
    /// The calls, on each side, that alignment could not compare.
    pub unpaired: [Vec<CallId>; 2],
    /// A value handed back to test code differs.
    pub is_observable: bool,
    /// The hints before this one came before the test last called the product with nothing hidden.
    first_fresh_hint: usize,
    /// By function.
    tallies: FxHashMap<u64, Tally>,
    streaks: Streaks,
    depth: usize,
}

impl<'e> Descent<'e> {
    pub fn run(evidence: &'e Evidence<'e>) -> Descent<'e> {
        let mut descent = Descent {
            evidence,
            leads: vec![],
            reshaped: vec![],
            hints: vec![],
            unpaired: Default::default(),
            is_observable: false,
            first_fresh_hint: 0,
            tallies: Default::default(),
            streaks: Streaks::new(evidence),
            depth: 0,
        };
        descent.children(None, History::default());
        descent
    }

    /// Looks into a container that was found by its entry state, not by its position. One side made
    /// that execution at `call`.
    pub fn container(&mut self, pair: Pair, side: Side, call: CallId) {
        let before = self.leads.len();
        self.frame(
            pair,
            &Contrast::default(),
            History { is_tainted: true, is_reshaped: true, first_hint: 0 },
        );
        let Some(found) = self.leads.get(before).map(|lead| lead.blames[0].clone()) else {
            return;
        };
        // A frame that was blamed for want of a deviating callee now has one.
        let calls = self.evidence.trees()[side];
        let encloses = |blame: &Blame| {
            let end = match blame.sign {
                Sign::Call { call: step, .. } => step[side].unwrap_or(0),
                Sign::Exit(_) => calls.call(blame.frame[side]).end,
            };
            (blame.frame[side] + 1..end).contains(&call)
        };
        for lead in self.leads[..before].iter_mut().filter(|lead| lead.blames.iter().any(encloses))
        {
            lead.blames.insert(0, found.clone());
        }
    }

    /// Whether a lead is better explained by a race than by the new version: unchanged code, with
    /// hidden input or other threads beside it, in a test whose runs differ anyway. Each run may
    /// still agree with the others of its version by chance, at one of a thousand racing calls.
    pub fn is_race(&self, lead: &Lead) -> bool {
        let (evidence, calls) = (self.evidence, self.evidence.trees()[NEW]);
        let is_noisy = evidence
            .versions
            .iter()
            .flat_map(|version| &version.reruns)
            .any(|rerun| rerun.has_same_seed);
        let has_threads = || calls.tree.children(None).any(|id| calls.tree.thread(id) > 0);
        let is_doubtful = |blame: &Blame| {
            !self.runs_changed_code(blame.frame[NEW])
                && (calls.call(blame.frame[NEW]).entry.is_partial || has_threads())
        };
        let is_race = is_noisy && lead.blames.iter().all(is_doubtful);
        let function = lead
            .blames
            .last()
            .and_then(|blame| calls.function(blame.frame[NEW]))
            .filter(|_| is_race);
        evidence
            .noise
            .borrow_mut()
            .extend(function.map(|function| (function, "return".to_owned())));
        is_race
    }

    fn children(&mut self, parents: Option<Pair>, mut history: History) -> Inside {
        let (evidence, trees) = (self.evidence, self.evidence.trees());
        let in_test = parents.is_none_or(|pair| trees[NEW].is_test(pair[NEW]));
        let calls_vary = parents.is_some_and(|pair| {
            [BASE, NEW].iter().any(|&side| evidence.versions[side].calls_vary(pair[side]))
        });
        let (mut inside, mut after) = (Inside::default(), None);
        let steps = aligned(trees, parents, true);
        let moved = self.moved(&steps);
        let function = |step: &Aligned| {
            [BASE, NEW].into_iter().find_map(|side| Some(trees[side].key(step[side]?).function))
        };
        // The functions that one version has called more often so far.
        let mut out_of_step = FxHashSet::default();
        // Whether each version has changed an argument in a call that the other did not make.
        let mut has_moved_on = [false; 2];
        for step in steps {
            let follows_gap = [BASE, NEW]
                .iter()
                .any(|&side| step[side].is_some_and(|id| trees[side].call(id).follows_gap));
            history.is_reshaped |= follows_gap || calls_vary;
            let [Some(base), Some(new)] = step else {
                if !calls_vary && !follows_gap && !inside.is_explained {
                    inside.reshape.get_or_insert(Sign::Call {
                        call: step,
                        after,
                        differences: vec![],
                    });
                }
                history.is_reshaped = true;
                out_of_step.insert(function(&step));
                for side in [BASE, NEW] {
                    has_moved_on[side] |= step[side].is_some_and(|id| trees[side].may_mutate(id));
                }
                self.set_aside(step);
                if let Some(&pair) = step[NEW].and_then(|id| moved.get(&id)) {
                    let entry = evidence.contrast(pair, Moment::Entry);
                    if entry.differences.is_empty() {
                        self.enter(pair, &entry, in_test, &mut history, &mut inside);
                    }
                }
                continue;
            };
            let pair = [base, new];
            if trees[BASE].call(base).hash != trees[NEW].call(new).hash {
                // Once the frame's follower is known, only whether an entry differs matters.
                let is_settled = inside.is_explained || inside.follower.is_some();
                let entry = match self.streaks.contrast(evidence, pair, Moment::Entry) {
                    None if is_settled => {
                        history.is_tainted = true;
                        self.set_aside(step);
                        continue;
                    }
                    entry => entry.unwrap_or_else(|| evidence.contrast(pair, Moment::Entry)),
                };
                if !entry.differences.is_empty() {
                    let is_passed = !evidence.are_in_globals(pair, &entry.differences);
                    if is_passed && !inside.is_explained && inside.follower.is_none() && !calls_vary
                    {
                        inside.follower =
                            Some(Sign::Call { call: step, after, differences: entry.differences });
                        inside.reaches_test = trees[NEW].is_test(new);
                        inside.follows_reshape = inside.reshape.is_some();
                    }
                    inside.is_explained |=
                        !is_passed && inside.follower.is_none() && !self.leads.is_empty();
                    history.is_tainted = true;
                    self.set_aside(step);
                    continue;
                }
                if entry.is_noisy {
                    self.set_aside(step);
                }
                // Other threads run beside the test, and see whatever has deviated in it.
                history.is_tainted |= parents.is_none() && !self.leads.is_empty();
                let is_ahead = has_moved_on[BASE] != has_moved_on[NEW]
                    && parents.is_some_and(|pair| evidence.is_rewritten(pair));
                match entry.is_partial
                    && !in_test
                    && (is_ahead || out_of_step.contains(&function(&step)))
                {
                    true => self.glance(pair, &entry, history, &mut inside),
                    false => self.enter(pair, &entry, in_test, &mut history, &mut inside),
                }
            }
            after = Some(new);
        }
        inside
    }

    /// The calls that both frames made, in another order, by the new version's call.
    fn moved(&self, steps: &[Aligned]) -> FxHashMap<CallId, Pair> {
        let trees = self.evidence.trees();
        let rows = [BASE, NEW].map(|side| {
            steps
                .iter()
                .filter(|step| step.contains(&None))
                .filter_map(|step| step[side])
                .collect::<Vec<_>>()
        });
        let keys = [BASE, NEW]
            .map(|side| rows[side].iter().map(|&id| trees[side].key(id)).collect::<Vec<_>>());
        let mut counts = FxHashMap::<u64, usize>::default();
        keys.iter().flatten().for_each(|key| *counts.entry(key.function).or_default() += 1);
        let pair = |step: Step| {
            let (base, new) = (step[BASE]? as usize, step[NEW]? as usize);
            let (key, id) = (keys[NEW][new], rows[NEW][new]);
            let is_certain = keys[BASE][base] == key && !trees[NEW].call(id).entry.is_partial;
            (is_certain || (counts[&key.function] == 2 && self.runs_changed_code(id)))
                .then_some((id, [rows[BASE][base], id]))
        };
        match_as_sets(&keys[BASE], &keys[NEW]).into_iter().filter_map(pair).collect()
    }

    /// Looks into a call whose entry does not differ, and notes what its caller learns from it.
    fn enter(
        &mut self,
        pair: Pair,
        entry: &Contrast,
        in_test: bool,
        history: &mut History,
        inside: &mut Inside,
    ) {
        if in_test && !entry.is_partial && !self.evidence.trees()[NEW].says_nothing(pair[NEW]) {
            self.first_fresh_hint = self.hints.len();
        }
        let may_repeat = history.is_tainted && !in_test && !entry.is_partial;
        if may_repeat && inside.leads.last().is_some_and(|&lead| self.repeats(pair, lead)) {
            return;
        }
        let effect = self.frame(pair, entry, *history);
        if in_test
            && effect.deviates
            && !self.evidence.trees()[NEW].is_test(pair[NEW])
            && !effect.leads.is_empty()
        {
            self.observe(&effect.leads);
        }
        if effect.deviates && effect.leads.is_empty() && inside.follower.is_some() {
            inside.relapse.get_or_insert(pair);
        }
        if effect.deviates || !effect.leads.is_empty() {
            history.is_tainted = true;
            inside.is_explained |= inside.follower.is_none();
        }
        inside.doubts.extend(effect.doubts);
        if !inside.leads.ends_with(&effect.leads) {
            inside.leads.extend(effect.leads);
        }
    }

    /// Looks into a call with hidden input, in which one version may be ahead of the other.
    /// What it does differently may only show that the two calls do not correspond.
    fn glance(&mut self, pair: Pair, entry: &Contrast, mut history: History, inside: &mut Inside) {
        history.is_reshaped = true;
        let leads = self.frame(pair, entry, history).leads;
        let (weak, mut firm): (Vec<_>, Vec<_>) =
            leads.into_iter().partition(|&lead| self.leads[lead].needs_effect);
        inside.doubts.extend(weak);
        inside.is_explained |= !firm.is_empty() && inside.follower.is_none();
        inside.leads.append(&mut firm);
    }

    fn frame(&mut self, pair: Pair, entry: &Contrast, history: History) -> Effect {
        if self.depth == MAX_DEPTH {
            return Effect::default();
        }
        let (evidence, calls) = (self.evidence, self.evidence.trees()[NEW]);
        let is_closure = calls.is_closure(pair[NEW]);
        let is_test = calls.is_test(pair[NEW]);
        // Files and other state are hidden too. So after a deviation, unchanged code is not trusted.
        let sees_all_input = !entry.is_partial
            && !is_closure
            && !is_test
            && (!history.is_tainted || self.runs_changed_code(pair[NEW]));
        let history = if sees_all_input {
            History { first_hint: self.hints.len(), ..History::default() }
        } else {
            history
        };
        let first_lead = self.leads.len();
        let mut inside = Inside::default();
        if !(calls.is_leaf(pair[NEW]) && evidence.trees()[BASE].is_leaf(pair[BASE])) {
            self.depth += 1;
            inside = self.children(Some(pair), history);
            self.depth -= 1;
        }
        let exit = self.streaks.contrast(evidence, pair, Moment::Exit);
        let deviates = exit.as_ref().is_none_or(|exit| !exit.differences.is_empty());
        if is_test {
            return Effect { leads: inside.leads, doubts: vec![], deviates };
        }
        if !deviates && !inside.reaches_test {
            return self.absorbed(pair, entry, exit.unwrap_or_default(), inside, history);
        }
        if let Some(exit) = &exit {
            self.reconsider(pair, &exit.differences, first_lead, &mut inside);
        }
        inside.leads.iter().for_each(|&lead| self.leads[lead].spread.push(pair[NEW]));
        if sees_all_input {
            // This frame vouches for what its callees' hidden input could not.
            self.leads[first_lead..]
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| inside.leads.contains(&(first_lead + index)))
                .for_each(|(_, lead)| lead.needs_effect = false);
        }
        if !inside.is_explained && !history.is_tainted {
            let needs_effect =
                !sees_all_input && (history.is_reshaped || is_closure || entry.is_noisy);
            let behaviour = match (&inside.follower, &exit) {
                (Some(follower), _) => Difference::digest(follower.differences()),
                (None, Some(exit)) => Difference::digest(&exit.differences),
                (None, None) => calls.call(pair[NEW]).exit.hash,
            };
            let lead = self.repeat(pair, behaviour, needs_effect).unwrap_or_else(|| {
                let exit = exit.unwrap_or_else(|| evidence.contrast(pair, Moment::Exit));
                let own = blames(evidence, pair, exit.differences, &mut inside, &self.leads);
                let hints = self.hints[history.first_hint..]
                    .split_at(self.first_fresh_hint.saturating_sub(history.first_hint));
                self.add(suspects(evidence, own, hints), needs_effect)
            });
            if inside.reaches_test {
                self.observe(&[lead]);
            }
            inside.leads.push(lead);
        }
        inside.leads.sort_unstable();
        inside.leads.dedup();
        Effect { leads: inside.leads, doubts: vec![], deviates: true }
    }

    /// Holds the leads below a frame, from `first_lead` on, against how its `exit` differs.
    fn reconsider(
        &mut self,
        pair: Pair,
        exit: &[Difference],
        first_lead: usize,
        inside: &mut Inside,
    ) {
        if inside.leads.is_empty() && inside.follower.is_none() {
            // What seemed absorbed got here by a way that was not recorded.
            let is_back = |&lead: &usize| {
                !self.leads[lead].needs_effect && self.leads[lead].reappears_in(exit)
            };
            inside.leads.extend((first_lead..self.leads.len()).find(is_back));
            inside.is_explained |= !inside.leads.is_empty();
        }
        let Some(lead) = inside.leads.first().map(|&lead| &mut self.leads[lead]) else { return };
        if let Some(blame) = earlier(self.evidence, lead, pair, exit) {
            lead.blames.insert(0, blame);
        }
        lead.blames.extend(edited_caller(self.evidence, lead, pair, exit));
    }

    /// Ends a frame whose exit shows no difference.
    fn absorbed(
        &mut self,
        pair: Pair,
        entry: &Contrast,
        exit: Contrast,
        inside: Inside,
        history: History,
    ) -> Effect {
        let is_mute = exit.is_partial || self.evidence.is_mute(pair);
        let is_first = !history.is_tainted && !inside.is_explained;
        let is_follower = inside.follower.is_some();
        if let Some(sign) = inside.follower.or(inside.reshape).filter(|_| is_first) {
            let blame = Blame { frame: pair, sign };
            // An added field or a changed type leaves a value unknown, but hides no effect.
            if is_follower && self.evidence.is_mute(pair) {
                self.hints.push(blame.clone());
            }
            self.reshaped.push(blame);
        }
        if is_first && entry.shown.is_empty() && !exit.shown.is_empty() {
            let identities = self.evidence.differ.identities;
            let is_trusted =
                !exit.shown.iter().any(|shown| identities.is_formatting_edited(&shown.0));
            let differences: Vec<_> = exit.shown.into_iter().map(|shown| shown.1).collect();
            let behaviour = Difference::digest(&differences);
            let blame = Blame { frame: pair, sign: Sign::Exit(differences) };
            self.hints.push(blame.clone());
            if is_trusted && self.runs_changed_code(pair[NEW]) {
                let lead = self
                    .repeat(pair, behaviour, history.is_reshaped)
                    .unwrap_or_else(|| self.add(vec![blame], history.is_reshaped));
                return Effect { leads: vec![lead], doubts: vec![], deviates: true };
            }
        }
        let (mut leads, mut doubts) = (if is_mute { inside.leads } else { vec![] }, vec![]);
        // In a rewritten function, calls that were paired may not correspond. An equal result says so.
        if !leads.is_empty()
            && !self.evidence.trees()[NEW].says_nothing(pair[NEW])
            && self.evidence.is_rewritten(pair)
        {
            (doubts, leads) = leads.into_iter().partition(|&lead| self.leads[lead].needs_effect);
        }
        Effect { leads, doubts, deviates: false }
    }

    fn add(&mut self, blames: Vec<Blame>, needs_effect: bool) -> usize {
        self.leads.push(Lead { needs_effect, ..Lead::new(blames, Reach::Masked) });
        self.leads.len() - 1
    }

    fn observe(&mut self, leads: &[usize]) {
        self.is_observable = true;
        leads.iter().for_each(|&lead| self.leads[lead].reach = Reach::Observable);
    }

    fn set_aside(&mut self, step: Aligned) {
        self.unpaired.iter_mut().zip(step).for_each(|(unpaired, id)| unpaired.extend(id));
    }

    /// Whether this call, or one below it, is of code that may differ between the versions.
    fn runs_changed_code(&self, id: CallId) -> bool {
        let (calls, identities) = (self.evidence.trees()[NEW], self.evidence.differ.identities);
        !identities.changed_dependencies.is_empty() || calls.runs_edited_code(id)
    }
}

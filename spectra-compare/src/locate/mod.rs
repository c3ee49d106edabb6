//! The states of a paired test go in. Its [`Deviation`]s come out, each with the candidates that
//! could explain it.
//!
//! `descent` is the core, which finds the paper's followers and containers in the aligned trees.
//! `rules` has all that goes beyond the paper. `spectra` is the paper's own comparison, for which
//! nothing is aligned.

mod border;
mod descent;
mod deviation;
mod focus;
mod rules;
mod spectra;
mod tally;
mod uncompared;

pub(crate) use border::observed;
pub(crate) use deviation::{Candidate, Deviation, Ends, Sign};
pub use deviation::{Kind, Reach};
pub use focus::Focus;
pub use rules::{Rule, Rules};
pub use spectra::Spectrum;

use crate::change::FunctionId;
use crate::side::NEW;
use crate::values::States;
use descent::Descent;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use uncompared::uncompared;
use value_spectra::internal::CallId;

/// How to search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Search {
    pub spectrum: Spectrum,
    pub rules: Rules,
    /// Keep a function's later deviations too, since a filter may cover only its first.
    pub keeps_repeats: bool,
}

pub(crate) struct Located<'t> {
    pub deviations: Vec<Deviation<'t>>,
    /// The spectra differ, even if no function can be named for that.
    pub spectra_differ: bool,
    pub focus: Option<Focus>,
    /// The changed functions with a call that could not be compared.
    pub uncompared: BTreeSet<FunctionId>,
    /// Something differs for which no deviation may be left, since a rule has set it aside.
    pub has_loose_end: bool,
    /// The first call of the new version to which the test gives other values.
    pub other_input: Option<CallId>,
}

pub(crate) fn locate<'t>(states: &States<'t>, ends: Ends, search: Search) -> Located<'t> {
    let (paired, rules) = (states.paired, search.rules);
    let mut descent = Descent::run(states, rules);
    let uncompared = uncompared(paired, &descent.unpaired[NEW], &descent.unjudged);
    rules::unpaired_calls(states, rules, &mut descent);
    let has_loose_end = descent.has_loose_end || !descent.deviations.is_empty();
    let Descent {
        mut deviations,
        mut reshaped,
        tallies,
        is_observable,
        unjudged,
        other_input,
        test_exit,
        ..
    } = descent;

    let mut spectra_differ = false;
    if search.spectrum == Spectrum::Tree {
        rules::race(states, rules, ends, &mut deviations);
        if ends.output_differs && !is_observable {
            rules::unrecorded_way(rules, ends, &reshaped, &mut deviations);
        }
        deviations.retain(|found| !found.is_tentative || found.reach == Reach::Observable);
    } else {
        let is_observable = ends.output_differs || is_observable;
        let reach = if is_observable { Reach::Observable } else { Reach::Masked };
        let candidates;
        (spectra_differ, candidates) = spectra::compare(states, search.spectrum);
        deviations = candidates.into_iter().map(|each| Deviation::new(each, reach)).collect();
        reshaped.clear();
    }
    let focus = match deviations.is_empty() && ends.output_differs {
        true => focus::on_test(paired),
        false => {
            deviations.iter().find_map(|found| focus::on(paired, found.candidates.last()?.frame))
        }
    };
    if deviations.is_empty() && search.spectrum == Spectrum::Tree {
        deviations.extend(rules::new_entry_point(states, rules, ends, test_exit));
    }
    if deviations.is_empty() {
        deviations.extend(rules::edited_frames(paired, rules, ends));
    }

    let is_edited = |candidate: &Candidate<'_>| {
        paired.owner(NEW, candidate.call).is_some_and(|id| {
            paired.code.is_edited(id) || paired.code.function(id).fingerprint == 0
        }) && !unjudged.contains(&candidate.call)
    };
    let structural = reshaped.into_iter().filter(is_edited);
    deviations.extend(structural.map(|each| Deviation::new(each, Reach::Structural)));

    let function = |candidate: &Candidate<'_>| paired.trees()[NEW].key(candidate.call).function;
    let (mut firsts, all) = (FxHashMap::default(), std::mem::take(&mut deviations));
    for found in all {
        let functions: Vec<_> = found.candidates.iter().map(function).collect();
        let first = *firsts.entry((functions, found.reach)).or_insert(deviations.len());
        match deviations.get_mut(first).filter(|_| !search.keeps_repeats) {
            Some(first) => first.repeats.extend(found.candidates.into_iter().next()),
            None => deviations.push(found),
        }
    }
    for candidate in deviations.iter_mut().flat_map(|found| &mut found.candidates) {
        candidate.seal(paired, tallies.behaviour(function(candidate)), ends);
        rules::new_function(paired, rules, candidate);
    }
    Located { deviations, spectra_differ, focus, uncompared, has_loose_end, other_input }
}

/// What the unit tests of this stage ask of a scene.
#[cfg(test)]
impl crate::testing::Scene {
    /// Each deviation, as its reach and its candidates.
    pub(crate) fn located(&self, search: Search) -> Vec<String> {
        let ends = Ends {
            outcome_differs: self.now_fails,
            output_differs: self.now_fails,
            ..Ends::default()
        };
        self.located_with(ends, search)
    }

    pub(crate) fn located_with(&self, ends: Ends, search: Search) -> Vec<String> {
        self.states(|states| {
            let name = |candidate: &Candidate<'_>| {
                let path = states.paired.path(NEW, candidate.call).unwrap();
                format!("{:?} {}", candidate.kind(), path.trim_start_matches("app::"))
            };
            let describe = |found: &Deviation<'_>| {
                let names: Vec<_> = found.candidates.iter().map(name).collect();
                format!("{:?} {}", found.reach, names.join(" or "))
            };
            locate(states, ends, search).deviations.iter().map(describe).collect()
        })
    }

    /// The deviations with every rule, and without `rule`.
    pub(crate) fn with_and_without(&self, rule: Rule) -> [Vec<String>; 2] {
        [Rules::default(), Rules::default().without(rule)]
            .map(|rules| self.located(Search { rules, ..Search::default() }))
    }
}

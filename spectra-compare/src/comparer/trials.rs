//! What the comparer says of an experiment. In each pair of cases, the second is the mixed version's.

use super::whole::{Comparer, ends};
use crate::experiment::{Standing, Symptom, Traced, is_cured, partner, trace};
use crate::explain::{Difference, TestComparison};
use crate::locate::{Reach, locate};
use crate::side::{BASE, NEW, Pair};
use crate::values::{Moment, States, first_printed_difference};
use std::collections::BTreeSet;
use value_spectra::internal::{Case, Malformed};

/// What the statements of one function did.
pub struct Trace {
    /// The lines that ran in the call that deviates, in order.
    pub ran: Vec<u32>,
    /// Those that ran in its other calls.
    pub elsewhere: BTreeSet<u32>,
    /// The first local that took another value than in the base, and its place in `ran`.
    pub local: Option<(usize, Difference)>,
}

impl Comparer<'_> {
    fn standing(&self, cases: [&Case; 2], states: &States<'_>) -> Standing {
        let test =
            TestComparison::of_outcomes(&self.functions, Some(cases[BASE]), Some(cases[NEW])).test;
        let outcome_differs = test.base != test.new;
        Standing {
            handed: Standing::first_handed(states, test.edited),
            printed: first_printed_difference(cases)
                .filter(|_| !outcome_differs && !test.edited)
                .map(|found| found.0),
            outputs: self.output_paths(cases),
            outcome_differs,
        }
    }

    #[cfg_attr(not(feature = "outputs"), expect(unused_variables))]
    fn output_paths(&self, cases: [&Case; 2]) -> BTreeSet<String> {
        #[cfg(feature = "outputs")]
        return crate::explain::Outputs::of_cases(cases, self.criteria)
            .differences
            .into_iter()
            .map(|each| each.path)
            .collect();
        #[cfg(not(feature = "outputs"))]
        BTreeSet::new()
    }

    /// The first thing that the test sees of a deviation, if it sees any.
    pub fn first_symptom(&self, cases: [&Case; 2]) -> Result<Option<Symptom>, Malformed> {
        self.with_states(cases, |states| self.standing(cases, states).symptom())
    }

    /// The first deviation of which `function` is a candidate, whether or not the test sees it.
    pub fn symptom_in(
        &self,
        cases: [&Case; 2],
        function: &str,
    ) -> Result<Option<Symptom>, Malformed> {
        self.with_states(cases, |states| {
            let frame = self.frame_of(cases, states, function)?;
            let is_shown = states.contrast(frame, Moment::Exit).changes.is_empty();
            let symptom = Symptom {
                call: Some(frame[BASE]),
                is_shown,
                standing: self.standing(cases, states),
            };
            (!is_cured(states, &symptom, &symptom.standing)).then_some(symptom)
        })
    }

    fn frame_of(&self, cases: [&Case; 2], states: &States<'_>, function: &str) -> Option<Pair> {
        let test =
            TestComparison::of_outcomes(&self.functions, Some(cases[BASE]), Some(cases[NEW])).test;
        let deviations = locate(states, ends(&test), self.search()).deviations;
        let mut candidates = deviations
            .iter()
            .filter(|found| found.reach > Reach::Structural)
            .flat_map(|found| &found.candidates);
        candidates
            .find(|candidate| states.paired.path(NEW, candidate.call).as_deref() == Some(function))
            .map(|candidate| candidate.frame)
    }

    /// Whether `symptom` is gone, and nothing has got worse.
    pub fn is_cured(&self, cases: [&Case; 2], symptom: &Symptom) -> Result<bool, Malformed> {
        self.with_states(cases, |states| is_cured(states, symptom, &self.standing(cases, states)))
    }

    /// What the statements of `function` did where it deviates; or else on the way to the first symptom.
    pub fn trace(&self, cases: [&Case; 2], function: &str) -> Result<Option<Trace>, Malformed> {
        self.with_states(cases, |states| {
            let around_symptom = || {
                let id = self.standing(cases, states).handed.unwrap_or(0);
                let is_recorded = !states.paired.trees()[BASE].ids().is_empty();
                Some([id, is_recorded.then(|| partner(states.paired.trees(), id))??])
            };
            let Traced { ran, elsewhere, local } = trace(
                states,
                function,
                self.frame_of(cases, states, function).or_else(around_symptom)?,
            );
            Some(Trace {
                ran,
                elsewhere,
                local: local.map(|(at, changes)| (at, Difference::all(&changes).remove(0))),
            })
        })
    }
}

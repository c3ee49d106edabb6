//! What the comparer says of an experiment. In each pair of cases, the second is the mixed version's.

use super::whole::Comparer;
use crate::experiment::{Divergence, Symptom, Traced, is_cured, partner, trace};
use crate::explain::{Difference, TestComparison};
use crate::locate::{Candidate, Deviation, Reach, observed};
use crate::side::{BASE, NEW};
use crate::values::{Moment, States, first_printed_difference};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Case, Function, Malformed, Outcome};

/// What the statements of one function did.
#[derive(Clone)]
pub struct Trace {
    /// The lines that ran in the call that deviates, in order.
    pub ran: Vec<u32>,
    /// How many of them ran before the wrong value showed.
    pub in_time: usize,
    /// Those that ran in its other calls.
    pub elsewhere: BTreeSet<u32>,
    /// The first local that took another value than in the base, and its place in `ran`.
    pub local: Option<(usize, Difference)>,
}

impl Comparer<'_> {
    fn divergence(&self, cases: [&Case; 2], states: &States<'_>) -> Divergence {
        let test =
            TestComparison::of_outcomes(&self.code, Some(cases[BASE]), Some(cases[NEW])).test;
        let outcome_differs = test.base != test.new;
        let mut divergence = Divergence {
            handed: Divergence::first_handed(states, test.edited),
            printed: first_printed_difference(cases)
                .filter(|_| !outcome_differs && !test.edited)
                .map(|found| found.0),
            outputs: self.output_paths(cases),
            outcome_differs,
            observed: BTreeSet::new(),
        };
        if divergence == Divergence::default() {
            let changes = observed(states, None).into_iter().flat_map(|each| each.changes);
            divergence.observed.extend(changes.map(|change| change.path));
        }
        divergence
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
        self.with_states(cases, |states| self.divergence(cases, states).symptom())
    }

    /// That the test ends or prints wrongly, apart from the values that it is handed, some of which
    /// may differ for a harmless reason. A test that fails on the base has no such symptom, since
    /// any broken variant fails too.
    pub fn symptom_of_ends(&self, cases: [&Case; 2]) -> Result<Option<Symptom>, Malformed> {
        let passes = cases[BASE].first().outcome == Outcome::Passed;
        self.with_states(cases, |states| {
            self.divergence(cases, states).symptom_of_ends().filter(|_| passes)
        })
    }

    /// The first deviation of which `function` is a candidate, whether or not the test sees it.
    pub fn symptom_in(
        &self,
        cases: [&Case; 2],
        function: &str,
    ) -> Result<Option<Symptom>, Malformed> {
        self.with_states(cases, |states| {
            let frame = candidate_in(states, &self.deviations(cases, states), function)?.frame;
            let is_shown = states.contrast(frame, Moment::Exit).changes.is_empty();
            let symptom = Symptom {
                call: Some(frame[BASE]),
                is_shown,
                is_of_ends: false,
                divergence: self.divergence(cases, states),
            };
            (!is_cured(states, &symptom, &symptom.divergence)).then_some(symptom)
        })
    }

    /// Whether `symptom` is gone, and nothing has got worse.
    pub fn is_cured(&self, cases: [&Case; 2], symptom: &Symptom) -> Result<bool, Malformed> {
        self.with_states(cases, |states| is_cured(states, symptom, &self.divergence(cases, states)))
    }

    /// The destructors that the base has run by the time of the first symptom, and that the new version
    /// never runs, as each version has them.
    pub fn lost_drops(&self, cases: [&Case; 2]) -> Result<Vec<[Option<&Function>; 2]>, Malformed> {
        let lost = self.with_states(cases, |states| {
            let ([base, new], divergence) = (states.paired.trees(), self.divergence(cases, states));
            let is_drop = |id| self.code.function(id).path.ends_with("Drop>::drop");
            // A test that fails sooner has less to drop. It gets as far as its first call that is missing.
            let mut made = BTreeMap::new();
            new.ids().for_each(|id| *made.entry(new.function(id)).or_insert(0) += 1);
            let mut of_test = base.ids().filter(|&id| {
                base.call(id).parent.is_some_and(|parent| base.is_test(parent))
                    && !base.function(id).is_some_and(is_drop)
            });
            let missing = of_test.find(|&id| {
                let left = made.entry(base.function(id)).or_insert(0);
                *left -= 1;
                *left < 0
            });
            let end = divergence.handed.map(|id| base.call(id).end).or(missing);
            let before = base.ids().take_while(|&id| end.is_none_or(|end| id < end));
            let mut lost = BTreeSet::from_iter(
                before.filter(|&id| !base.is_test(id)).filter_map(|id| base.function(id)),
            );
            new.ids()
                .filter_map(|id| new.function(id))
                .for_each(|function| _ = lost.remove(&function));
            lost.retain(|&id| is_drop(id));
            lost
        })?;
        Ok(lost.into_iter().map(|id| self.code.versions(id)).collect())
    }

    /// What the statements of each function did where it deviates; or else on the way to the first symptom.
    pub fn traces(
        &self,
        cases: [&Case; 2],
        functions: &[String],
    ) -> Result<Vec<Option<Trace>>, Malformed> {
        self.with_states(cases, |states| {
            let (trees, deviations) = (states.paired.trees(), self.deviations(cases, states));
            let first = self.divergence(cases, states).handed.unwrap_or(0);
            let is_recorded = !trees[BASE].ids().is_empty();
            let around_symptom =
                is_recorded.then(|| partner(trees, first)).flatten().map(|other| [first, other]);
            let of = |function: &String| {
                let own = candidate_in(states, &deviations, function);
                let frame = own.map(|own| own.frame).or(around_symptom)?;
                let Traced { ran, in_time, elsewhere, local } =
                    trace(states, function, frame, own.and_then(Candidate::too_late));
                let local = local.map(|(at, changes)| (at, Difference::all(&changes).remove(0)));
                Some(Trace { ran, in_time, elsewhere, local })
            };
            functions.iter().map(of).collect()
        })
    }
}

impl Trace {
    /// Whether the deviating call ran this line, and no other did.
    pub fn is_alone(&self, line: u32) -> bool {
        !self.elsewhere.contains(&line) && self.ran.contains(&line)
    }

    /// The places in `ran` at which the deviating call turns into lines that no other call ran.
    pub fn turns(&self) -> impl Iterator<Item = usize> {
        let is_alone =
            |at: usize| !self.elsewhere.is_empty() && !self.elsewhere.contains(&self.ran[at]);
        (1..self.ran.len()).filter(move |&at| is_alone(at) && !is_alone(at - 1))
    }
}

/// The first candidate in `function`.
fn candidate_in<'d, 't>(
    states: &States<'_>,
    deviations: &'d [Deviation<'t>],
    function: &str,
) -> Option<&'d Candidate<'t>> {
    let found = deviations.iter().filter(|found| found.reach > Reach::Structural);
    let mut candidates = found.flat_map(|found| &found.candidates);
    candidates
        .find(|candidate| states.paired.path(NEW, candidate.call).as_deref() == Some(function))
}

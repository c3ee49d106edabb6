//! The first thing that a test sees of a deviation. An experiment succeeds where that is gone, and
//! nothing has got worse: one that fails in a third way proves nothing.

use crate::pairing::{Calls, aligned};
use crate::side::{BASE, NEW, Pair};
use crate::values::{Moment, States};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use value_spectra::internal::CallId;

/// Where a run first parts from the base version's, by each thing that a test can see.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Divergence {
    /// The first call of the base in which test code is handed another value.
    pub handed: Option<CallId>,
    /// The index of the first line that is printed differently.
    pub printed: Option<usize>,
    /// The paths that differ in a program's outputs.
    pub outputs: BTreeSet<String>,
    pub outcome_differs: bool,
    /// Where nothing else differs, the expressions of test code that do.
    pub observed: BTreeSet<String>,
}

/// What an experiment is to remove.
#[derive(Clone, Debug)]
pub struct Symptom {
    /// A call of the base that deviates. Without one, only the test's ends differ.
    pub(crate) call: Option<CallId>,
    /// Only a type's own formatting shows how.
    pub(crate) is_shown: bool,
    /// It is gone once the test ends and prints as on the base, whatever values it is handed.
    pub is_of_ends: bool,
    pub(crate) divergence: Divergence,
}

impl Symptom {
    /// Whether the test sees it.
    pub fn is_seen(&self) -> bool {
        self.call == self.divergence.handed && self.divergence != Divergence::default()
    }

    /// Whether the test first sees both in the same place.
    pub fn is_like(&self, other: &Symptom) -> bool {
        self.divergence == other.divergence
    }

    /// Whether the test ends or prints wrongly, and does so in the same place as with `other`.
    pub fn has_ends_of(&self, other: &Symptom) -> bool {
        let [own, others] = [self, other].map(|each| each.divergence.ends());
        own == others && own != Divergence::default()
    }
}

/// Callees end before their callers.
fn ending(calls: &Calls, id: CallId) -> (CallId, Reverse<CallId>) {
    (calls.call(id).end, Reverse(id))
}

impl Divergence {
    /// Finds [`Self::handed`]. An edited test may rightly pass other arguments.
    pub fn first_handed(states: &States<'_>, is_edited: bool) -> Option<CallId> {
        let trees = states.paired.trees();
        let tests = Vec::from_iter(trees[BASE].ids().filter(|&id| trees[BASE].is_test(id)));
        let holds_test = |id: CallId| {
            tests
                .get(tests.partition_point(|&test| test < id))
                .is_some_and(|&test| trees[BASE].encloses(id, test))
        };
        let (mut pending, mut found) = (vec![None], Vec::new());
        while let Some(parents) = pending.pop() {
            let in_test = parents.is_none_or(|pair: Pair| trees[BASE].is_test(pair[BASE]));
            for pair in aligned(trees, parents, true)
                .into_iter()
                .filter_map(|[base, new]| Some([base?, new?]))
            {
                if trees[BASE].call(pair[BASE]).hash == trees[NEW].call(pair[NEW]).hash {
                    continue;
                }
                pending.extend(holds_test(pair[BASE]).then_some(Some(pair)));
                let differs = |moment| states.differ_in_public(pair, moment);
                let is_handed = match (in_test, trees[BASE].is_test(pair[BASE])) {
                    (true, false) if differs(Moment::Entry) => !is_edited,
                    (true, false) => differs(Moment::Exit),
                    (false, true) => differs(Moment::Entry),
                    _ => false,
                };
                if is_handed {
                    found.push(pair[BASE]);
                    break;
                }
            }
        }
        found.into_iter().min_by_key(|&id| ending(trees[BASE], id))
    }

    fn ends(&self) -> Divergence {
        Divergence { handed: None, observed: BTreeSet::new(), ..self.clone() }
    }

    /// That the test ends or prints wrongly, if it also is handed another value.
    pub fn symptom_of_ends(self) -> Option<Symptom> {
        let symptom = self.handed.and_then(|_| self.ends().symptom())?;
        Some(Symptom { is_of_ends: true, ..symptom })
    }

    /// Its first symptom, unless it has none.
    pub fn symptom(self) -> Option<Symptom> {
        (self != Divergence::default()).then_some(Symptom {
            call: self.handed,
            is_shown: false,
            is_of_ends: false,
            divergence: self,
        })
    }
}

/// The call that stands where the base has `id`; or else one with the same input.
pub(crate) fn partner(trees: [&Calls; 2], id: CallId) -> Option<CallId> {
    let way =
        Vec::from_iter(trees[BASE].callers(id).filter(|&caller| trees[BASE].is_shared(caller)));
    let beside = |parents, own| {
        Some([
            own,
            aligned(trees, parents, true).into_iter().find(|step| step[BASE] == Some(own))?[NEW]?,
        ])
    };
    let in_place = way
        .into_iter()
        .rev()
        .chain([id])
        .try_fold(None, |parents, own| beside(parents, own).map(Some))
        .flatten();
    let alike = || trees[NEW].ids().find(|&other| trees[NEW].key(other) == trees[BASE].key(id));
    let in_place = in_place.map(|pair| pair[NEW]);
    in_place
        .filter(|&other| trees[NEW].key(other) == trees[BASE].key(id))
        .or_else(|| in_place.filter(|_| trees[BASE].call(id).entry.is_partial))
        .or_else(alike)
        .or(in_place)
}

/// Whether `symptom` is gone from the run whose states these are, and which stands as `now`.
pub(crate) fn is_cured(states: &States<'_>, symptom: &Symptom, now: &Divergence) -> bool {
    if symptom.is_of_ends {
        return now.ends() == Divergence::default();
    }
    let (trees, before) = (states.paired.trees(), &symptom.divergence);
    let [was, is] =
        [before, now].map(|divergence| divergence.handed.map(|id| ending(trees[BASE], id)));
    let [printed, prints] =
        [before, now].map(|divergence| divergence.printed.unwrap_or(usize::MAX));
    // A test that failed did not get to its ends, so any may differ now.
    let ends_no_worse = before.outcome_differs
        || (!now.outcome_differs && prints >= printed && now.outputs.is_subset(&before.outputs));
    let is_no_worse = match (was, is) {
        (Some(was), Some(is)) => is > was || (is == was && ends_no_worse),
        (None, Some(_)) => false,
        (_, None) => ends_no_worse,
    };
    // Another edit may have changed private fields, to no effect.
    let contrast =
        if symptom.call == before.handed { States::public_contrast } else { States::contrast };
    let agrees = |pair| {
        let exit = contrast(states, pair, Moment::Exit);
        contrast(states, pair, Moment::Entry).changes.is_empty()
            && exit.changes.is_empty()
            && (exit.shown.is_empty() || !symptom.is_shown)
    };
    is_no_worse
        && match symptom.call {
            Some(id) => partner(trees, id).is_some_and(|other| agrees([id, other])),
            None if before.outcome_differs => !now.outcome_differs,
            None if !before.observed.is_empty() => {
                now.observed.is_subset(&before.observed) && now.observed != before.observed
            }
            None => prints > printed || now.outputs.len() < before.outputs.len(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Scene, call};

    /// Whether a run with these results has lost the first symptom of one with `[1, 9, 9]`.
    fn cures(results: &[u32]) -> bool {
        let calls = |results: &[u32]| {
            Vec::from_iter(
                (0u32..).zip(results).map(|(n, &result)| call("f").with("n", n).gives(result)),
            )
        };
        let divergence = |states: &States<'_>| Divergence {
            handed: Divergence::first_handed(states, false),
            ..Divergence::default()
        };
        let symptom = Scene::new(calls(&[1, 2, 3]), calls(&[1, 9, 9]))
            .states(|states| divergence(states).symptom().unwrap());
        Scene::new(calls(&[1, 2, 3]), calls(results))
            .states(|states| is_cured(states, &symptom, &divergence(states)))
    }

    #[test]
    fn a_symptom_is_cured_where_it_is_gone_and_none_comes_earlier() {
        assert!(cures(&[1, 2, 3]) && cures(&[1, 2, 9]));
        assert!(!cures(&[1, 9, 3]) && !cures(&[1, 8, 3]) && !cures(&[7, 2, 3]) && !cures(&[1]));
    }
}

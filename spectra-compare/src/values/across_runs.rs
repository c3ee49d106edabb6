//! Whether a part of a value that varies between runs has changed even so. A call may have hundreds of such
//! parts, so each pair of its runs is only compared once.

use super::change::Change;
use super::lean::{Lean, lean};
use crate::pairing::{Calls, Paired, Twin};
use crate::side::{BASE, NEW, Pair, Side};
use crate::thresholds::STEADY_RUNS;
use std::cell::{Cell, OnceCell};
use value_spectra::internal::CallId;

/// What differs between two runs of a call, unless one of them lacks the call.
type Found<'t> = Option<Vec<Change<'t>>>;

/// Finds what differs between two calls at the moment that is compared.
pub(super) type Compare<'s, 't> = &'s dyn Fn([&'t Calls; 2], Pair) -> Vec<Change<'t>>;

/// One moment of one call, in all runs of both versions.
pub(super) struct AcrossRuns<'s, 't> {
    paired: &'t Paired<'t>,
    pair: Pair,
    compare: Compare<'s, 't>,
    /// Between the base's first run and each further run of either version.
    from_base: [OnceCell<Vec<Found<'t>>>; 2],
    /// Between a version's first run and each further one, with whether that had the same seed.
    within: [OnceCell<Vec<(bool, Found<'t>)>>; 2],
    /// Between the versions, under each other seed.
    by_seed: OnceCell<Vec<Vec<Change<'t>>>>,
}

fn at_path<'c, 't>(changes: &'c [Change<'t>], path: &str) -> Option<&'c Change<'t>> {
    changes.iter().find(|change| change.overlaps(path))
}

impl<'s, 't> AcrossRuns<'s, 't> {
    pub fn new(paired: &'t Paired<'t>, pair: Pair, compare: Compare<'s, 't>) -> Self {
        let (from_base, within, by_seed) = Default::default();
        AcrossRuns { paired, pair, compare, from_base, within, by_seed }
    }

    fn between(&self, [(base, before), (new, now)]: [(&'t Calls, CallId); 2]) -> Vec<Change<'t>> {
        (self.compare)([base, new], [before, now])
    }

    /// From the first run of a `side` to this `twin`.
    fn since_first(&self, side: Side, (rerun, twin): (&'t Calls, Twin)) -> Found<'t> {
        let Twin::Found { id, .. } = twin else { return None };
        Some(self.between([(&self.paired.versions[side].calls, self.pair[side]), (rerun, id)]))
    }

    /// Whether changed code has made a steady value vary, and no run gives what the base does.
    pub fn has_left_for_good(&self, path: &str) -> bool {
        let versions = &self.paired.versions;
        let all_differ = |side: Side, differs: bool| {
            let answers = versions[side].answers(self.pair[side]);
            let all = self.from_base[side]
                .get_or_init(|| answers.map(|twin| self.since_first(BASE, twin)).collect());
            all.iter().all(|found| {
                found.as_ref().is_some_and(|found| at_path(found, path).is_some() == differs)
            })
        };
        versions[BASE].runs >= STEADY_RUNS
            && versions[NEW].calls.runs_edited_code(self.pair[NEW])
            && all_differ(BASE, false)
            && all_differ(NEW, true)
    }

    /// Whether a value that varies only with the seed, and on both versions, lies one way under each. It
    /// sets `needs_more` if further seeds could tell.
    pub fn leans_one_way(&self, first: &Change<'t>, needs_more: &Cell<bool>) -> bool {
        // A clock lies one way too, since the base runs first.
        if ![BASE, NEW].into_iter().all(|side| self.follows_seed(side, &first.path)) {
            return false;
        }
        let by_seed = self.by_seed.get_or_init(|| {
            let versions = &self.paired.versions;
            let [base, new] = [BASE, NEW].map(|side| versions[side].by_seed(self.pair[side]));
            base.iter()
                .filter_map(|(seed, &base)| Some(self.between([base, *new.get(seed)?])))
                .collect()
        });
        let others = by_seed.iter().filter_map(|found| at_path(found, &first.path));
        let found = lean(&Vec::from_iter(others.chain([first]).map(|change| change.sides.clone())));
        needs_more.set(needs_more.get() || found == Lean::Perhaps);
        found == Lean::OneWay
    }

    fn follows_seed(&self, side: Side, path: &str) -> bool {
        let version = &self.paired.versions[side];
        if version.reruns.iter().all(|rerun| rerun.has_same_seed) {
            return false;
        }
        let all = self.within[side].get_or_init(|| {
            let reruns = version.reruns.iter().zip(version.twins(self.pair[side]));
            reruns
                .map(|(rerun, twin)| (rerun.has_same_seed, self.since_first(side, twin)))
                .collect()
        });
        let mut varying = all
            .iter()
            .filter(|(has_same_seed, found)| {
                found.as_ref().map_or(*has_same_seed, |found| at_path(found, path).is_some())
            })
            .peekable();
        varying.peek().is_some() && varying.all(|each| !each.0)
    }
}

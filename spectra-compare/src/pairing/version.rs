//! One test on one version: its call tree, and what its other runs show to be noise.

use super::calls::Calls;
use super::key::Key;
use super::steps::aligned;
use crate::change::{CodeChange, FunctionId};
use crate::side::Side;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use value_spectra::internal::{CallId, Case, Malformed};

pub(crate) struct Version {
    pub calls: Calls,
    pub reruns: Vec<Rerun>,
    /// How often it ran, with or without a difference.
    pub runs: usize,
    /// For each seed but the first run's, the rerun that has its calls. With none, the first run has.
    other_seeds: BTreeMap<Option<u64>, Option<usize>>,
}

/// Another run of the same version, which differs from the first.
pub(crate) struct Rerun {
    pub calls: Calls,
    pub has_same_seed: bool,
    /// For each call of the first run.
    twins: Vec<Twin>,
    /// For each function and entry state, its first call, and the first with another exit.
    by_entry: OnceLock<FxHashMap<Key, [CallId; 2]>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Twin {
    /// The same call, in the other run.
    Found { id: CallId, calls_vary: bool },
    /// The other run did not make this call.
    Missing,
    /// The other run, with another seed, gave the product other input here. It says nothing.
    Unrelated,
}

impl Version {
    pub fn new(case: &Case, side: Side, code: &CodeChange<'_>) -> Result<Version, Malformed> {
        let first = case.first();
        let calls = Calls::new(first, side, code)?;
        let mut seen = vec![first.digest];
        let (mut reruns, mut other_seeds) = (Vec::new(), BTreeMap::new());
        for run in case.runs.iter().filter(|run| run.outcome == first.outcome) {
            if !seen.contains(&run.digest) {
                seen.push(run.digest);
                reruns.push(Rerun::new(
                    &calls,
                    Calls::new(run, side, code)?,
                    run.seed == first.seed,
                ));
            }
            if run.seed != first.seed {
                let place = seen.iter().position(|&digest| digest == run.digest);
                other_seeds.insert(run.seed, place.and_then(|place| place.checked_sub(1)));
            }
        }
        Ok(Version { calls, reruns, runs: case.runs.len(), other_seeds })
    }

    pub fn twins(&self, id: CallId) -> impl Iterator<Item = (&Calls, Twin)> {
        self.reruns.iter().map(move |rerun| (&rerun.calls, rerun.twins[id as usize]))
    }

    /// As [`Self::twins`], for what a call gives. Where the call in its place had other input, as
    /// when threads share work, those that had its input stand in.
    pub fn answers(&self, id: CallId) -> impl Iterator<Item = (&Calls, Twin)> {
        self.answers_among(id, |_| true)
    }

    fn answers_among(
        &self,
        id: CallId,
        counts: fn(&&Rerun) -> bool,
    ) -> impl Iterator<Item = (&Calls, Twin)> {
        let key = self.calls.key(id);
        self.reruns.iter().filter(counts).flat_map(move |rerun| {
            let twins = match rerun.twins[id as usize] {
                twin @ Twin::Found { id, .. } if rerun.calls.key(id) == key => [Some(twin), None],
                twin @ Twin::Unrelated => [Some(twin), None],
                twin => match rerun.by_entry().get(&key) {
                    Some(ids) => ids.map(|id| Some(Twin::Found { id, calls_vary: false })),
                    None => [Some(twin), None],
                },
            };
            twins.into_iter().flatten().map(move |twin| (&rerun.calls, twin))
        })
    }

    /// Whether `function` mostly gives in other runs what it gave for the same input, and sometimes does
    /// not. That is how a race looks. A time or a port differs in every run.
    pub fn sometimes_varies(&self, function: Option<FunctionId>) -> bool {
        let (mut has_agreed, mut has_differed) = (false, false);
        self.calls.ids().filter(|&id| self.calls.function(id) == function).any(|id| {
            for (rerun, twin) in self.answers_among(id, |rerun| rerun.has_same_seed) {
                if let Twin::Found { id: twin, .. } = twin
                    && rerun.key(twin) == self.calls.key(id)
                {
                    let agrees = rerun.call(twin).exit.hash == self.calls.call(id).exit.hash;
                    (has_agreed, has_differed) = (has_agreed || agrees, has_differed || !agrees);
                }
            }
            has_agreed && has_differed
        })
    }

    /// A call of the first run, as each run with another seed made it.
    pub fn by_seed(&self, id: CallId) -> BTreeMap<Option<u64>, (&Calls, CallId)> {
        let own = |rerun: Option<usize>| match rerun.map(|rerun| &self.reruns[rerun]) {
            None => Some((&self.calls, id)),
            Some(Rerun { calls, twins, .. }) => match twins[id as usize] {
                Twin::Found { id, .. } => Some((calls, id)),
                Twin::Missing | Twin::Unrelated => None,
            },
        };
        self.other_seeds.iter().filter_map(|(&seed, &rerun)| Some((seed, own(rerun)?))).collect()
    }

    /// Whether the calls that this call makes vary between runs.
    pub fn calls_vary(&self, id: CallId) -> bool {
        self.twins(id)
            .any(|twin| matches!(twin.1, Twin::Missing | Twin::Found { calls_vary: true, .. }))
    }
}

impl Rerun {
    fn by_entry(&self) -> &FxHashMap<Key, [CallId; 2]> {
        self.by_entry.get_or_init(|| {
            let (mut all, exit) = (FxHashMap::default(), |id| self.calls.call(id).exit.hash);
            for id in self.calls.ids() {
                let [first, other] = all.entry(self.calls.key(id)).or_insert([id; 2]);
                if first == other && exit(id) != exit(*first) {
                    *other = id;
                }
            }
            all
        })
    }

    fn new(first: &Calls, calls: Calls, has_same_seed: bool) -> Rerun {
        let mut twins = vec![Twin::Missing; first.tree.calls.len()];
        let mut pending = vec![None];
        while let Some(parents) = pending.pop() {
            let steps = aligned([first, &calls], parents, false);
            let is_given_input = !has_same_seed
                && parents.is_none_or(|[parent, _]: [CallId; 2]| first.is_test(parent));
            if let Some([parent, id]) = parents {
                twins[parent as usize] = Twin::Found {
                    id,
                    calls_vary: !is_given_input && steps.iter().any(|step| step.contains(&None)),
                };
            }
            for step in steps {
                let [Some(own), twin] = step else { continue };
                let subtree = &mut twins[own as usize..first.call(own).end as usize];
                match twin {
                    Some(twin)
                        if first.call(own).hash == calls.call(twin).hash
                            && calls.call(twin).end - twin == subtree.len() as CallId =>
                    {
                        subtree
                            .iter_mut()
                            .zip(twin..)
                            .for_each(|(slot, id)| *slot = Twin::Found { id, calls_vary: false });
                    }
                    Some(twin) if !is_given_input || first.key(own) == calls.key(twin) => {
                        pending.push(Some([own, twin]))
                    }
                    _ if is_given_input => subtree.fill(Twin::Unrelated),
                    _ => {}
                }
            }
        }
        Rerun { calls, has_same_seed, twins, by_entry: OnceLock::new() }
    }
}

//! What one comparison leaves behind, for a search to go on from.

use crate::edits::{Part, Sources, innermost};
use crate::prove::Rivals;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{CaseId, Catalog};
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::{Build, Snapshot};

pub(crate) struct Pass {
    pub comparison: Comparison,
    /// As they were built.
    pub versions: [Snapshot; 2],
    pub base: Catalog,
    /// An experiment may have replaced its programs.
    pub new: Build,
    /// The keys of the functions that each test called on the new version.
    pub called: BTreeMap<CaseId, Vec<String>>,
    /// The repairs that work for each of its gravest roots that is only suspected.
    pub rivals: Vec<Rivals>,
}

impl Pass {
    /// What was edited.
    pub fn parts(&self, criteria: &Criteria) -> Vec<Part> {
        let [mut base, mut new] = [
            Sources::unbuilt(&self.versions[0], &self.base, &self.new),
            Sources::new(&self.versions[1], &self.new),
        ];
        Part::edited(
            &Comparer::new(&self.base, &self.new.catalog, criteria),
            [&mut base, &mut new],
            &BTreeSet::new(),
        )
    }

    /// See [`Comparer::tidy_roots`].
    pub fn tidy_roots(&mut self, criteria: &Criteria) {
        Comparer::new(&self.base, &self.new.catalog, criteria).tidy_roots(&mut self.comparison);
    }

    /// Says whether the tests ran the code at an offset of a part, where that is known.
    pub fn runs(&self) -> impl Fn(&Part, usize) -> Option<u64> + use<> {
        let (reached, sources, not_run) =
            (self.new.reached(), self.new.sources.clone(), self.comparison.not_run.clone());
        move |part, offset| match innermost(&sources.get(&part.source.name)?.probes, offset) {
            Some(probe) => Some(reached.contains(&probe).into()),
            None => not_run.iter().any(|place| part.holds(&place.file, place.line)).then_some(0),
        }
    }

    /// Takes over the functions that only a later comparison built, since its calls are kept too.
    pub fn learn_functions_of(&mut self, later: &mut Pass) {
        for (own, other) in
            [(&mut self.base, &mut later.base), (&mut self.new.catalog, &mut later.new.catalog)]
        {
            let known =
                BTreeSet::from_iter(own.functions.iter().map(|function| function.key.clone()));
            own.functions.extend(
                other.functions.drain(..).filter(|function| !known.contains(&function.key)),
            );
            own.included.append(&mut other.included);
        }
    }
}

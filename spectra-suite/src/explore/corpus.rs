//! What the search knows of one seed: the inputs that did something new, and what to overlook.

use super::seeds::Hole;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use value_spectra::internal::batch::{Ending, Report, Varied};

/// A run may pass so many probes, and so many times as many as the seed's own input does.
const LEAST_STEPS: u64 = 200_000;
const SLOWDOWN: u64 = 20;
/// An input that did something new.
pub(super) struct Entry {
    pub input: Varied,
    pub read: Vec<u32>,
    /// The probes at edits that it passed.
    pub targets: BTreeSet<u32>,
    /// A local of an edited function took another value than on the base.
    pub is_infected: bool,
    pub steps: u64,
}

pub(super) struct Corpus {
    pub holes: BTreeMap<u32, Hole>,
    pub entries: Vec<Entry>,
    /// The observations that are noise, or that already differ on the seed's own input.
    pub masked: BTreeSet<u32>,
    pub step_limit: u64,
    /// How many inputs have run, and how many probes they passed.
    pub cost: (u64, u64),

    features: HashSet<(u32, bool)>,
}

impl Corpus {
    /// `own` is the base's report on the seed's own input.
    pub fn new(holes: BTreeMap<u32, Hole>, own: &Report) -> Corpus {
        let step_limit = LEAST_STEPS + SLOWDOWN * own.steps;
        Corpus {
            holes,
            entries: vec![],
            masked: BTreeSet::new(),
            step_limit,
            cost: (0, 0),

            features: HashSet::new(),
        }
    }

    /// Keeps `input` if it did something new with this seed.
    pub fn add(&mut self, input: &Varied, [base, new]: &[Report; 2], targets: &BTreeSet<u32>) {
        let has_died = new.ending >= Ending::Unfinished && new.steps == 0;
        self.cost =
            (self.cost.0 + 1, self.cost.1 + if has_died { LEAST_STEPS * 5 } else { new.steps });
        if new.ending >= Ending::Unfinished {
            return;
        }
        let (is_infected, known) = (base.locals != new.locals, self.features.len());
        self.features.extend(new.features.iter().map(|&feature| (feature, is_infected)));
        if self.features.len() > known || self.entries.is_empty() {
            // What was not read is no part of it.
            let input = input
                .iter()
                .filter(|each| new.read.contains(each.0))
                .map(|(number, value)| (*number, value.clone()))
                .collect();
            self.entries.push(Entry {
                input,
                read: new.read.clone(),
                targets: targets.clone(),
                is_infected,
                steps: new.steps,
            });
        }
    }
}

//! What the search knows of one seed: the inputs that did something new, and what to overlook.

use super::seeds::Hole;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use value_spectra::internal::batch::{Ending, Report, Varied};

/// A run may pass so many probes, and so many times as many as the seed's own input does.
const LEAST_STEPS: u64 = 200_000;
const SLOWDOWN: u64 = 20;
/// A run costs about so many steps besides its own.
const STEPS_OF_A_RUN: u64 = 3000;
/// A batch costs about so many steps. A seed's first batches have fewer inputs, since its cost is not yet known.
const BATCH_STEPS: u64 = 1_500_000;
const FIRST_BATCH: u64 = 48;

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
    /// How many inputs have run, and what they cost, in steps.
    runs: u64,
    cost: u64,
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
            runs: 0,
            cost: 0,
            features: HashSet::new(),
        }
    }

    /// What each new thing has cost. A seed earns its time by those.
    pub fn burden(&self) -> u64 {
        self.cost / (self.entries.len() as u64 + 4)
    }

    pub fn batch_size(&self) -> u64 {
        let affordable = BATCH_STEPS * self.runs / self.cost.max(1);
        if self.holes.is_empty() { 1 } else { affordable.clamp(1, FIRST_BATCH + self.runs) }
    }

    /// Keeps `input` if it did something new with this seed.
    pub fn add(&mut self, input: &Varied, [base, new]: &[Report; 2], targets: &BTreeSet<u32>) {
        let has_died = new.ending >= Ending::Unfinished && new.steps == 0;
        self.runs += 1;
        self.cost += STEPS_OF_A_RUN + if has_died { LEAST_STEPS * 5 } else { new.steps };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_seed_gets_fewer_turns_and_smaller_batches() {
        let after = |runs: usize, steps| {
            let hole = Hole::Choice { ways: vec![1, 2], usual: 1, is_statement: false };
            let report = Report { steps, ..Report::default() };
            let mut corpus = Corpus::new([(0, hole)].into(), &report);
            let reports = [report.clone(), report];
            (0..runs).for_each(|_| corpus.add(&Varied::new(), &reports, &BTreeSet::new()));
            corpus
        };
        let (quick, slow) = (after(500, 0), after(2, 2_000_000));
        assert!(quick.burden() < slow.burden());
        assert_eq!([quick.batch_size(), slow.batch_size()], [500, 1]);
    }
}

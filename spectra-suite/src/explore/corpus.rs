//! What the search knows of one seed: the inputs that did something new, and what to overlook.

use super::seed::Hole;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use value_spectra::internal::batch::{Batch, Ending, Report, Varied};

/// What one run may take, in milliseconds; and so many times more for each that the seed's own input takes.
const RUN_TIME: u64 = 120;
const SLOW_RUN: u64 = 24;
pub(super) const PATIENT_TIME: u64 = 3000;
/// A run may pass so many probes, and so many times as many as the seed's own input does.
const LEAST_STEPS: u64 = 200_000;
const SLOWDOWN: u64 = 20;
/// A run costs about so many steps besides its own.
const STEPS_OF_A_RUN: u64 = 3000;
/// A millisecond without probes, as in starting a program or a server, counts as so many.
const STEPS_OF_A_MILLISECOND: u64 = 10_000;
/// A batch costs about so many steps. A seed's first batches have fewer inputs, since its cost is not yet known.
const BATCH_STEPS: u64 = 1_500_000;
const FIRST_BATCH: u64 = 48;

/// An input that did something new.
#[derive(Default)]
pub(super) struct Entry {
    pub input: Varied,
    pub read: Vec<u32>,
    /// The probes at edits that it passed.
    pub targets: BTreeSet<u32>,
    /// Those on the way to an edit.
    pub approach: BTreeSet<u32>,
    /// See [`Report::texts_at_edits`].
    pub texts: Vec<String>,
    /// A local of an edited function took another value than on the base.
    pub is_infected: bool,
    pub steps: u64,
}

pub(super) struct Corpus {
    pub holes: BTreeMap<u32, Hole>,
    pub entries: Vec<Entry>,
    /// The observations that are noise, or that already differ on the seed's own input.
    pub masked: BTreeSet<u32>,
    /// See [`Batch::limits`].
    pub limits: [u64; 2],
    /// What any run of it costs, in steps.
    least_cost: u64,
    /// For each choice, how many runs have varied it, and how many of those the base waited in for ever.
    waits: BTreeMap<u32, [u32; 2]>,
    /// How many inputs have run, and what they cost, in steps.
    runs: u64,
    cost: u64,
    features: HashSet<(u32, bool)>,
}

impl Corpus {
    /// `own` is the base's report on the seed's own input.
    pub fn new(holes: BTreeMap<u32, Hole>, own: &Report) -> Corpus {
        // It is rounded coarsely, so that it is mostly the same from one search to the next.
        let millis = (own.micros / 1000).checked_ilog2().map_or(0, |bits| 1 << bits);
        let time = PATIENT_TIME.min(RUN_TIME + SLOW_RUN * millis);
        Corpus {
            holes,
            entries: vec![],
            masked: BTreeSet::new(),
            limits: [LEAST_STEPS + SLOWDOWN * own.steps, time],
            least_cost: STEPS_OF_A_RUN + STEPS_OF_A_MILLISECOND * millis,
            waits: BTreeMap::new(),
            runs: 0,
            cost: 0,
            features: HashSet::new(),
        }
    }

    pub fn batch(&self, inputs: Vec<Varied>) -> Batch {
        Batch { limits: self.limits, is_verbose: false, inputs }
    }

    /// How many of its runs cost so many steps.
    pub fn runs_for(&self, steps: u64) -> u64 {
        steps / (self.cost / self.runs.max(1)).max(self.least_cost)
    }

    /// Whether varying a choice mostly leaves the test waiting, as leaving out a `send` does.
    pub fn leads_to_waiting(&self, choice: u32) -> bool {
        self.waits.get(&choice).is_some_and(|[runs, waits]| waits * 2 > *runs)
    }

    /// What each new thing has cost. A seed earns its time by those.
    pub fn burden(&self) -> u64 {
        self.cost / (self.entries.len() as u64 + 4)
    }

    pub fn batch_size(&self) -> u64 {
        let affordable = self.runs_for(BATCH_STEPS);
        if self.holes.is_empty() { 1 } else { affordable.clamp(1, FIRST_BATCH + self.runs) }
    }

    /// Keeps `input` if it did something new with this seed, and returns its entry then.
    pub fn add(&mut self, input: &Varied, [base, new]: &[Report; 2]) -> Option<&mut Entry> {
        let has_died = new.ending >= Ending::Unfinished && new.steps == 0;
        self.runs += 1;
        self.cost += self.least_cost + if has_died { LEAST_STEPS * 5 } else { new.steps };
        for choice in
            input.keys().filter(|hole| matches!(self.holes.get(hole), Some(Hole::Choice { .. })))
        {
            let [runs, waits] = self.waits.entry(*choice).or_default();
            *runs += 1;
            *waits += u32::from(has_died && base.ending == Ending::Unfinished);
        }
        if new.ending >= Ending::Unfinished {
            return None;
        }
        let (is_infected, known) = (base.locals != new.locals, self.features.len());
        self.features.extend(new.features.iter().map(|&feature| (feature, is_infected)));
        if self.features.len() == known && !self.entries.is_empty() {
            return None;
        }
        // What was not read is no part of it.
        let input = input.iter().filter(|each| new.read.contains(each.0));
        Some(self.entries.push_mut(Entry {
            input: input.map(|(number, value)| (*number, value.clone())).collect(),
            read: new.read.clone(),
            texts: new.texts_at_edits.clone(),
            is_infected,
            steps: new.steps,
            ..Entry::default()
        }))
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
            (0..runs).for_each(|_| _ = corpus.add(&Varied::new(), &reports));
            corpus
        };
        let (quick, slow) = (after(500, 0), after(2, 2_000_000));
        assert!(quick.burden() < slow.burden());
        assert_eq!([quick.batch_size(), slow.batch_size()], [500, 1]);
    }
}

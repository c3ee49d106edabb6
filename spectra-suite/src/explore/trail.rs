//! Where an input must pass to have run through a masked root, and how many have.

use super::rig::Rig;
use crate::diff::Pass;
use crate::edits::{Part, Sources};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use value_spectra::internal::batch::{Ending, Report, Varied};
use value_spectra::internal::{Function, digest};
use value_spectra_compare::internal::Edit;

/// With fewer inputs through a root, that none showed it says too little.
pub(super) const LEAST_INPUTS: u64 = 100;

/// The probes of one masked root.
#[derive(Default)]
pub(super) struct Trail {
    /// Those at its edits. An input that passes any of them may show it.
    pub probes: BTreeSet<u32>,
    /// Those at the edits that made it deviate. Many inputs must pass each.
    pub causes: BTreeSet<u32>,
}

impl Trail {
    /// Of a root in `function`, without whose `blamed` edits it is gone, where those are known.
    pub fn of(
        function: &Function,
        blamed: &[Edit],
        rig: &Rig,
        pass: &Pass,
        parts: &[Part],
    ) -> Trail {
        let (mut trail, runs) = (Trail::default(), pass.runs());
        for part in parts {
            let edits = Vec::from_iter(
                blamed
                    .iter()
                    .filter(|edit| edit.lines.iter().any(|&line| part.holds(&edit.file, line))),
            );
            if edits.is_empty() && !part.holds(&function.file, function.line) {
                continue;
            }
            for (line, offset) in part.edited_lines() {
                let Some(probe) = rig.probe_at(part, offset) else { continue };
                let is_blamed = blamed.is_empty()
                    || edits.iter().any(|edit| (edit.lines[0]..=edit.lines[1]).contains(&line));
                trail.probes.insert(probe);
                trail.causes.extend((is_blamed && runs(part, offset) != Some(0)).then_some(probe));
            }
        }
        // The cause is then a constant, a type or a dependency, which has no probe.
        if trail.causes.is_empty() {
            let own = Part::of(&mut Sources::new(&pass.versions[1], &pass.new), function);
            trail.causes.extend(own.and_then(|own| rig.first_probe(&own)));
            trail.probes.extend(&trail.causes);
        }
        trail
    }

    /// Whether an input that passed these probes ran through it.
    pub fn is_among(&self, passed: &BTreeSet<u32>) -> bool {
        !self.probes.is_disjoint(passed)
    }
}

/// The inputs that speak for an edit: they differ from each other, run to their end on both
/// versions, and give something to compare, which is equal.
#[derive(Default)]
pub(super) struct Agreement {
    inputs: HashSet<u64>,
    by_probe: BTreeMap<u32, u64>,
    /// The probes at code whose effects are not compared.
    effects: BTreeSet<u32>,
    /// The probes at edits that an input passed together with one of those.
    beside_effects: BTreeSet<u32>,
}

impl Agreement {
    pub fn new(effects: BTreeSet<u32>) -> Agreement {
        Agreement { effects, ..Agreement::default() }
    }

    /// Whether an input through `trail` had an effect, which may have differed.
    pub fn is_blind_to(&self, trail: &Trail) -> bool {
        trail.is_among(&self.beside_effects)
    }

    /// Takes in an input of `seed` on which the versions did not differ, but for what is `masked`.
    pub fn add(
        &mut self,
        (seed, input): (usize, &Varied),
        [base, new]: &[Report; 2],
        masked: &BTreeSet<u32>,
        passed: &BTreeSet<u32>,
    ) {
        if new.features.iter().any(|feature| self.effects.contains(&(feature >> 8))) {
            self.beside_effects.extend(passed);
        }
        let has_finished = [base, new].iter().all(|each| each.ending == Ending::Finished);
        if passed.is_empty()
            || !has_finished
            || new.seen.iter().all(|each| masked.contains(&each.0))
        {
            return;
        }
        let read = Vec::from_iter(input.iter().filter(|each| new.read.contains(each.0)));
        if self.inputs.insert(digest(format!("{seed} {read:?}").as_bytes())) {
            passed.iter().for_each(|probe| *self.by_probe.entry(*probe).or_default() += 1);
        }
    }

    /// How many passed the least visited cause of `trail`.
    pub fn through(&self, trail: &Trail) -> u64 {
        let count = |probe| self.by_probe.get(probe).copied().unwrap_or(0);
        trail.causes.iter().map(count).min().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::batch::Literal;

    #[test]
    fn only_new_inputs_that_finish_and_show_something_count_and_each_cause_needs_them() {
        let mut agreement = Agreement::default();
        let mut add = |hole: u32, number, seen: u32, ending, passed: &[u32]| {
            let report =
                Report { seen: vec![(seen, 0)], read: vec![1], ending, ..Report::default() };
            let input = Varied::from([(hole, Literal::Number(number))]);
            let passed = passed.iter().copied().collect();
            agreement.add((0, &input), &[report.clone(), report], &[9].into(), &passed);
        };
        add(1, 10, 5, Ending::Finished, &[7, 8]);
        add(1, 11, 5, Ending::Finished, &[7]);
        // A repeat, a panic, and one that shows only what is set aside.
        add(1, 11, 5, Ending::Finished, &[7]);
        add(1, 12, 5, Ending::Failed, &[7]);
        add(1, 13, 9, Ending::Finished, &[7]);
        // Two that differ only in a literal that is never read.
        add(2, 14, 5, Ending::Finished, &[7]);
        add(2, 15, 5, Ending::Finished, &[7]);
        let through = |causes: &[u32]| {
            agreement
                .through(&Trail { causes: causes.iter().copied().collect(), ..Trail::default() })
        };
        assert_eq!([through(&[7]), through(&[7, 8]), through(&[])], [3, 1, 0]);
    }
}

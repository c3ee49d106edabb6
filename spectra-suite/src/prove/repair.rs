//! Looks for a small change to the new code after which the test behaves as on the base.

use super::lab::Lab;
use super::narrow::{Narrowed, first_sign};
use super::overlay::Variant;
use super::witness::Witness;
use crate::edits::Part;
use std::collections::BTreeSet;
use std::ops::Range;
use value_spectra_compare::internal::{Clue, Comparer, Trace};
use value_spectra_compare::thresholds::NEAR_STEPS;
use value_spectra_instrument::experiment::{Literals, Repair, Way, repairs, spliced};
use value_spectra_runner::Result;

/// So many repairs of one function are tried on its most suspect lines, and so many on others.
const MAX_REPAIRS: usize = 200;
/// The same for all functions together.
const MAX_ANYWHERE: usize = 2000;
/// After a repair that works, so many more are tried in search of its rivals.
const PATIENCE: usize = 200;
/// So many repairs that work are kept.
const MAX_CURES: usize = 32;

/// A repair that works.
pub(super) struct Cure {
    pub at: Narrowed,
    pub variant: Variant,
    /// How many edited or new functions it keeps from running. It says nothing of a fault in those.
    pub avoided: usize,
}

struct Trial {
    part: usize,
    line: u32,
    repair: Repair,
}

pub(super) struct Repairing<'s, 'a> {
    pub lab: &'s mut Lab<'a>,
    pub comparer: &'s Comparer<'s>,
    pub witness: &'s Witness,
    /// The part of the root's own function.
    pub own: usize,
    /// By part.
    pub traces: &'s [(usize, Trace)],
    /// The parts that nothing points at.
    pub others: &'s [usize],
    pub may_blame: &'s dyn Fn(&Part, u32) -> bool,
}

/// A statement is traced on its first line, and may go on for some more.
fn has_run(ran: &BTreeSet<u32>, line: u32) -> bool {
    ran.range(line.saturating_sub(NEAR_STEPS - 1)..=line).next().is_some()
}

fn is_edited(part: &Part, bytes: &Range<usize>) -> bool {
    let overlaps = |other: &Range<usize>| other.start < bytes.end && bytes.start < other.end;
    part.is_new || part.edits.iter().any(|edit| overlaps(&edit.undo.bytes))
}

impl Trial {
    fn variant(&self, parts: &[Part]) -> Variant {
        let (Repair { splice, within, .. }, source) = (&self.repair, &parts[self.part].source);
        let text = spliced(&source.lexed.text, within.clone(), [splice]).into();
        Variant { part: self.part, bytes: [within.start, within.end], text, is_baked: false }
    }
}

impl Repairing<'_, '_> {
    /// The repairs that work, the likeliest first. It tries the lines that the traces point at. If it
    /// `is_thorough`, it then tries each edited line that ran.
    pub fn run(&mut self, is_thorough: bool) -> Result<Vec<Cure>> {
        let parts = self.lab.parts;
        let suspects = self.traces.iter().filter(|each| !self.others.contains(&each.0));
        let edits = suspects.flat_map(|each| &parts[each.0].edits);
        let originals = self.comparer.changed_functions().filter_map(|([before, _], _)| before);
        let literals = Literals::new(edits, originals.map(|function| &*function.source));
        let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
        for (index, trace) in self.traces {
            let [own, rest] = self.trials(*index, trace, &literals);
            likely.extend(own.into_iter().take(MAX_REPAIRS));
            unlikely.extend(rest.into_iter().take(if is_thorough { MAX_REPAIRS } else { 0 }));
        }
        let mut all =
            Vec::from_iter(likely.into_iter().take(MAX_ANYWHERE).map(|trial| (trial, false)));
        unlikely.sort_by_key(|trial| trial.repair.way);
        all.extend(unlikely.into_iter().take(MAX_ANYWHERE).map(|trial| (trial, true)));
        all.sort_by_key(|(trial, is_unlikely)| (trial.repair.way, *is_unlikely));
        if all.is_empty() {
            Ok(vec![])
        } else {
            let patience = if is_thorough { PATIENCE } else { 0 };
            self.cures(all.into_iter().map(|each| each.0).collect(), patience)
        }
    }

    /// The likely repairs of one part, and the others on edited lines that ran. Of each, those on the
    /// lines of the deviating call come first.
    fn trials(&self, index: usize, trace: &Trace, literals: &Literals) -> [Vec<Trial>; 2] {
        let part @ Part { source, bytes, edits, .. } = &self.lab.parts[index];
        let ran = BTreeSet::from_iter(trace.ran.iter().copied());
        let guards = BTreeSet::from_iter(trace.turns().map(|at| trace.ran[at - 1]));
        let is_likely = |&Trial { line, ref repair, .. }: &Trial| {
            let is_alone =
                trace.is_alone(line) && (!guards.is_empty() || trace.elsewhere.is_empty());
            has_run(&ran, line)
                // Outside the root's own function, a repair of old code only makes up for the fault.
                && (index == self.own || is_edited(part, &repair.splice.bytes))
                && match repair.way {
                    // Forcing a branch of another function may only keep the fault from being reached.
                    // That says much only where nothing but the deviating call takes the branch.
                    Way::Forced => index == self.own || guards.contains(&line),
                    _ => !self.others.contains(&index) || guards.contains(&line) || is_alone,
                }
        };
        let trial = |repair: Repair| {
            let line = source.lexed.lines(&repair.splice.bytes)[0];
            ((self.may_blame)(part, line)
                && (has_run(&ran, line) || has_run(&trace.elsewhere, line)))
            .then_some(Trial { part: index, line, repair })
        };
        let all = repairs(&source.lexed.text, source.edition, bytes, edits, literals);
        let mut all = Vec::from_iter(all.into_iter().filter_map(trial));
        all.sort_by_key(|Trial { line, repair, .. }| {
            (repair.way == Way::Operand, !ran.contains(line), trace.elsewhere.contains(line))
        });
        let (likely, mut rest): (Vec<_>, Vec<_>) = all.into_iter().partition(is_likely);
        rest.retain(|Trial { repair, .. }| {
            repair.way != Way::Forced && is_edited(part, &repair.splice.bytes)
        });
        [likely, rest]
    }

    /// Those of `trials` after which the test sees no deviation, or else the first after which it ends and
    /// prints as on the base. After one that works, the search ends once `patience` more have failed in a row.
    fn cures(&mut self, trials: Vec<Trial>, patience: usize) -> Result<Vec<Cure>> {
        let (parts, Witness { id, attempts, base, .. }) = (self.lab.parts, self.witness);
        self.lab.clear();
        self.lab.offer(trials.iter().map(|trial| trial.variant(parts)));
        let Some(control) = self.lab.run(id, &attempts[1], &[])? else { return Ok(vec![]) };
        let Some(symptom) = self.comparer.first_symptom([base, &control])? else {
            return Ok(vec![]);
        };
        let ends = self.comparer.symptom_of_ends([base, &control])?;
        let (mut cures, mut mends_ends, mut last) = (Vec::new(), None, trials.len());
        for (at, trial) in trials.iter().enumerate() {
            let is_forced = trial.repair.way == Way::Forced;
            // Forced branches are few, and come last.
            if at > last && !(is_forced && patience > 0) {
                continue;
            }
            let variant = trial.variant(parts);
            let Some(run) = self.lab.run(id, &attempts[1], std::slice::from_ref(&variant))? else {
                continue;
            };
            let is_avoided = |part: &&Part| {
                part.function.is_some() && part.ran_in(control.first()) && !part.ran_in(run.first())
            };
            let cure = |is_whole| Cure {
                at: self.narrowed(trial, is_whole),
                variant,
                avoided: parts.iter().filter(is_avoided).count(),
            };
            if self.comparer.is_cured([base, &run], &symptom)?
                && self.comparer.first_symptom([base, &run])?.is_none()
            {
                cures.push((is_forced, cure(true)));
                last = if is_forced { last } else { at + patience };
            } else if let Some(ends) = ends.as_ref().filter(|_| !is_forced && mends_ends.is_none())
                && self.comparer.is_cured([base, &run], ends)?
            {
                mends_ends = Some(cure(false));
            }
        }
        cures.sort_by_key(|(is_forced, cure)| (cure.avoided, *is_forced));
        let cures = Vec::from_iter(cures.into_iter().map(|each| each.1).take(MAX_CURES));
        Ok(if cures.is_empty() { Vec::from_iter(mends_ends) } else { cures })
    }

    /// A forced branch is named with the lines that it guards.
    fn narrowed(&self, &Trial { part, line, ref repair }: &Trial, is_whole: bool) -> Narrowed {
        let is_forced = repair.way == Way::Forced;
        let from = self.lab.parts[part].source.lexed.text[repair.splice.bytes.clone()].to_owned();
        let own = self.traces.iter().find(|each| each.0 == part && is_forced);
        let guarded = own.and_then(|(_, trace)| {
            first_sign(part, &Trace { local: None, ..trace.clone() }, &|at| at > line)
        });
        let last = guarded
            .filter(|sign| sign.clue == Clue::OnlyHere && sign.lines[1] <= line + NEAR_STEPS)
            .map_or(line + u32::from(is_forced), |sign| sign.lines[1]);
        Narrowed {
            part,
            lines: [line, last],
            clue: Clue::Repair {
                line,
                from,
                to: repair.splice.text.clone(),
                is_whole,
                inputs: None,
            },
        }
    }
}

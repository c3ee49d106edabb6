//! Looks for a small change to the new code after which the test behaves as on the base.

use super::lab::Lab;
use super::narrow::{NEAR, Narrowed, first_sign};
use super::overlay::Variant;
use super::witness::Witness;
use crate::edits::Part;
use std::collections::BTreeSet;
use std::ops::Range;
use value_spectra_compare::internal::{Clue, Comparer, Trace};
use value_spectra_instrument::experiment::{Repair, repairs};
use value_spectra_runner::Result;

/// So many repairs of one function are tried, on its most suspect lines.
const MAX_REPAIRS: usize = 120;
/// So many are tried in all, where no line is more suspect than another.
const MAX_ANYWHERE: usize = 600;
/// A repair of a part that takes no switch costs a build.
const MAX_BAKED: usize = 6;
/// So many of the literals that the edit removed are tried in other places.
const MAX_LOST: usize = 4;

struct Trial {
    variant: Variant,
    line: u32,
    repair: Repair,
}

pub(super) struct Repairing<'s, 'a> {
    pub lab: &'s mut Lab<'a>,
    pub comparer: &'s Comparer<'s>,
    pub witness: &'s Witness,
    /// By part. The root's own comes first.
    pub traces: &'s [(usize, Trace)],
    /// The parts that nothing points at.
    pub others: &'s [usize],
    pub may_blame: &'s dyn Fn(&Part, u32) -> bool,
}

/// A statement is traced on its first line, and may go on for some more.
fn has_run<'l>(mut ran: impl Iterator<Item = &'l u32>, line: u32) -> bool {
    ran.any(|&first| (first..first + NEAR).contains(&line))
}

fn is_edited(part: &Part, bytes: &Range<usize>) -> bool {
    let overlaps = |other: &Range<usize>| other.start < bytes.end && bytes.start < other.end;
    part.is_new || part.edits.iter().any(|edit| overlaps(&edit.undo.bytes))
}

impl Repairing<'_, '_> {
    /// Tries the lines that the traces point at. If it `is_thorough`, it then tries each edited line that ran.
    pub fn run(&mut self, is_thorough: bool) -> Result<Option<Narrowed>> {
        let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
        for (index, trace) in self.traces {
            let part = &self.lab.parts[*index];
            let (mut own, mut rest): (Vec<_>, Vec<_>) = self
                .trials(*index, trace)
                .into_iter()
                .partition(|trial| self.is_likely(trial, trace));
            rest.retain(|trial| {
                !trial.repair.is_forced && is_edited(part, &trial.repair.splice.bytes)
            });
            own.truncate(MAX_REPAIRS);
            rest.truncate(if is_thorough { MAX_REPAIRS } else { 0 });
            likely.append(&mut own);
            unlikely.append(&mut rest);
        }
        let mut baked = Vec::from_iter(likely.extract_if(.., |trial| trial.variant.is_baked));
        baked.retain(|trial| !trial.repair.is_forced);
        baked.truncate(if is_thorough { MAX_BAKED } else { 0 });
        unlikely.retain(|trial| !trial.variant.is_baked);
        unlikely.truncate(MAX_ANYWHERE);
        likely.sort_by_key(|trial| trial.repair.is_forced);
        for trials in [likely, baked, unlikely].into_iter().filter(|trials| !trials.is_empty()) {
            if let Some(found) = self.best(trials)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The repairs of one part on lines that ran, those of the deviating call first.
    fn trials(&self, index: usize, trace: &Trace) -> Vec<Trial> {
        let parts = self.lab.parts;
        let suspects = self.traces.iter().filter(|each| !self.others.contains(&each.0));
        let edits = suspects.flat_map(|each| &parts[each.0].edits);
        let lost = BTreeSet::from_iter(
            edits.flat_map(|edit| edit.literals[0].difference(&edit.literals[1])),
        );
        let lost = Vec::from_iter(lost.into_iter().take(MAX_LOST).map(String::as_str));
        let part @ Part { source, bytes, .. } = &parts[index];
        let ran = BTreeSet::from_iter(trace.ran.iter().chain(&trace.elsewhere));
        let trial = |repair: Repair| {
            let line = source.lexed.lines(&repair.splice.bytes)[0];
            ((self.may_blame)(part, line) && has_run(ran.iter().copied(), line)).then(|| {
                let text = part.text_with([&repair.splice]);
                Trial {
                    variant: Variant { part: index, text, is_baked: !part.takes_switch },
                    line,
                    repair,
                }
            })
        };
        let mut all = Vec::from_iter(
            repairs(&source.lexed.text, source.edition, bytes, &lost).into_iter().filter_map(trial),
        );
        all.sort_by_cached_key(|trial| {
            (!trace.ran.contains(&trial.line), trace.elsewhere.contains(&trial.line))
        });
        all
    }

    fn is_likely(&self, Trial { variant, line, repair }: &Trial, trace: &Trace) -> bool {
        let is_own = variant.part == self.traces[0].0;
        let is_guard = || trace.turns().any(|at| trace.ran[at - 1] == *line);
        let is_alone = || {
            trace.turns().next().is_some()
                && trace.ran.contains(line)
                && !trace.elsewhere.contains(line)
        };
        has_run(trace.ran.iter(), *line)
            // Outside the root's own function, a repair of old code only makes up for the fault.
            && (is_own || is_edited(&self.lab.parts[variant.part], &repair.splice.bytes))
            && match repair.is_forced {
                // Forcing a branch of another function may only keep the fault from being reached.
                // That says much only where nothing but the deviating call takes the branch.
                true => is_own || is_guard(),
                false => !self.others.contains(&variant.part) || is_guard() || is_alone(),
            }
    }

    /// The first of `trials` after which the test sees no deviation, or ends and prints as on the base.
    fn best(&mut self, trials: Vec<Trial>) -> Result<Option<Narrowed>> {
        let (parts, Witness { id, attempts, base, .. }) = (self.lab.parts, self.witness);
        self.lab.clear();
        self.lab.offer(trials.iter().map(|trial| trial.variant.clone()));
        let Some(control) = self.lab.run(id, &attempts[1], &[])? else { return Ok(None) };
        let Some(symptom) = self.comparer.first_symptom([base, &control])? else { return Ok(None) };
        let ends = self.comparer.symptom_of_ends([base, &control])?;
        let (mut best, mut mends_ends) = (None::<Narrowed>, None);
        for trial in trials {
            // Of two forced branches, the one in the callee keeps less from running.
            let Trial { variant, repair: Repair { is_forced, .. }, .. } = &trial;
            if best.as_ref().is_some_and(|best| {
                best.part == variant.part || !parts[best.part].names(&parts[variant.part].name)
            }) {
                continue;
            }
            let Some(run) = self.lab.run(id, &attempts[1], std::slice::from_ref(variant))? else {
                continue;
            };
            if self.comparer.is_cured([base, &run], &symptom)?
                && self.comparer.first_symptom([base, &run])?.is_none()
            {
                best = Some(self.narrowed(&trial, true));
                if !is_forced {
                    break;
                }
            } else if let Some(ends) = ends.as_ref().filter(|_| !is_forced && mends_ends.is_none())
                && self.comparer.is_cured([base, &run], ends)?
            {
                mends_ends = Some(self.narrowed(&trial, false));
            }
        }
        Ok(best.or(mends_ends))
    }

    /// A forced branch is named with the lines that it guards.
    fn narrowed(
        &self,
        &Trial { ref variant, line, ref repair }: &Trial,
        is_whole: bool,
    ) -> Narrowed {
        let part = variant.part;
        let from = self.lab.parts[part].source.lexed.text[repair.splice.bytes.clone()].to_owned();
        let own = self.traces.iter().find(|each| each.0 == part && repair.is_forced);
        let guarded = own.and_then(|(_, trace)| {
            first_sign(part, &Trace { local: None, ..trace.clone() }, &|at| at > line)
        });
        let last = guarded
            .filter(|sign| sign.clue == Clue::OnlyHere && sign.lines[1] <= line + NEAR)
            .map_or(line + u32::from(repair.is_forced), |sign| sign.lines[1]);
        Narrowed {
            part,
            lines: [line, last],
            clue: Clue::Repair { from, to: repair.splice.text.clone(), is_whole },
        }
    }
}

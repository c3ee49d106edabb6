//! Looks for the line in code that cannot be undone, because it is new or was rewritten: by tracing
//! its statements, and by trying small repairs.

use super::lab::Lab;
use super::overlay::Variant;
use super::witness::Witness;
use crate::edits::Part;
use std::collections::BTreeSet;
use value_spectra::internal::Case;
use value_spectra_compare::internal::{Clue, Comparer, Trace};
use value_spectra_instrument::experiment::{Repair, repairs, steps};
use value_spectra_runner::Result;

/// So many repairs of one function are tried, on its most suspect lines.
const MAX_REPAIRS: usize = 120;
/// So many of the literals that the edit removed are tried in other places.
const MAX_LOST: usize = 4;
/// Lines that only the deviating call ran are pointed at together, if they lie within so many.
const NEAR: u32 = 10;

/// Where to look, and why.
pub(super) struct Narrowed {
    pub part: usize,
    pub lines: [u32; 2],
    pub clue: Clue,
}

pub(super) struct Narrowing<'s, 'a> {
    /// For the base version and the new one.
    pub labs: [&'s mut Lab<'a>; 2],
    pub comparer: &'s Comparer<'s>,
    pub witness: &'s Witness,
    /// Locals may hold what the user chose to leave out.
    pub reads_locals: bool,
}

impl Narrowing<'_, '_> {
    /// `chosen` are the parts of each version to trace. The root's own comes first in the new one's.
    /// Of the `others`, only what sets the deviating call apart counts. Only the lines for which
    /// `may_blame` holds are named.
    pub fn run(
        &mut self,
        chosen: [&[usize]; 2],
        others: &[usize],
        may_blame: &dyn Fn(&Part, u32) -> bool,
    ) -> Result<Option<Narrowed>> {
        let parts = self.labs[1].parts;
        let base = if chosen[0].is_empty() { None } else { self.traced(0, chosen[0], &[])? };
        let Some(new) = self.traced(1, chosen[1], others)? else { return Ok(None) };
        let base = base.map_or_else(
            || self.witness.base.clone(),
            |base| Case { runs: [&base.runs[..], &self.witness.base.runs[1..]].concat(), ..base },
        );
        let all = [chosen[1], others].concat();
        let paths = Vec::from_iter(all.iter().map(|&part| parts[part].path().unwrap_or_default()));
        let traces = all.into_iter().zip(self.comparer.traces([&base, &new], &paths)?);
        let traces = Vec::from_iter(traces.filter_map(|(part, trace)| Some((part, trace?))));
        let traced =
            traces.first().filter(|first| first.0 == chosen[1][0]).and_then(|(part, trace)| {
                first_sign(*part, trace, &|line| may_blame(&parts[*part], line))
            });
        Ok(self.repaired(&traces, others, may_blame)?.or(traced))
    }

    fn traced(&mut self, side: usize, chosen: &[usize], others: &[usize]) -> Result<Option<Case>> {
        let (lab, Witness { id, attempts, .. }) = (&mut *self.labs[side], self.witness);
        let parts = lab.parts;
        let variant = |index: usize, reads_locals: bool| {
            let Part { source, bytes, .. } = &parts[index];
            // The attribute's options may leave values out.
            let may_read = reads_locals && !source.lexed.text.contains("spectra(");
            let steps = steps(&source.lexed.text, source.edition, bytes, may_read);
            Variant { part: index, text: parts[index].text_with(&steps), is_baked: true }
        };
        lab.clear();
        // Reading a local does not always compile.
        for reads_locals in [self.reads_locals, false] {
            let own = chosen.iter().map(|&index| variant(index, reads_locals));
            let others = others
                .iter()
                .map(|&index| variant(index, false))
                .filter(|other| !lab.is_broken(other));
            if let Some(case) = lab.run(id, &attempts[side], &Vec::from_iter(own.chain(others)))? {
                return Ok(Some(case));
            }
        }
        Ok(None)
    }

    /// The repair, on a line that ran, after which the test sees the least of a deviation.
    fn repaired(
        &mut self,
        traces: &[(usize, Trace)],
        others: &[usize],
        may_blame: &dyn Fn(&Part, u32) -> bool,
    ) -> Result<Option<Narrowed>> {
        let (lab, Witness { id, attempts, base, .. }) = (&mut *self.labs[1], self.witness);
        let (parts, mut all) = (lab.parts, Vec::new());
        let edits = traces
            .iter()
            .filter(|each| !others.contains(&each.0))
            .flat_map(|each| &parts[each.0].edits);
        let lost = BTreeSet::from_iter(
            edits.flat_map(|edit| edit.literals[0].difference(&edit.literals[1])),
        );
        let lost = Vec::from_iter(lost.into_iter().take(MAX_LOST).map(String::as_str));
        for (index, trace) in traces.iter().filter(|each| parts[each.0].takes_switch) {
            let part @ Part { source, bytes, .. } = &parts[*index];
            let line = |repair: &Repair| source.lexed.lines(&repair.splice.bytes)[0];
            // A statement is traced on its first line, and may go on for some more.
            let has_run =
                |line: u32| trace.ran.iter().any(|&ran| (ran..ran + NEAR).contains(&line));
            let mut own = repairs(&source.lexed.text, source.edition, bytes, &lost);
            own.retain(|repair| may_blame(part, line(repair)) && has_run(line(repair)));
            // Outside the root's own function, a repair of old code only makes up for the fault.
            let is_edited = |bytes: &std::ops::Range<usize>| {
                part.edits.iter().any(|edit| {
                    edit.undo.bytes.start < bytes.end && bytes.start < edit.undo.bytes.end
                })
            };
            own.retain(|repair| {
                *index == traces[0].0 || part.is_new || is_edited(&repair.splice.bytes)
            });
            let guards = Vec::from_iter(trace.turns().map(|at| trace.ran[at - 1]));
            let is_alone = |line| {
                !guards.is_empty() && trace.ran.contains(&line) && !trace.elsewhere.contains(&line)
            };
            // Forcing a branch of another function may only keep the fault from being reached. That
            // says much only where nothing but the deviating call takes the branch.
            own.retain(|repair| match repair.is_forced {
                true => *index == traces[0].0 || guards.contains(&line(repair)),
                false => {
                    !others.contains(index)
                        || guards.contains(&line(repair))
                        || is_alone(line(repair))
                }
            });
            own.sort_by_key(|repair| {
                (!trace.ran.contains(&line(repair)), trace.elsewhere.contains(&line(repair)))
            });
            let variant = |repair: Repair| {
                (
                    Variant {
                        part: *index,
                        text: part.text_with([&repair.splice]),
                        is_baked: false,
                    },
                    line(&repair),
                    repair,
                )
            };
            all.extend(own.into_iter().take(MAX_REPAIRS).map(variant));
        }
        if all.is_empty() {
            return Ok(None);
        }
        all.sort_by_key(|each| each.2.is_forced);
        lab.offer(all.iter().map(|each| each.0.clone()));
        let Some(control) = lab.run(id, &attempts[1], &[])? else { return Ok(None) };
        let Some(symptom) = self.comparer.first_symptom([base, &control])? else { return Ok(None) };
        let mut best = None::<Narrowed>;
        for (variant, line, Repair { splice, is_forced }) in all {
            // Of two forced branches, the one in the callee keeps less from running.
            let part = &parts[variant.part];
            if best.as_ref().is_some_and(|best| {
                best.part == variant.part || !parts[best.part].names(&part.name)
            }) {
                continue;
            }
            let Some(trial) = lab.run(id, &attempts[1], std::slice::from_ref(&variant))? else {
                continue;
            };
            if self.comparer.is_cured([base, &trial], &symptom)?
                && self.comparer.first_symptom([base, &trial])?.is_none()
            {
                let clue = Clue::Repair {
                    from: part.source.lexed.text[splice.bytes].to_owned(),
                    to: splice.text,
                };
                let own = traces.iter().find(|each| each.0 == variant.part && is_forced);
                let guarded = own.and_then(|(_, trace)| {
                    first_sign(variant.part, &Trace { local: None, ..trace.clone() }, &|at| {
                        at > line
                    })
                });
                let last = guarded
                    .filter(|sign| sign.clue == Clue::OnlyHere && sign.lines[1] <= line + NEAR)
                    .map(|sign| sign.lines[1]);
                best = Some(Narrowed {
                    part: variant.part,
                    lines: [line, last.unwrap_or(line + u32::from(is_forced))],
                    clue,
                });
                if !is_forced {
                    break;
                }
            }
        }
        Ok(best)
    }
}

/// What first sets the deviating call apart: a local with another value, or lines that no other call
/// ran. Without either, it is the last line that ran.
fn first_sign(
    part: usize,
    Trace { ran, elsewhere, local }: &Trace,
    may_blame: &dyn Fn(u32) -> bool,
) -> Option<Narrowed> {
    let is_alone =
        |line: &u32| !elsewhere.is_empty() && !elsewhere.contains(line) && may_blame(*line);
    let alone = ran.iter().position(is_alone);
    let (lines, clue) = match (local.as_ref().filter(|local| may_blame(ran[local.0])), alone) {
        (Some((at, difference)), _) if alone.is_none_or(|alone| *at <= alone) => {
            ([ran[*at]; 2], Clue::Local(difference.clone()))
        }
        (_, Some(at)) => {
            // The statement before it decided that it ran.
            let first = ran[..at]
                .last()
                .copied()
                .filter(|&before| before < ran[at] && ran[at] - before <= NEAR)
                .unwrap_or(ran[at]);
            let last = ran
                .iter()
                .copied()
                .filter(|line| is_alone(line) && (ran[at]..=first + NEAR).contains(line))
                .max();
            ([first, last.unwrap_or(ran[at])], Clue::OnlyHere)
        }
        _ => ([*ran.iter().rev().find(|&&line| may_blame(line))?; 2], Clue::Last),
    };
    Some(Narrowed { part, lines, clue })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_that_only_the_deviating_call_takes_is_named_with_its_condition() {
        let sign = |elsewhere: &[u32]| {
            let trace = Trace {
                ran: vec![2, 3, 4, 5, 9],
                elsewhere: elsewhere.iter().copied().collect(),
                local: None,
            };
            first_sign(0, &trace, &|line| line != 9).unwrap().lines
        };
        assert_eq!([sign(&[2, 3, 9]), sign(&[])], [[3, 5], [5, 5]]);
    }
}

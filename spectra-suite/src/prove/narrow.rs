//! Looks for the line in code that cannot be undone, because it is new or was rewritten, by tracing
//! its statements.

use super::lab::Lab;
use super::overlay::Variant;
use super::witness::Witness;
use crate::edits::Part;
use value_spectra::internal::Case;
use value_spectra_compare::internal::{Clue, Comparer, Trace};
use value_spectra_compare::thresholds::NEAR_STEPS;
use value_spectra_instrument::experiment::steps;
use value_spectra_runner::Result;

/// Where to look, and why.
#[derive(Clone)]
pub(super) struct Narrowed {
    pub part: usize,
    pub lines: [u32; 2],
    pub clue: Clue,
}

/// What tracing showed.
pub(super) struct Clues {
    /// By part, in the order in which those were chosen.
    pub traces: Vec<(usize, Trace)>,
    pub traced: Option<Narrowed>,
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
    /// Of the `others`, only the lines are traced. Only the lines for which `may_blame` holds are named.
    pub fn run(
        &mut self,
        chosen: [&[usize]; 2],
        others: &[usize],
        may_blame: &dyn Fn(&Part, u32) -> bool,
    ) -> Result<Option<Clues>> {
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
        Ok(Some(Clues { traces, traced }))
    }

    fn traced(&mut self, side: usize, chosen: &[usize], others: &[usize]) -> Result<Option<Case>> {
        let (lab, Witness { id, attempts, .. }) = (&mut *self.labs[side], self.witness);
        let parts = lab.parts;
        let variant = |index: usize, reads_locals: bool| {
            let Part { source, bytes, .. } = &parts[index];
            // The attribute's options may leave values out.
            let may_read = reads_locals && !source.lexed.text.contains("spectra(");
            let steps = steps(&source.lexed.text, source.edition, bytes, may_read);
            Variant::whole(parts, index, parts[index].text_with(&steps), true)
        };
        lab.clear();
        // Reading a local does not always compile, nor even a step. Each part is traced as far as it can be.
        let mut tried = vec![];
        loop {
            let asked = chosen.iter().map(|&index| (index, self.reads_locals));
            let variants = asked.chain(others.iter().map(|&index| (index, false))).filter_map(
                |(index, reads_locals)| {
                    [reads_locals, false]
                        .into_iter()
                        .map(|reads_locals| variant(index, reads_locals))
                        .find(|own| !lab.is_broken(own))
                },
            );
            let variants = Vec::from_iter(variants);
            if variants.is_empty() || variants == tried {
                return Ok(None);
            } else if let Some(case) = lab.run(id, &attempts[side], &variants)? {
                return Ok(Some(case));
            }
            tried = variants;
        }
    }
}

/// What first sets the deviating call apart: a local with another value, or lines that no other call
/// ran. Without either, it is the last lines that ran before the wrong value showed.
pub(super) fn first_sign(
    part: usize,
    Trace { ran, in_time, elsewhere, local }: &Trace,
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
                .filter(|&before| before < ran[at] && ran[at] - before <= NEAR_STEPS)
                .unwrap_or(ran[at]);
            let last = ran
                .iter()
                .copied()
                .filter(|line| is_alone(line) && (ran[at]..=first + NEAR_STEPS).contains(line))
                .max();
            ([first, last.unwrap_or(ran[at])], Clue::OnlyHere)
        }
        _ => {
            let mut latest = ran[..*in_time].iter().rev().copied().filter(|&line| may_blame(line));
            let last = latest.next()?;
            let near =
                latest.take_while(|line| (last.saturating_sub(NEAR_STEPS)..=last).contains(line));
            ([near.min().unwrap_or(last), last], Clue::Last)
        }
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
                in_time: 5,
                elsewhere: elsewhere.iter().copied().collect(),
                local: None,
            };
            first_sign(0, &trace, &|line| line != 9).unwrap().lines
        };
        assert_eq!([sign(&[2, 3, 9]), sign(&[])], [[3, 5], [2, 5]]);
    }
}

//! From two reports that differ to a small input on which they always do.

use super::corpus::{Corpus, PATIENT_TIME};
use super::rig::Rig;
use super::seed::Hole;
use std::collections::BTreeSet;
use value_spectra::internal::batch::{Batch, Ending, FAILED_ASSERTION, Literal, Report, Varied};
use value_spectra_instrument::explore::Kind;
use value_spectra_runner::Result;

/// A version that is only slower finishes within so many times the usual steps.
const PATIENCE: u64 = 200;
/// A finding must show alike so many times in each of so many processes, whose random numbers differ.
const REPEATS: usize = 4;
const PROCESSES: u64 = 2;
/// Shrinking an input may cost so many steps, or so many runs. It tries up to so many changes at once.
const SHRINKING_STEPS: u64 = 40_000_000;
const SHRINKING_RUNS: [u64; 2] = [300, 10_000];
const MAX_CANDIDATES: usize = 300;

/// Where two runs first differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sign {
    /// At the observation with this number.
    Value(u32),
    /// Only in how they end.
    Ending,
}

/// An input on which the versions differ.
#[derive(Clone)]
pub(super) struct Finding {
    pub seed: usize,
    pub input: Varied,
    pub sign: Sign,
    /// How many earlier values were seen at that observation.
    pub earlier: usize,
    /// They are verbose.
    pub reports: [Report; 2],
}

pub(super) enum Verdict {
    Found(Box<Finding>),
    /// What differs is noise or private, and always will be.
    Meaningless,
    /// It did not show again.
    Gone,
}

/// Where the runs first differ, and how many values that observation had shown until then. A test cannot
/// expect what the base never finishes, so that is no difference.
pub(super) fn difference(
    [base, new]: &[Report; 2],
    masked: &BTreeSet<u32>,
) -> Option<(Sign, usize)> {
    let [before, now] = [base, new]
        .map(|report| Vec::from_iter(report.seen.iter().filter(|each| !masked.contains(&each.0))));
    let same = before.iter().zip(&now).take_while(|pair| pair.0 == pair.1).count();
    let at = |place: u32| {
        (Sign::Value(place), before[..same].iter().filter(|each| each.0 == place).count())
    };
    match (before.get(same), now.get(same)) {
        _ if base.ending >= Ending::Unfinished => None,
        (Some(own), _) => Some(at(own.0)),
        _ if base.ending != new.ending => Some((Sign::Ending, 0)),
        (None, other) => other.map(|other| at(other.0)),
    }
}

/// Whether the base finishes, and the new version panics, crashes or hangs.
pub(super) fn is_breakdown([base, new]: &[Report; 2]) -> bool {
    base.ending == Ending::Finished && new.ending != Ending::Finished
}

/// One seed, while an input of it is looked into.
pub(super) struct Inquiry<'i> {
    pub rig: &'i Rig,
    pub seed: usize,
    pub corpus: &'i Corpus,
    pub reshaped: &'i BTreeSet<String>,
}

impl Inquiry<'_> {
    pub fn judge(&self, input: &Varied, sign: Sign) -> Result<Verdict> {
        match self.rerun(input, sign)? {
            Verdict::Found(first) => Ok(match self.rerun(&self.shrink(&first)?, sign)? {
                Verdict::Found(small) => Verdict::Found(small),
                _ => Verdict::Found(first),
            }),
            other => Ok(other),
        }
    }

    fn rerun(&self, input: &Varied, sign: Sign) -> Result<Verdict> {
        let mut batch = Batch {
            limits: [self.corpus.limits[0] * PATIENCE, PATIENT_TIME],
            is_verbose: true,
            inputs: vec![input.clone()],
        };
        let reports = self.rig.run_both(self.seed, &batch, 1)?.pop().unwrap_or_default();
        let Some((_, earlier)) =
            difference(&reports, &self.corpus.masked).filter(|found| found.0 == sign)
        else {
            return Ok(Verdict::Gone);
        };
        let shown = |report: &Report| {
            let own =
                report.seen.iter().zip(&report.texts).filter(|each| Sign::Value(each.0.0) == sign);
            (own.map(|each| each.1.clone()).nth(earlier), report.ending)
        };
        let is_private = |text: &String| {
            self.reshaped.iter().any(|name| {
                text.contains(&format!("{name} {{")) || text.contains(&format!("{name}("))
            })
        };
        if reports.iter().all(|report| shown(report).0.is_some())
            && reports.iter().flat_map(|report| shown(report).0).any(|text| is_private(&text))
        {
            return Ok(Verdict::Meaningless);
        }
        let fails_in_product =
            |side: usize| self.rig.is_outside_tests(side, &reports[side].failed_at);
        if sign == Sign::Value(FAILED_ASSERTION) && [0, 1].into_iter().any(fails_in_product) {
            return Ok(Verdict::Meaningless);
        }
        batch.inputs = vec![input.clone(); REPEATS];
        for (side, random) in (2..2 + PROCESSES)
            .flat_map(|random| [(0, random), (1, random)])
            .filter(|each| reports[each.0].ending < Ending::Unfinished)
        {
            if self
                .rig
                .run(self.seed, side, &batch, random)?
                .iter()
                .any(|again| shown(again) != shown(&reports[side]))
            {
                return Ok(Verdict::Meaningless);
            }
        }
        // A process that died has reported nothing.
        let [base, new] = &reports;
        let input = base.taken.clone().into_iter().chain(new.taken.clone()).collect();
        Ok(Verdict::Found(Finding { seed: self.seed, input, sign, earlier, reports }.into()))
    }

    /// The indexes of those `inputs` that differ as `finding` does.
    fn showing(&self, inputs: &[Varied], finding: &Finding) -> Result<Vec<usize>> {
        if inputs.is_empty() {
            return Ok(vec![]);
        }
        let batch = self.corpus.batch(inputs.to_vec());
        let shows = |reports: &[Report; 2]| {
            let hangs = |reports: &[Report; 2]| reports[1].ending == Ending::Unfinished;
            hangs(reports) == hangs(&finding.reports)
                && difference(reports, &self.corpus.masked)
                    .is_some_and(|found| found.0 == finding.sign)
        };
        Ok(self
            .rig
            .run_both(self.seed, &batch, 1)?
            .iter()
            .enumerate()
            .filter(|each| shows(each.1))
            .map(|each| each.0)
            .collect())
    }

    /// Each round tries many small steps alone, and then as many of the good ones together as it can.
    fn shrink(&self, finding: &Finding) -> Result<Varied> {
        let read = BTreeSet::from_iter(finding.reports.iter().flat_map(|report| &report.read));
        let holes = Vec::from_iter(self.corpus.holes.iter().filter(|hole| {
            read.contains(hole.0) || matches!(hole.1, Hole::Choice { is_statement: true, .. })
        }));
        let mut input = finding.input.clone();
        let runs =
            self.corpus.runs_for(SHRINKING_STEPS).clamp(SHRINKING_RUNS[0], SHRINKING_RUNS[1]);
        let (mut runs_left, at_once) = (runs as usize, MAX_CANDIDATES.min(runs as usize / 30));
        // A step that has failed seldom works after another, so it waits until the later ones were tried.
        let (mut next, mut failures) = (0, 0);
        while runs_left > 0 {
            let steps = holes.iter().flat_map(|&(&number, hole)| {
                simpler(hole, input.get(&number)).into_iter().map(move |value| (number, value))
            });
            let mut steps = Vec::from_iter(steps);
            if failures >= steps.len() {
                break;
            }
            // Statements go first, since their literals then no longer matter.
            steps.sort_by_key(|step| !matches!(self.corpus.holes[&step.0], Hole::Choice { .. }));
            next = if next < steps.len() { next } else { 0 };
            let steps = &steps[next..steps.len().min(next + at_once)];
            let with = |mut input: Varied, (number, value): &(u32, Option<Literal>)| {
                input.remove(number);
                input.extend(value.clone().map(|value| (*number, value)));
                input
            };
            let mut good = self.showing(
                &Vec::from_iter(steps.iter().map(|step| with(input.clone(), step))),
                finding,
            )?;
            good.dedup_by_key(|at| steps[*at].0);
            let together = good.iter().scan(input.clone(), |input, &at| {
                *input = with(input.clone(), &steps[at]);
                Some(input.clone())
            });
            let together = Vec::from_iter(together);
            runs_left = runs_left.saturating_sub(steps.len() + together.len());
            match self.showing(&together, finding)?.last() {
                Some(&best) => (input, failures) = (together[best].clone(), 0),
                None => (next, failures) = (next + steps.len(), failures + steps.len()),
            }
        }
        Ok(input)
    }
}

/// Simpler values for a hole that has `now`, the simplest first. Nothing stands for the test's own.
fn simpler(hole: &Hole, now: Option<&Literal>) -> Vec<Option<Literal>> {
    match hole {
        Hole::Choice { ways, usual, is_statement: true } => {
            let (off, usual) = (Literal::Number(ways[0].into()), Literal::Number((*usual).into()));
            Vec::from_iter((*now.unwrap_or(&usual) != off).then_some(Some(off)))
        }
        Hole::Choice { .. } => Vec::from_iter(now.map(|_| None)),
        Hole::Literal { kind: Kind::Name, .. } => vec![],
        Hole::Literal { .. } => now
            .map(|now| [None].into_iter().chain(smaller(now).into_iter().map(Some)).collect())
            .unwrap_or_default(),
    }
}

fn smaller(value: &Literal) -> Vec<Literal> {
    match value {
        Literal::Number(number) => {
            let steps = (0..128)
                .map(|shift| number / (1i128 << shift.min(126)))
                .take_while(|step| *step != 0);
            let mut all = Vec::from_iter(steps.map(|step| number - step).chain([
                number.signum(),
                number / 256,
                number / 16,
            ]));
            all.retain(|other| other != number);
            all.sort_by_key(|other| other.unsigned_abs());
            all.dedup();
            all.into_iter().map(Literal::Number).collect()
        }
        Literal::Float(number) => [0.0, 1.0, number.trunc()]
            .into_iter()
            .filter(|other| other.abs() < number.abs())
            .map(Literal::Float)
            .collect(),
        Literal::Bytes(bytes) => match std::str::from_utf8(bytes) {
            Ok(text) => {
                let (lines, letters) =
                    (Vec::from_iter(text.split_inclusive('\n')), Vec::from_iter(text.chars()));
                let all = shorter(&lines)
                    .map(String::from_iter)
                    .chain(shorter(&letters).skip(1).map(String::from_iter));
                all.map(|text| Literal::Bytes(text.into())).collect()
            }
            Err(_) => shorter(bytes).map(Literal::Bytes).collect(),
        },
        Literal::List(items) => {
            let with = |at: usize, item| [&items[..at], &[item], &items[at + 1..]].concat();
            let inner = (0..items.len()).flat_map(|at| {
                smaller(&items[at]).into_iter().take(8).map(move |item| with(at, item))
            });
            shorter(items).chain(inner).map(Literal::List).collect()
        }
    }
}

/// `items` without one stretch: the whole, each half, each quarter, and so on.
fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let sizes = std::iter::successors(Some(items.len()).filter(|&size| size > 0), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    });
    let cuts = sizes.flat_map(move |size| {
        (0..items.len()).step_by(size).map(move |start| (start, items.len().min(start + size)))
    });
    cuts.take(MAX_CANDIDATES / 2).map(|(start, end)| [&items[..start], &items[end..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_test_can_expect_of_the_base_is_a_difference() {
        let report = |seen: &[(u32, u64)], ending| Report {
            seen: seen.to_vec(),
            ending,
            ..Report::default()
        };
        let judged = |base, new| difference(&[base, new], &[9].into());
        let (fine, failed, hung) = (Ending::Finished, Ending::Failed, Ending::Unfinished);
        assert_eq!(judged(report(&[(9, 1), (1, 5)], fine), report(&[(9, 2), (1, 5)], fine)), None);
        assert_eq!(
            judged(report(&[(1, 5), (1, 6)], fine), report(&[(1, 5), (1, 7)], fine)),
            Some((Sign::Value(1), 1))
        );
        assert_eq!(judged(report(&[], failed), report(&[], failed)), None);
        assert_eq!(judged(report(&[], failed), report(&[(1, 5)], fine)), Some((Sign::Ending, 0)));
        assert_eq!(judged(report(&[], fine), report(&[], hung)), Some((Sign::Ending, 0)));
        assert_eq!(judged(report(&[], hung), report(&[(1, 5)], fine)), None);
    }

    #[test]
    fn every_shrunk_number_is_nearer_zero() {
        for number in [0, 1, -1, 5000, i128::MAX, i128::MIN] {
            let nearer = |each: &Literal| matches!(each, Literal::Number(other) if other.unsigned_abs() < number.unsigned_abs());
            assert!(smaller(&Literal::Number(number)).iter().all(nearer));
        }
    }
}

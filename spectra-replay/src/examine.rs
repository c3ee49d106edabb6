//! Compares a schedule with the base version alone, and plays it again until noise is ruled out.
//!
//! The reruns of the base version are *controls*: two of its processes, which share the requests as
//! the schedule does. What differs just because there are two, such as a cache, is then noise.

use crate::error::Result;
use crate::play::{Played, Player};
use crate::rows::{RowDifference, differing_rows};
use crate::schedule::{Schedule, Step, Version};
use serde_json::Value;
use std::collections::BTreeSet;
use std::rc::Rc;
use value_spectra::internal::{Case, CaseId};
use value_spectra_compare::Difference;
use value_spectra_compare::internal::{Comparer, Criteria, Outputs, TestComparison};
use value_spectra_runner::{self as runner, Build, Detail};

/// How often a schedule that differs is played; and how often, if it has noise too.
const ROUNDS: usize = 4;
const NOISY_ROUNDS: usize = 6;
/// So many differences stand for all, where a function is named as their root.
const MAX_EXPLAINED: usize = 3;

/// A response that differs from the base version's.
#[derive(Clone, Debug)]
pub struct ResponseDifference {
    /// The request, and the version that gave this response.
    pub step: Step,
    /// The whole response with the base version alone, and in this schedule.
    pub sides: [Value; 2],
    /// In which parts.
    pub differences: Vec<Difference>,
}

/// What differs in one schedule.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Examined {
    pub schedule: Schedule,
    pub responses: Vec<ResponseDifference>,
    pub rows: Vec<RowDifference>,
}

impl Examined {
    /// Whether any response or row does.
    pub fn differs(&self) -> bool {
        !self.responses.is_empty() || !self.rows.is_empty()
    }
}

/// Keeps the calls of a schedule, on the base version and on the new one.
pub type Keep<'a> =
    &'a dyn Fn(&TestComparison, [Option<&Case>; 2]) -> value_spectra_runner::Result<()>;

/// What a reader should know besides the differences.
#[derive(Default)]
pub(crate) struct Remarks {
    pub notes: BTreeSet<String>,
    pub noise: BTreeSet<String>,
    pub used_filters: BTreeSet<usize>,
}

pub(crate) struct Examiner<'a> {
    player: Player<'a>,
    builds: &'a [Build; 2],
    comparer: &'a Comparer<'a>,
    criteria: &'a Criteria,
    keep: Keep<'a>,
    /// The last play of the base version alone, and its requests.
    alone: Option<(Vec<Step>, Rc<Played>)>,
    schedules: Vec<TestComparison>,
    remarks: Remarks,
}

impl<'a> Examiner<'a> {
    pub fn new(
        player: Player<'a>,
        builds: &'a [Build; 2],
        comparer: &'a Comparer<'a>,
        criteria: &'a Criteria,
        keep: Keep<'a>,
    ) -> Examiner<'a> {
        Examiner {
            player,
            builds,
            comparer,
            criteria,
            keep,
            alone: None,
            schedules: vec![],
            remarks: Remarks::default(),
        }
    }

    fn base_alone(&mut self, steps: &[Step]) -> Result<Rc<Played>> {
        let steps: Vec<_> =
            steps.iter().map(|&step| Step { version: Version::New, ..step }).collect();
        if let Some((_, played)) = self.alone.as_ref().filter(|alone| alone.0 == steps) {
            return Ok(played.clone());
        }
        let played = Rc::new(self.player.play(&steps, [&self.builds[0]; 2], Detail::Harmless)?);
        if self.alone.is_none() {
            self.remarks.notes.extend(doubts(&played));
        }
        self.alone = Some((steps, played.clone()));
        Ok(played)
    }

    /// What differs in one play, noise included.
    pub fn glance(&mut self, schedule: &Schedule) -> Result<Examined> {
        let base = self.base_alone(&schedule.steps)?;
        let new = self.player.play(&schedule.steps, self.builds.each_ref(), Detail::Harmless)?;
        Ok(self.contrast(schedule, [&[base], &[Rc::new(new)]]).0)
    }

    pub fn examine(&mut self, schedule: Schedule) -> Result<Examined> {
        let (mut base, mut new) = (vec![self.base_alone(&schedule.steps)?], vec![]);
        loop {
            // They take turns, so that a clock cannot pass for a difference between them.
            new.push(Rc::new(self.player.play(
                &schedule.steps,
                self.builds.each_ref(),
                Detail::Harmless,
            )?));
            let (examined, remarks) = self.contrast(&schedule, [&base, &new]);
            // Only a control has the same share of the requests as the new version.
            let controls = &base[usize::from(schedule.is_mixed())..];
            let is_traced = !controls.is_empty() && (examined.differs() || !schedule.is_mixed());
            let cases = [if is_traced { controls } else { &new[..] }, &new]
                .map(|plays| self.case(&schedule, plays));
            let compared = match is_traced {
                true => self.comparer.test_with_outputs(cases.each_ref(), explained(&examined)),
                false => self.comparer.test(Some(&cases[0]), Some(&cases[1])),
            };
            let compared = compared.map_err(runner::Error::from)?;
            let rounds = if remarks.noise.is_empty() { ROUNDS } else { NOISY_ROUNDS };
            if !(examined.differs() || compared.test.deviated) || new.len() >= rounds {
                let is_withheld = is_traced && new[0].calls.has_withheld();
                let bold = if is_withheld {
                    self.trace_boldly(&examined, [&base[0], &new[0]], rounds)?
                } else {
                    None
                };
                let (compared, cases) = bold.unwrap_or((compared, cases));
                (self.keep)(&compared, cases.each_ref().map(Some))?;
                self.schedules.push(compared);
                self.remarks.notes.extend(remarks.notes);
                self.remarks.noise.extend(remarks.noise);
                self.remarks.used_filters.extend(remarks.used_filters);
                return Ok(examined);
            }
            base.push(Rc::new(self.player.play(
                &schedule.steps,
                [&self.builds[0]; 2],
                Detail::Harmless,
            )?));
        }
    }

    /// Compares the calls of further plays, which read what was not safe to. Their responses and rows
    /// are not used, and neither are their calls unless they end as the `deciding` plays did.
    fn trace_boldly(
        &mut self,
        examined: &Examined,
        deciding: [&Played; 2],
        rounds: usize,
    ) -> Result<Option<(TestComparison, [Case; 2])>> {
        let (schedule, mut plays) = (&examined.schedule, [vec![], vec![]]);
        loop {
            for (side, plays) in plays.iter_mut().enumerate() {
                let played = self.player.play(
                    &schedule.steps,
                    [&self.builds[0], &self.builds[side]],
                    Detail::Bold,
                )?;
                if played.calls.outcome != deciding[side].calls.outcome {
                    return Ok(None);
                }
                plays.push(Rc::new(played));
            }
            let cases = plays.each_ref().map(|plays| self.case(schedule, plays));
            let compared = self
                .comparer
                .test_with_outputs(cases.each_ref(), explained(examined))
                .map_err(runner::Error::from)?;
            if !compared.test.deviated || plays[0].len() >= rounds {
                return Ok(Some((compared, cases)));
            }
        }
    }

    fn case(&self, schedule: &Schedule, plays: &[Rc<Played>]) -> Case {
        let id = CaseId {
            kind: "schedule".to_owned(),
            name: schedule.id.clone(),
            ..self.builds[1].tests[0].id.clone()
        };
        Case { id, runs: plays.iter().map(|play| play.calls.clone()).collect() }
    }

    fn contrast(&self, schedule: &Schedule, plays: [&[Rc<Played>]; 2]) -> (Examined, Remarks) {
        let mut outputs =
            Outputs::new(self.criteria, &self.builds[1].tests[0].id.target, &schedule.id);
        let mut responses = Vec::new();
        for (at, &step) in schedule.steps.iter().enumerate() {
            // The status comes first, since it says the most.
            for part in ["status", "body", "headers"] {
                let sides = plays
                    .map(|plays| plays.iter().map(|play| play.responses[at].get(part)).collect());
                outputs.compare(&format!("response.{part}"), sides);
            }
            let differences = std::mem::take(&mut outputs.differences);
            if !differences.is_empty() {
                let sides = plays.map(|plays| plays[0].responses[at].clone());
                responses.push(ResponseDifference { step, sides, differences });
            }
        }
        let [base, new] = plays.map(|plays| Vec::from_iter(plays.iter().map(|play| &play.changes)));
        let (rows, notes) = differing_rows([&base, &new], &mut outputs);
        let remarks = Remarks {
            notes: notes.into_iter().collect(),
            noise: outputs.noise,
            used_filters: outputs.used_filters,
        };
        (Examined { schedule: schedule.clone(), responses, rows }, remarks)
    }

    /// The comparison of the calls of each schedule that was examined.
    pub fn finish(self) -> (Vec<TestComparison>, Remarks) {
        (self.schedules, self.remarks)
    }
}

fn explained(examined: &Examined) -> Vec<Difference> {
    let responses = examined.responses.iter().flat_map(|response| &response.differences);
    let rows = examined.rows.iter().flat_map(|row| &row.differences);
    rows.chain(responses).take(MAX_EXPLAINED).cloned().collect()
}

/// Signs that the replay tests less than the user thinks.
fn doubts(base: &Played) -> impl Iterator<Item = String> {
    let succeeds =
        |response: &Value| response["status"].as_u64().is_some_and(|status| status < 400);
    let writes = base.changes.0.values().any(|table| !table.rows.is_empty());
    let doubts = [
        (!base.responses.iter().any(succeeds))
            .then_some("the base version refuses or fails every request"),
        (!writes).then_some("the base version changes no row of the copy"),
    ];
    doubts.into_iter().flatten().map(str::to_owned)
}

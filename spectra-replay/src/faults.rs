//! Sorts differences into faults, and finds a short schedule for each.

use crate::error::Result;
use crate::examine::{Examined, Examiner, ResponseDifference};
use crate::requests::Request;
use crate::rows::RowDifference;
use crate::schedule::{Schedule, Step, Version, has};
use value_spectra_compare::Difference;
use value_spectra_runner::shrink;

/// No more shorter schedules than this are tried for one fault.
const MAX_TRIALS: usize = 200;

/// One response or row that differs.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Symptom {
    Response(ResponseDifference),
    Row(RowDifference),
}

/// The differences in one part of one route's responses, or in one column of one table.
#[derive(Debug)]
pub struct Fault {
    /// That part or column, in words.
    pub kind: String,
    /// The names of the schedules that show it.
    pub schedules: Vec<String>,
    /// The shortest that is known to, with what it shows.
    pub example: (Schedule, Symptom),
    /// Whether the search for a shorter one came to its end.
    pub is_shortest: bool,
}

impl Symptom {
    /// What differs in it.
    pub fn differences(&self) -> &[Difference] {
        match self {
            Symptom::Response(response) => &response.differences,
            Symptom::Row(row) => &row.differences,
        }
    }

    /// A kind for each of its differences. Numbers are left out, since they are mostly ids.
    fn kinds<'s>(&'s self, requests: &'s [Request]) -> impl Iterator<Item = String> + 's {
        self.differences().iter().map(move |difference| {
            let is_index = |part: &str| {
                part.split_once(']').is_some_and(|split| split.0.parse::<usize>().is_ok())
            };
            let parts = difference.path.split('[').map(|part| {
                if is_index(part) { part.trim_start_matches(char::is_numeric) } else { part }
            });
            let part = Vec::from_iter(parts).join("[");
            let Symptom::Response(response) = self else { return part };
            let Request { method, path, .. } = &requests[response.step.request];
            let segments = path.split('?').next().unwrap_or_default().split('/');
            let route = segments
                .map(|segment| if segment.contains(char::is_numeric) { "*" } else { segment });
            format!("{part} of {method} {}", Vec::from_iter(route).join("/"))
        })
    }
}

fn symptoms(examined: &Examined) -> impl Iterator<Item = Symptom> {
    let responses = examined.responses.iter().cloned().map(Symptom::Response);
    responses.chain(examined.rows.iter().cloned().map(Symptom::Row))
}

pub(crate) fn distinct(schedules: &[Examined], requests: &[Request]) -> Vec<Fault> {
    let mut faults = Vec::<Fault>::new();
    for examined @ Examined { schedule, .. } in schedules {
        for symptom in symptoms(examined) {
            let kind = symptom.kinds(requests).next().expect("a symptom has a difference");
            match faults.iter_mut().find(|fault| fault.kind == kind) {
                Some(fault) if fault.schedules.last() == Some(&schedule.id) => {}
                Some(fault) => fault.schedules.push(schedule.id.clone()),
                None => faults.push(Fault {
                    kind,
                    schedules: vec![schedule.id.clone()],
                    example: (schedule.clone(), symptom),
                    is_shortest: false,
                }),
            }
        }
    }
    faults
}

impl Fault {
    /// Drops requests, and hands others to the base version, while the fault still shows.
    pub(crate) fn shorten(
        &mut self,
        id: String,
        examiner: &mut Examiner<'_>,
        requests: &[Request],
    ) -> Result<()> {
        let find = |examined: Examined| {
            symptoms(&examined)
                .find(|symptom| symptom.kinds(requests).any(|kind| kind == self.kind))
        };
        let (schedule, mut trials) = (&self.example.0, 0);
        let mut shows = |steps: &[Step]| -> Result<bool> {
            trials += 1;
            let shorter = Schedule { id: schedule.id.clone(), steps: steps.to_vec() };
            Ok(trials <= MAX_TRIALS
                && has(steps, Version::New)
                && find(examiner.glance(&shorter)?).is_some())
        };
        let last = match &self.example.1 {
            Symptom::Response(response) => Some(response.step.request),
            Symptom::Row(row) => row.sides.iter().filter_map(|side| side.request).max(),
        };
        // Most faults need only the request that shows them, or those up to it.
        let up_to: Vec<_> =
            schedule.steps.iter().copied().filter(|step| Some(step.request) <= last).collect();
        let mut steps = schedule.steps.clone();
        for guess in [&up_to[up_to.len().saturating_sub(1)..], &up_to] {
            if shows(guess)? {
                steps = guess.to_vec();
                break;
            }
        }
        steps = shrink(steps, &mut shows)?;
        for at in 0..steps.len() {
            let mut calmer = steps.clone();
            calmer[at].version = Version::Base;
            if calmer != steps && shows(&calmer)? {
                steps = calmer;
            }
        }

        // A single play may have shown only noise.
        let shortest = Schedule { id, steps };
        if let Some(symptom) = find(examiner.examine(shortest.clone())?) {
            (self.example, self.is_shortest) = ((shortest, symptom), trials <= MAX_TRIALS);
        }
        Ok(())
    }
}

//! A test that shows a finding, made ready for experiments.

use crate::runs::Subject;
use std::time::Duration;
use value_spectra::internal::{Case, CaseId, Outcome};
use value_spectra_runner::{Attempt, Build, Result};

/// Many trials may hang, so each gets less time than a test does. A trial that is ended too soon
/// only proves nothing.
const SLOWDOWN: u32 = 8;
const GRACE: Duration = Duration::from_millis(400);
/// More runs of the base, where it is noisy.
const NOISY_RERUNS: usize = 4;

/// How a test was run on each version when it showed its deviation.
#[derive(Clone)]
pub(crate) struct Showing {
    pub attempts: [Attempt; 2],
    pub millis: u64,
    pub is_noisy: bool,
}

impl Showing {
    pub fn of(subjects: &[Subject<'_>; 2]) -> Showing {
        let ended = subjects
            .iter()
            .map(|subject| subject.case.first())
            .filter(|run| run.outcome != Outcome::Timeout);
        Showing {
            attempts: subjects.each_ref().map(|subject| subject.attempt.clone()),
            millis: ended.map(|run| run.millis).fold(1, u64::max),
            is_noisy: subjects.iter().any(Subject::is_noisy),
        }
    }
}

pub(super) struct Witness {
    pub id: CaseId,
    pub attempts: [Attempt; 2],
    /// Its confined runs on the base version.
    pub base: Case,
    /// How it ends on the new version.
    pub outcome: Outcome,
}

impl Witness {
    /// Runs the test on the base, confined. It is no witness if that changes its outcome.
    pub fn new(
        base: &Build,
        id: &CaseId,
        showing: &Showing,
        outcomes: [Outcome; 2],
    ) -> Result<Option<Witness>> {
        let Some(test) = base.tests.iter().find(|test| test.id == *id) else { return Ok(None) };
        let timeout = Duration::from_millis(showing.millis) * SLOWDOWN + GRACE;
        let attempts = showing.attempts.clone().map(|attempt| Attempt {
            is_confined: true,
            timeout,
            ..attempt
        });
        let mut runs = vec![base.run(test, &attempts[0])?];
        if runs[0].outcome != outcomes[0] {
            return Ok(None);
        }
        for _ in (0..NOISY_RERUNS).filter(|_| showing.is_noisy) {
            runs.push(base.run(test, &attempts[0])?);
        }
        Ok(Some(Witness {
            id: id.clone(),
            attempts,
            base: Case { id: id.clone(), runs },
            outcome: outcomes[1],
        }))
    }
}

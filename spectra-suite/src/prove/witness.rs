//! A test that shows a finding, made ready for experiments.

use crate::runs::Subject;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;
use value_spectra::internal::{Case, CaseId, Outcome};
use value_spectra_compare::{Root, internal::Test};
use value_spectra_runner::{Attempt, Build, Result};

/// Many trials may hang, so each gets less time than a test does. A trial that is ended too soon
/// only proves nothing.
const SLOWDOWN: u32 = 8;
const GRACE: Duration = Duration::from_millis(400);
/// More runs of the base, where it is noisy.
const NOISY_RERUNS: usize = 4;
/// So many of a root's tests are tried as its witness.
const MAX_WITNESSES: usize = 4;

/// How a test was run on each version when it showed its deviation.
#[derive(Clone)]
pub(crate) struct HowItRan {
    pub attempts: [Attempt; 2],
    pub outcomes: [Outcome; 2],
    pub millis: u64,
    /// Its runs have differed, or it has had only one.
    pub is_noisy: bool,
    /// The keys of the functions that it called on the new version.
    pub called: Vec<String>,
}

impl HowItRan {
    pub fn of(subjects: [&Subject<'_>; 2]) -> HowItRan {
        let ended = subjects
            .iter()
            .map(|subject| subject.case.first())
            .filter(|run| run.outcome != Outcome::Timeout);
        HowItRan {
            attempts: subjects.map(|subject| subject.attempt.clone()),
            outcomes: subjects.map(|subject| subject.case.first().outcome),
            millis: ended.map(|run| run.millis).fold(1, u64::max),
            is_noisy: subjects.into_iter().any(Subject::is_noisy)
                || subjects[0].case.runs.len() == 1,
            called: subjects[1].case.first().called.clone(),
        }
    }
}

pub(super) struct Witness {
    pub id: CaseId,
    pub attempts: [Attempt; 2],
    /// Its runs on the base version.
    pub base: Case,
    /// How it ends on the new version.
    pub outcome: Outcome,
    /// See [`HowItRan::called`].
    pub called: Vec<String>,
}

impl Witness {
    /// Runs the test on the base as experiments will. It is no witness if that changes its outcome.
    fn new(
        base: &Build,
        id: &CaseId,
        how: &HowItRan,
        is_confined: bool,
    ) -> Result<Option<Witness>> {
        let Some(test) = base.test(id) else { return Ok(None) };
        let timeout = Duration::from_millis(how.millis) * SLOWDOWN + GRACE;
        let attempts =
            how.attempts.clone().map(|attempt| Attempt { is_confined, timeout, ..attempt });
        let mut runs = vec![base.run(test, &attempts[0])?];
        if runs[0].outcome != how.outcomes[0] {
            return Ok(None);
        }
        for _ in (0..NOISY_RERUNS).filter(|_| how.is_noisy) {
            runs.push(base.run(test, &attempts[0])?);
        }
        Ok(Some(Witness {
            id: id.clone(),
            attempts,
            base: Case { id: id.clone(), runs },
            outcome: how.outcomes[1],
            called: how.called.clone(),
        }))
    }
}

/// The tests that show a finding, by their labels. Each is made ready when it is first asked for.
pub(super) struct Witnesses<'a> {
    pub base: &'a Build,
    pub tests: BTreeMap<&'a str, (&'a Test, &'a HowItRan)>,
    pub is_confined: bool,
    pub ready: BTreeMap<String, Option<Rc<Witness>>>,
}

impl Witnesses<'_> {
    pub fn get(&mut self, label: &str) -> Result<Option<Rc<Witness>>> {
        if let Some(&(test, how)) =
            self.tests.get(label).filter(|_| !self.ready.contains_key(label))
        {
            let witness = Witness::new(self.base, &test.id, how, self.is_confined)?;
            self.ready.insert(label.to_owned(), witness.map(Rc::new));
        }
        Ok(self.ready.get(label).cloned().flatten())
    }

    /// The first of a root's tests that can be a witness. A doctest costs a build of its own.
    pub fn of(&mut self, root: &Root) -> Result<Option<(String, Rc<Witness>)>> {
        let mut labels = Vec::from_iter(
            root.tests.iter().filter_map(|label| Some((label, *self.tests.get(&**label)?))),
        );
        labels.sort_by_key(|(_, (test, how))| {
            (test.id.kind == "doc", how.is_noisy, how.millis.ilog(10).max(1))
        });
        for (label, _) in labels.into_iter().take(MAX_WITNESSES) {
            if let Some(witness) = self.get(label)? {
                return Ok(Some((label.clone(), witness)));
            }
        }
        Ok(None)
    }
}

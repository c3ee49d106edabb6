//! All that is kept in memory of one test's recorded runs.

use crate::prove::HowItRan;
use std::time::Duration;
use value_spectra::internal::{Case, CaseId, Outcome};
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::Result;

/// What the recorded runs of all tests have shown.
pub(in crate::diff) struct Ran {
    pub results: Vec<TestResult>,
    /// Sentences on how they were run.
    pub notes: Vec<String>,
}

pub(in crate::diff) struct TestResult {
    pub compared: TestComparison,
    /// How its runs ended on each version, with any seed.
    pub tallies: [Tally; 2],
    /// On the new version, it passed and failed with one and the same seed.
    pub has_flaked: bool,
    /// It failed while other tests ran. Its tallies are of the runs that it then had alone.
    pub was_restarted: bool,
    /// The longest that it took where it passed.
    pub time: Option<Duration>,
    /// The keys of the functions that it called on the new version.
    pub called: Vec<String>,
    /// Where it deviates reliably, how an experiment can run it again.
    pub how_it_ran: Option<HowItRan>,
}

impl TestResult {
    pub fn new(compared: TestComparison, cases: [Option<&Case>; 2]) -> TestResult {
        let runs = || cases.into_iter().flatten().flat_map(|case| &case.runs);
        let passing = runs().filter(|run| run.outcome == Outcome::Passed);
        let called =
            cases[1].filter(|_| !compared.test.is_input()).map(|case| &case.first().called);
        TestResult {
            tallies: cases.map(|case| {
                case.iter().flat_map(|case| &case.runs).map(|run| run.outcome).collect()
            }),
            has_flaked: cases[1].is_some_and(Case::is_flaky),
            time: passing.map(|run| Duration::from_millis(run.millis)).max(),
            called: called.cloned().unwrap_or_default(),
            was_restarted: false,
            how_it_ran: None,
            compared,
        }
    }

    /// Of a test that the edit does not touch, and that has this `outcome` on both versions.
    pub fn unrecorded(
        comparer: &Comparer<'_>,
        id: &CaseId,
        outcome: Outcome,
    ) -> Result<TestResult> {
        let case = Case::unrecorded(id.clone(), outcome);
        let mut compared = comparer.test(Some(&case), Some(&case))?;
        compared.test.reached_product = outcome.ran();
        Ok(TestResult::new(compared, [None, None]))
    }
}

/// How often a test passed and failed on one version.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::diff) struct Tally {
    pub passed: u32,
    pub failed: u32,
}

impl Tally {
    pub fn add(&mut self, outcome: Outcome) {
        self.passed += u32::from(outcome == Outcome::Passed);
        self.failed += u32::from(outcome.is_failure());
    }

    pub fn runs(self) -> u32 {
        self.passed + self.failed
    }

    pub fn is_mixed(self) -> bool {
        self.passed > 0 && self.failed > 0
    }
}

impl FromIterator<Outcome> for Tally {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Tally {
        let mut tally = Tally::default();
        outcomes.into_iter().for_each(|outcome| tally.add(outcome));
        tally
    }
}

//! Runs each program of a light build once, as cargo does, and notes which tests run an edited function.
//! No other test can behave differently on the two versions, so no other needs to be recorded.

use super::libtest;
use super::plain::{Ended, Finished};
use super::suspects::{Entry, ProgramRun};
use crate::build::{LightBuild, Overlap, Test};
use crate::error::Result;
use crate::support::parallel::cores;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use value_spectra::internal::CaseId;

/// A program is ended once no test has ended for so long, and its other tests then run alone.
const PATIENCE: Duration = Duration::from_secs(600);
/// The same, if it has used no processor time meanwhile.
const PATIENCE_WHILE_IDLE: Duration = Duration::from_secs(60);
/// The same, if a test that has not passed yet may have run an edited function, and so may newly hang.
const PATIENCE_AFTER_EDIT: Duration = Duration::from_secs(10);

/// What one run of each test program has shown.
#[derive(Default)]
pub struct FirstRun {
    /// How the tests ended, in each program that ran to its end.
    pub ended: BTreeMap<CaseId, Ended>,
    /// The time of the slowest program.
    pub longest: Duration,
    /// The tests that failed. Where a program crashed, those are all of its tests.
    pub failed: BTreeSet<CaseId>,
    /// The tests that passed in a program which never ran an edited function.
    pub far_from_edit: BTreeSet<CaseId>,
    /// Those that passed and ran none, while others of their program did.
    pub beside_edit: BTreeSet<CaseId>,
    /// Groups of tests, in each of which one has run an edited function.
    pub suspects: Vec<Vec<CaseId>>,
}

impl LightBuild {
    /// Runs the chosen tests of the new version: on so many `threads`, and with a `timeout` for each test,
    /// if the user said so. `advance` hears how many tests are done.
    pub fn run_first(
        &self,
        overlap: &Overlap,
        is_chosen: impl Fn(&CaseId) -> bool,
        threads: Option<usize>,
        timeout: Option<Duration>,
        mut advance: impl FnMut(usize),
    ) -> Result<FirstRun> {
        let (mut first, mut done) = (FirstRun::default(), 0);
        let at_once = threads.or(self.build.test_threads()).unwrap_or_else(cores);
        for mut tests in self.as_cargo.programs() {
            tests.retain(|test| is_chosen(&test.id));
            if tests.is_empty() {
                continue;
            }
            let began = Instant::now();
            let (mut ended, mut since) = (0, began);
            let is_stuck = |printed: &str, idle: Duration| {
                let now = printed.matches(" ... ").count();
                if now != std::mem::replace(&mut ended, now) {
                    since = Instant::now();
                }
                advance(done + now.min(tests.len()));
                let may_be_in_edit = || {
                    let passed = libtest::ended_with(printed, "ok");
                    let is_over = |line: &str| {
                        Entry::parse(line).is_some_and(|entry| {
                            entry.thread.is_none_or(|name| passed.contains(name))
                        })
                    };
                    !overlap.switch_log().lines().all(is_over)
                };
                since.elapsed() >= timeout.unwrap_or(PATIENCE)
                    || idle >= PATIENCE_WHILE_IDLE
                    || (since.elapsed() >= PATIENCE_AFTER_EDIT && may_be_in_edit())
            };
            let finished = Finished::run_into(
                overlap.results_file()?,
                &mut self.as_cargo.command(&tests, threads),
                Duration::MAX,
                is_stuck,
            )?;
            first.add(&tests, at_once, &finished, &overlap.take_switch_log()?);
            (first.longest, done) = (first.longest.max(began.elapsed()), done + tests.len());
            advance(done);
            // The tests must first run alone, which shows how long they may take.
            if finished.status.is_none() {
                break;
            }
        }
        Ok(first)
    }
}

impl FirstRun {
    fn add(&mut self, tests: &[&Test], threads: usize, finished: &Finished, log: &str) {
        let ids = || tests.iter().map(|test| &test.id);
        let passed = match finished.outcomes(tests) {
            Some(mut ended) => {
                self.failed.extend(ids().filter(|id| ended[id].outcome.is_failure()).cloned());
                self.ended.append(&mut ended);
                Vec::from_iter(ids().filter(|id| !self.failed.contains(id)))
            }
            None if finished.status.is_some() => return self.failed.extend(ids().cloned()),
            None => {
                let [passed, failed] =
                    ["ok", "FAILED"].map(|word| libtest::ended_with(&finished.stdout, word));
                self.failed.extend(ids().filter(|id| failed.contains(&*id.name)).cloned());
                Vec::from_iter(ids().filter(|id| passed.contains(&*id.name)))
            }
        };
        let names = Vec::from_iter(ids().map(|id| &*id.name));
        let Finished { process, stdout: printed, .. } = finished;
        let groups =
            ProgramRun { process: *process, tests: &names, threads, printed }.suspects(log);
        let suspects = BTreeSet::from_iter(groups.iter().flatten().map(|&at| &tests[at].id));
        let others = match log.is_empty() && finished.status.is_some() {
            true => &mut self.far_from_edit,
            false => &mut self.beside_edit,
        };
        others.extend(passed.into_iter().filter(|id| !suspects.contains(id)).cloned());
        let ids = |group: &Vec<usize>| group.iter().map(|&at| tests[at].id.clone()).collect();
        self.suspects.extend(groups.iter().map(ids));
    }
}

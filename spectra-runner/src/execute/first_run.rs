//! Runs each program of a light build once, as cargo does, and notes which tests run an edited function.
//! No other test can behave differently on the two versions, so no other needs to be recorded.

use super::libtest;
use super::plain::{Ended, Finished};
use crate::build::{LightBuild, Test};
use crate::error::Result;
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
    /// Those that are known to have run one.
    pub in_edit: BTreeSet<CaseId>,
}

/// The tests on whose own threads the edit ran, unless it also ran on a thread or in a process that any
/// test may have started.
fn tests_in<'l>(log: &'l str, process: u32, tests: &[&str]) -> Option<BTreeSet<&'l str>> {
    let (start, tests) = (format!("{process} "), BTreeSet::from_iter(tests));
    log.lines()
        .map(|line| {
            line.strip_prefix(&start).filter(|name| *name != "main" && tests.contains(name))
        })
        .collect()
}

impl LightBuild {
    /// Runs the new version on so many `threads`, and with a `timeout` for each test, if the user said so.
    /// `advance` hears how many tests are done.
    pub fn run_first(
        &self,
        threads: Option<usize>,
        timeout: Option<Duration>,
        mut advance: impl FnMut(usize),
    ) -> Result<FirstRun> {
        let (mut first, mut done) = (FirstRun::default(), 0);
        for tests in self.as_cargo.programs() {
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
                    let is_over =
                        |line: &str| line.split_once(' ').is_some_and(|own| passed.contains(own.1));
                    !self.switch_log().lines().all(is_over)
                };
                since.elapsed() >= timeout.unwrap_or(PATIENCE)
                    || idle >= PATIENCE_WHILE_IDLE
                    || (since.elapsed() >= PATIENCE_AFTER_EDIT && may_be_in_edit())
            };
            let finished = Finished::run(
                &mut self.as_cargo.command(&tests, threads),
                Duration::MAX,
                is_stuck,
            )?;
            first.add(&tests, &finished, &self.take_switch_log()?);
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
    fn add(&mut self, tests: &[&Test], finished: &Finished, log: &str) {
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
        let Some(in_edit) = tests_in(log, finished.process, &names) else { return };
        for id in passed {
            let group = match in_edit.contains(&*id.name) {
                true => &mut self.in_edit,
                false if in_edit.is_empty() && finished.status.is_some() => &mut self.far_from_edit,
                false => &mut self.beside_edit,
            };
            group.insert(id.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_tests_own_thread_speaks_for_one_test() {
        let tests = |log| super::tests_in(log, 7, &["a", "m::b", "main"]).map(Vec::from_iter);
        assert_eq!([tests(""), tests("7 m::b\n")], [Some(vec![]), Some(vec!["m::b"])]);
        assert_eq!(
            ["7 a\n7 \n", "7 pool\n", "77 a\n", "7 main\n"].map(tests),
            [None, None, None, None]
        );
    }
}

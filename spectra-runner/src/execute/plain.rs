//! Runs tests as cargo does: each program once, with all its tests in one process.

use super::libtest;
use crate::build::{Harness, PlainBuild, Test};
use crate::error::{Error, Result};
use crate::support::process::{Process, Spool};
use std::collections::BTreeMap;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use value_spectra::internal::{CaseId, Outcome};

/// After so many of a program's tests have ended its process, the rest get no outcome.
const MAX_CRASHES: usize = 8;

/// How a test ended under plain cargo.
#[derive(Clone, Debug)]
pub struct Ended {
    /// Passed, or a kind of failure.
    pub outcome: Outcome,
    /// What it said, if it failed.
    pub message: String,
}

/// How a process ended, unless it ran out of time, and what it printed.
struct Finished {
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl Finished {
    fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
        let (stdout, stderr) = (Spool::new()?, Spool::new()?);
        command.stdin(Stdio::null()).stdout(stdout.writer()?).stderr(stderr.writer()?);
        let status = Process::spawn(command)?.status_within(limit)?;
        let finished = Finished { status, stdout: stdout.text()?, stderr: stderr.text()? };
        if !finished.has_succeeded() {
            tracing::info!(?status, "a plain run failed:\n{}{}", finished.stdout, finished.stderr);
        }
        Ok(finished)
    }

    fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How a test ended that took the whole process with it.
    fn crash(&self) -> Ended {
        match self.status {
            None => Ended { outcome: Outcome::Timeout, message: self.stderr.clone() },
            Some(status) => Ended {
                outcome: Outcome::Crashed,
                message: format!("{}\nits process ended with {status}\n", self.stderr),
            },
        }
    }
}

impl PlainBuild {
    /// The tests that cargo would run, by their program.
    pub fn programs(&self) -> Vec<Vec<&Test>> {
        let tests = Vec::from_iter(self.tests.iter().filter(|test| test.excuse.is_none()));
        tests.chunk_by(|a, b| a.shares_process_with(b)).map(<[_]>::to_vec).collect()
    }

    /// Runs `tests`, which are of one program, on so many `threads` if the user said so.
    pub fn run_program(
        &self,
        tests: &[&Test],
        mut threads: Option<usize>,
        limit: Duration,
    ) -> Result<BTreeMap<CaseId, Ended>> {
        let (mut left, mut ended) = (tests.to_vec(), BTreeMap::new());
        // The test to blame for a crash that does not come again when the tests run one at a time.
        let mut suspect = None;
        while !left.is_empty() && ended.len() < MAX_CRASHES {
            let finished = Finished::run(&mut self.command(&left, threads), limit)?;
            let failures = match (&left[0].program.harness, finished.status) {
                _ if finished.has_succeeded() => Some(vec![]),
                (Harness::Libtest, Some(_)) => libtest::failures(&finished.stdout),
                (_, Some(status)) if status.code().is_some() => Some(vec![&*left[0].id.name]),
                _ => None,
            };
            if let Some(failures) = failures {
                ended.extend(left.iter().map(|Test { id, .. }| {
                    let has_failed = failures.contains(&&*id.name);
                    let said = [libtest::message(&finished.stdout, &id.name), &finished.stderr];
                    let message = said.into_iter().find(|text| has_failed && !text.is_empty());
                    let outcome = if has_failed { Outcome::Failed } else { Outcome::Passed };
                    (id.clone(), Ended { outcome, message: message.unwrap_or_default().to_owned() })
                }));
                ended.extend(suspect);
                break;
            }
            let line = |at: &usize| libtest::line_of(&finished.stdout, &left[*at].id.name);
            if threads.replace(1) == Some(1) || left.len() == 1 {
                let last_begun = (0..left.len()).max_by_key(line).unwrap_or_default();
                ended.insert(left.remove(last_begun).id.clone(), finished.crash());
                suspect = None;
            } else {
                let unfinished = (0..left.len()).find(|at| line(at).is_none()).unwrap_or_default();
                suspect = Some((left[unfinished].id.clone(), finished.crash()));
            }
        }
        Ok(ended)
    }

    fn command(&self, tests: &[&Test], threads: Option<usize>) -> Command {
        let mut command = tests[0].program.command();
        command.env_remove(self.runner_variable());
        if let Harness::Custom(arguments) = &tests[0].program.harness {
            command.args(arguments);
            return command;
        }
        command.args(threads.map(|threads| format!("--test-threads={threads}")));
        let own = self.tests.iter().filter(|test| test.shares_process_with(tests[0]));
        let selected = own.filter(|test| test.excuse.is_none()).count();
        if selected == tests.len() && self.options().partition.is_none() {
            command.args(libtest::in_usual_form(&self.options().test_arguments));
        } else {
            command
                .args(["--include-ignored", "--exact"])
                .args(tests.iter().map(|test| &test.id.name));
        }
        command
    }

    /// Has cargo run the doctests, if it would.
    pub fn run_doctests(
        &self,
        threads: Option<usize>,
        limit: Duration,
    ) -> Result<BTreeMap<CaseId, Ended>> {
        let Some(mut command) = self.doctest_command()? else { return Ok(BTreeMap::new()) };
        command.args(threads.map(|threads| format!("--test-threads={threads}")));
        command.args(libtest::in_usual_form(&self.options().test_arguments));
        let finished = Finished::run(&mut command, limit)?;
        let ended = BTreeMap::from_iter(self.doctests_in(&finished.stdout).into_iter().filter_map(
            |test| {
                let Harness::Judged(outcome, message) = &test.program.harness else { return None };
                Some((test.id, Ended { outcome: *outcome, message: message.clone() }))
            },
        ));
        let is_explained = ended.values().any(|each| each.outcome.is_failure());
        if finished.has_succeeded() || (finished.status.is_some() && is_explained) {
            return Ok(ended);
        }
        let late = format!("\nthey were ended after {} s", limit.as_secs());
        let output = finished.stderr + if finished.status.is_none() { &late } else { "" };
        Err(Error::Doctests { label: self.label.clone(), output })
    }
}

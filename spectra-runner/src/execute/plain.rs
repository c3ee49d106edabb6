//! Runs tests as cargo does: each program once, with all its tests in one process.

use super::libtest;
use crate::build::{Harness, PlainBuild, Test};
use crate::error::{Error, Result};
use crate::support::process::{Activity, Process, Spool};
use std::collections::BTreeMap;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;
use value_spectra::internal::{CaseId, Outcome};

/// After so many of a program's tests have ended its process, the rest get no outcome.
const MAX_CRASHES: usize = 8;
/// How often the output of a long run is read.
const LOOK_EVERY: Duration = Duration::from_secs(5);
/// The limit for all doctests together, where the user gave none.
const DOCTESTS_TIME: Duration = Duration::from_secs(3600);

/// How a test ended under plain cargo.
#[derive(Clone, Debug)]
pub struct Ended {
    /// Passed, or a kind of failure.
    pub outcome: Outcome,
    /// What it said, if it failed.
    pub message: String,
}

/// How a process ended, unless it ran out of time, and what it printed.
pub(super) struct Finished {
    /// Its number while it ran.
    pub process: u32,
    pub status: Option<ExitStatus>,
    pub stdout: String,
    stderr: String,
}

impl Finished {
    /// It is ended after `limit`, or as soon as what it has printed, and how long it has been idle, show that
    /// it `is_stuck`.
    pub fn run(
        command: &mut Command,
        limit: Duration,
        is_stuck: impl FnMut(&str, Duration) -> bool,
    ) -> Result<Finished> {
        Finished::run_into(NamedTempFile::new()?, command, limit, is_stuck)
    }

    /// The same, with a file for its standard output.
    pub fn run_into(
        stdout: NamedTempFile,
        command: &mut Command,
        limit: Duration,
        mut is_stuck: impl FnMut(&str, Duration) -> bool,
    ) -> Result<Finished> {
        let (stderr, began) = (Spool::new()?, Instant::now());
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.writer()?);
        let printed =
            || fs_err::read(&stdout).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let process = Process::spawn(command)?;
        let mut activity = Activity::of(&process);
        let status = loop {
            let status = process.status_within(LOOK_EVERY.min(limit))?;
            if status.is_some() || began.elapsed() >= limit {
                break status;
            }
            activity.look();
            if is_stuck(&printed()?, activity.idle_time()) {
                break None;
            }
        };
        let number = process.id();
        drop(process);
        let finished =
            Finished { process: number, status, stdout: printed()?, stderr: stderr.text()? };
        if !finished.has_succeeded() {
            tracing::info!(?status, "a plain run failed:\n{}{}", finished.stdout, finished.stderr);
        }
        Ok(finished)
    }

    pub fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How each of the `tests` that it ran has ended, unless one took the whole process with it.
    pub fn outcomes(&self, tests: &[&Test]) -> Option<BTreeMap<CaseId, Ended>> {
        let failures = match (&tests[0].program.harness, self.status?) {
            (_, status) if status.success() => vec![],
            (Harness::Libtest, _) => libtest::failures(&self.stdout)?,
            (_, status) => status.code().map(|_| vec![&*tests[0].id.name])?,
        };
        let ended = |name: &str| {
            if !failures.contains(&name) {
                return Ended { outcome: Outcome::Passed, message: String::new() };
            }
            let own = libtest::message(&self.stdout, name);
            let message = if own.is_empty() { &self.stderr } else { own };
            Ended { outcome: Outcome::Failed, message: message.to_owned() }
        };
        Some(tests.iter().map(|test| (test.id.clone(), ended(&test.id.name))).collect())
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
            let finished = Finished::run(&mut self.command(&left, threads), limit, |_, _| false)?;
            if let Some(outcomes) = finished.outcomes(&left) {
                ended.extend(outcomes.into_iter().chain(suspect));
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

    pub(super) fn command(&self, tests: &[&Test], threads: Option<usize>) -> Command {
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
            command.args(self.options().libtest_arguments());
        } else {
            command
                .args(["--include-ignored", "--exact"])
                .args(tests.iter().map(|test| &test.id.name));
        }
        command
    }

    /// Has cargo run the doctests, if it would. Unless the user gave a `limit` for them all, one that
    /// libtest says has run for a minute is taken to hang.
    pub fn run_doctests(
        &self,
        threads: Option<usize>,
        limit: Option<Duration>,
    ) -> Result<BTreeMap<CaseId, Ended>> {
        let Some(mut command) = self.doctest_command()? else { return Ok(BTreeMap::new()) };
        command.args(threads.map(|threads| format!("--test-threads={threads}")));
        command.args(self.options().libtest_arguments());
        let finished = match limit {
            Some(limit) => Finished::run(&mut command, limit, |_, _| false),
            None => Finished::run(&mut command, DOCTESTS_TIME, |text, _| {
                text.contains(libtest::IS_SLOW)
            }),
        }?;
        // The line of a slow test is no result, unless the run was ended there.
        let slow = if finished.status.is_none() { " ... TIMEOUT" } else { "" };
        let tests = self.doctests_in(&finished.stdout.replace(libtest::IS_SLOW, slow));
        let ended = BTreeMap::from_iter(tests.into_iter().filter_map(|test| {
            let Harness::Judged(outcome, message) = &test.program.harness else { return None };
            Some((test.id, Ended { outcome: *outcome, message: message.clone() }))
        }));
        let cause = if finished.status.is_none() { Outcome::Timeout } else { Outcome::Failed };
        if finished.has_succeeded() || ended.values().any(|each| each.outcome == cause) {
            return Ok(ended);
        }
        let late = if finished.status.is_none() {
            "\nthey ran out of time; `--timeout` gives them more"
        } else {
            ""
        };
        Err(Error::Doctests { label: self.label.clone(), output: finished.stderr + late })
    }
}

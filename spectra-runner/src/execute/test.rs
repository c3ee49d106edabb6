//! Runs one test in a process of its own, so that a crash or a static stays with its test.

use super::attempt::Attempt;
use super::launch::{Launched, STDOUT};
use super::program;
use crate::build::{Build, Harness, Test};
use crate::error::Result;
use std::io::SeekFrom;
use std::process::ExitStatus;
use value_spectra::internal::{Journal, Outcome, Run};

const MAX_STDOUT: u64 = 1 << 20;
/// How libtest exits when a test fails.
const TEST_FAILED: i32 = 101;

impl Build {
    /// Runs `test`, or gives its excuse.
    pub fn run(&self, test: &Test, attempt: &Attempt) -> Result<Run> {
        if let Some(excuse) = test.excuse {
            return Ok(Run::new(excuse, Journal::default()));
        }
        let (harness, name) = (&test.program.harness, &test.id.name);
        let mut launched = Launched::new(self, &test.program, attempt)?;
        match harness {
            Harness::Libtest => {
                launched.command.args([
                    "--include-ignored",
                    "--nocapture",
                    "--format=terse",
                    "--color=never",
                ]);
                launched.command.args(["--test-threads=1", "--exact", name]).args(&attempt.after);
            }
            Harness::Custom(arguments) => _ = launched.command.args(arguments),
            Harness::MustPanic => {}
            Harness::Binary(binary, arguments) => {
                let input = test.input.as_ref().expect("a service is not run as a test");
                return program::run(launched, binary, arguments, input);
            }
        }
        let (status, mut run) = launched.finish(name)?;
        let printed = launched.read(STDOUT, SeekFrom::Start(0), MAX_STDOUT)?;
        (run.outcome, run.after) = (outcome(status, harness), attempt.after.clone());
        // The exit status does not say which of several tests failed.
        if run.outcome == Outcome::Failed && !run.after.is_empty() && !has_failed(&launched, name)?
        {
            run.outcome = Outcome::Passed;
        }
        run.stdout = match harness {
            Harness::Libtest => without_harness_lines(&printed, name).to_owned(),
            _ => printed,
        };
        if run.outcome.is_failure() {
            run.stderr = launched.last_errors()?;
        }
        Ok(run)
    }
}

/// Whether libtest's closing list of failures has `name`, or there is no such list.
fn has_failed(launched: &Launched<'_>, name: &str) -> Result<bool> {
    let tail = launched.tail(STDOUT, MAX_STDOUT)?;
    Ok(tail
        .rsplit_once("\nfailures:\n")
        .is_none_or(|list| list.1.lines().any(|line| line.trim() == name)))
}

fn outcome(status: Option<ExitStatus>, harness: &Harness) -> Outcome {
    match (status.map(|status| status.code()), harness) {
        (None, _) => Outcome::Timeout,
        (Some(Some(0)), Harness::MustPanic) => Outcome::Failed,
        (Some(Some(0)), _) | (_, Harness::MustPanic) => Outcome::Passed,
        (Some(Some(TEST_FAILED)), _) | (Some(Some(_)), Harness::Custom(_)) => Outcome::Failed,
        _ => Outcome::Crashed,
    }
}

/// What the test itself printed, between libtest's opening and closing lines.
fn without_harness_lines<'p>(printed: &'p str, name: &str) -> &'p str {
    let own = printed
        .split_once("running ")
        .and_then(|rest| rest.1.split_once('\n'))
        .map_or(printed, |split| split.1);
    let end = own
        .rfind(&format!("{name} --- FAILED\n"))
        .or(own.rfind(".\ntest result: ok."))
        .or(own.find("\nfailures:\n"));
    &own[..end.unwrap_or(own.len())]
}

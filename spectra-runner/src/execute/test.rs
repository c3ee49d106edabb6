//! Runs one test in a process of its own, so that a crash or a static stays with its test.

use super::attempt::{Attempt, Detail};
use super::launch::{Launched, STDERR, STDOUT, SUMS};
use super::{libtest, program};
use crate::build::{Build, Harness, Test};
use crate::error::Result;
use crate::support::files;
use fs_err as fs;
use std::io::SeekFrom;
use std::process::ExitStatus;
use std::time::Duration;
use value_spectra::internal::{Journal, Outcome, Run, Sums, variable};

const MAX_STDOUT: u64 = 1 << 20;
/// In milliseconds.
const PRINTING_GRACE: u64 = 1000;
/// How libtest exits when a test fails.
const TEST_FAILED: i32 = 101;

impl Build {
    /// Runs `test`, or gives its excuse.
    pub fn run(&self, test: &Test, attempt: &Attempt) -> Result<Run> {
        if let Some(excuse) = test.excuse {
            return Ok(Run::new(excuse, Journal::default()));
        }
        Build::run_launched(test, attempt, &mut Launched::new(self, &test.program, attempt)?)
    }

    /// Runs `test` once more, so that the values of `run` can be shown as their types print them.
    pub fn print_values(&self, test: &Test, attempt: &Attempt, run: &mut Run) -> Result<()> {
        // A type's text may hold what the user chose to leave out.
        if self.concealed.is_empty()
            && !self.redacts
            && attempt.detail != Detail::Off
            && run.outcome != Outcome::Timeout
        {
            // Formatting may wait for a lock. What was printed until then still serves.
            let timeout = Duration::from_millis(4 * run.millis + PRINTING_GRACE);
            run.learn_texts(
                self.run(test, &Attempt { detail: Detail::Printed, timeout, ..attempt.clone() })?,
            );
        }
        Ok(())
    }

    /// Runs `test` with functions that are watched and none that is lifted, so that it sums their calls.
    pub fn sum(&self, test: &Test, attempt: &Attempt) -> Result<(Run, Sums)> {
        let (mut launched, mut sums) =
            (Launched::new(self, &test.program, attempt)?, Sums::default());
        let run = Build::run_launched(test, attempt, &mut launched)?;
        for file in files::list(&launched.folder().join(SUMS)) {
            sums.add_process(&fs::read(file.path())?);
        }
        Ok((run, sums))
    }

    fn run_launched(test: &Test, attempt: &Attempt, launched: &mut Launched<'_>) -> Result<Run> {
        let (harness, name) = (&test.program.harness, &test.id.name);
        match harness {
            Harness::Libtest => {
                launched.command.args([
                    "--include-ignored",
                    "--nocapture",
                    "--format=terse",
                    "--color=never",
                ]);
                launched.command.args(["--test-threads=1", "--exact", name]).args(&attempt.after);
                let errors =
                    (attempt.detail != Detail::Off).then(|| launched.folder().join(STDERR));
                launched
                    .command
                    .envs(errors.map(|file| (variable::ERRORS.trim_end_matches('\0'), file)));
            }
            Harness::Custom(arguments) => _ = launched.command.args(arguments),
            Harness::MustPanic => {}
            Harness::Judged(outcome, said) => {
                let mut run = Run::new(*outcome, Journal::default());
                run.stderr = launched.without_scratch_paths(said);
                return Ok(run);
            }
            Harness::Binary(binary, arguments) => {
                let input = test.input.as_ref().expect("a service is not run as a test");
                return program::run(launched, &test.id, binary, arguments, input);
            }
        }
        let (status, mut run) = launched.finish(&test.id)?;
        (run.outcome, run.after) = (outcome(status, harness), attempt.after.clone());
        // The exit status does not say which of several tests failed.
        if run.outcome == Outcome::Failed && !run.after.is_empty() && !has_failed(launched, name)? {
            run.outcome = Outcome::Passed;
        }
        run.stdout = printed(launched, matches!(harness, Harness::Libtest).then_some(name))?;
        let errors = launched.last_errors()?;
        // A test that passes may have caught a panic.
        if run.outcome.is_failure() || errors.contains(" panicked at ") {
            run.stderr = errors;
        }
        if let (Outcome::Crashed, Some(status)) = (run.outcome, status) {
            run.stderr += &format!("\nits process ended with {status}\n");
        }
        let (outcome, errors) = (run.outcome, &run.stderr);
        tracing::debug!(test = name, ?outcome, millis = run.millis, ?attempt, ?errors, "ran");
        Ok(run)
    }
}

/// Whether libtest's closing list of failures has `name`, or there is no such list.
fn has_failed(launched: &Launched<'_>, name: &str) -> Result<bool> {
    let tail = launched.tail(STDOUT, MAX_STDOUT)?;
    Ok(libtest::failures(&tail).is_none_or(|failures| failures.contains(&name)))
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

/// What the test itself printed: its start, and a hash of the rest. libtest's lines for the test
/// with this `name` are left out.
fn printed(launched: &Launched<'_>, name: Option<&String>) -> Result<String> {
    let mut length = fs::metadata(launched.folder().join(STDOUT))?.len();
    if let Some(name) = name {
        let tail = launched.tail(STDOUT, MAX_STDOUT)?;
        let end = tail
            .rfind(&format!("{name} --- FAILED\n"))
            .or(tail.rfind(".\ntest result: ok."))
            .or(tail.find("\nfailures:\n"));
        length = length.saturating_sub(end.map_or(0, |end| tail.len() - end) as u64);
    }
    let mut text = launched.read(STDOUT, SeekFrom::Start(0), length.min(MAX_STDOUT))?;
    if length > MAX_STDOUT {
        text = format!("{text}\n{}", launched.hash(STDOUT, MAX_STDOUT..length)?);
    }
    let own = text
        .split_once("running ")
        .and_then(|rest| rest.1.split_once('\n'))
        .filter(|_| name.is_some());
    Ok(own.map_or(&*text, |split| split.1).to_owned())
}

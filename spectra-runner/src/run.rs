//! Runs one test in a process of its own, so that a crash or a static stays with its test.

use crate::build::Build;
use crate::error::{Doing, Error, Result};
use crate::targets::{Harness, Test};
use crate::{process, shim};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use value_spectra::internal::{Journal, Outcome, Run, variable};

const MAX_STDOUT: u64 = 1 << 20;
const MAX_STDERR: u64 = 16 << 10;
/// Wrapped functions have larger frames. This is four times the default.
const STACK: &str = "8388608";
/// How libtest exits when a test fails.
const TEST_FAILED: i32 = 101;

/// How much of a run is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    /// All that can be seen.
    #[default]
    Full,
    /// Values by their structure alone: no `Debug` runs.
    Structure,
    /// Calls without their values.
    Calls,
    /// Nothing.
    Off,
}

/// How to run a test once.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// What its random numbers come from, unless they are to be real.
    pub seed: Option<u64>,
    /// When to end it.
    pub timeout: Duration,
    /// How much to record.
    pub detail: Detail,
    /// The calls that get a larger budget.
    pub focus: Vec<String>,
}

impl Build {
    /// Runs `test`, or gives its excuse.
    pub fn run(&self, test: &Test, attempt: &Attempt) -> Result<Run> {
        if let Some(excuse) = test.excuse {
            return Ok(Run::new(excuse, Journal::default()));
        }
        let folder = tempfile::tempdir_in(&self.runs).doing("create a folder in", &self.runs)?;
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.path().join(name));
        let mut command = self.command(test, attempt, folder.path());
        command
            .stdout(File::create(&stdout).doing("create", &stdout)?)
            .stderr(File::create(&stderr).doing("create", &stderr)?);
        let start = Instant::now();
        let status = process::status_within(&mut command, attempt.timeout)?;
        let millis = start.elapsed().as_millis() as u64;
        let harness = &test.program.harness;
        let mut run = Run::new(outcome(status, harness), journal(folder.path(), test)?);
        let printed = self.read(&stdout, SeekFrom::Start(0), MAX_STDOUT)?;
        run.stdout = if matches!(harness, Harness::Libtest) {
            without_harness_lines(&printed, &test.id.name)
        } else {
            &printed
        }
        .to_owned();
        if run.outcome.is_failure() {
            let length = fs::metadata(&stderr).doing("read", &stderr)?.len();
            run.stderr =
                self.read(&stderr, SeekFrom::Start(length.saturating_sub(MAX_STDERR)), MAX_STDERR)?;
        }
        (run.seed, run.millis) = (attempt.seed, millis);
        Ok(run)
    }

    fn command(&self, test: &Test, attempt: &Attempt, folder: &Path) -> Command {
        let mut command = test.program.command();
        match &test.program.harness {
            Harness::Libtest => command.args([
                "--exact",
                &test.id.name,
                "--include-ignored",
                "--nocapture",
                "--format=terse",
                "--color=never",
            ]),
            Harness::Custom(arguments) => command.args(arguments),
            Harness::MustPanic => &mut command,
        };
        if !test.program.launch.variables.iter().any(|variable| variable.0 == "RUST_MIN_STACK") {
            command.env("RUST_MIN_STACK", STACK);
        }
        // A test that runs cargo must still get the recorder, but its programs must really run.
        command
            .env_remove(&self.runner_variable)
            .env_remove(shim::DOCTEST_LOG)
            .env("INSTA_UPDATE", "no")
            .env("SPECTRA_UPDATE", "no");
        let light = match attempt.detail {
            Detail::Structure => "structure",
            Detail::Calls => "calls",
            Detail::Full | Detail::Off => "",
        };
        let settings: [(&str, std::ffi::OsString); 8] = [
            (variable::CONCEALED, self.concealed.join(",").into()),
            (
                variable::JOURNAL,
                if attempt.detail == Detail::Off { "".into() } else { folder.into() },
            ),
            (variable::SEED, attempt.seed.map(|seed| seed.to_string()).unwrap_or_default().into()),
            (variable::EXHAUSTIVE, if self.exhaustive { "1" } else { "" }.into()),
            (variable::LIGHT, light.into()),
            (variable::FOCUS, attempt.focus.join(",").into()),
            (variable::TREE, self.scratch.tree.clone().into()),
            (variable::TARGET, self.scratch.target.clone().into()),
        ];
        command.envs(settings.map(|(name, value)| (name.trim_end_matches('\0'), value)));
        command
    }

    /// A part of a test's output, with scratch paths named as the recorder names them.
    fn read(&self, path: &Path, from: SeekFrom, limit: u64) -> Result<String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|mut file| {
                file.seek(from).and_then(|_| file.take(limit).read_to_end(&mut bytes))
            })
            .doing("read", path)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text
            .replace(&*self.scratch.tree.to_string_lossy(), "$TREE")
            .replace(&*self.scratch.target.to_string_lossy(), "$TARGET"))
    }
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

/// Joins the journals of the test's process and of those that it started.
fn journal(folder: &Path, test: &Test) -> Result<Journal> {
    let mut journal = Journal::default();
    for process in 0.. {
        let path = folder.join(process.to_string());
        let Ok(file) = fs::metadata(&path) else { break };
        if file.permissions().readonly() {
            return Err(Error::Journal(test.id.name.clone()));
        }
        File::open(&path)
            .and_then(|file| journal.add_process(process, file))
            .doing("read", &path)?;
    }
    Ok(journal)
}

/// What the test itself printed, between libtest's opening and closing lines.
fn without_harness_lines<'p>(printed: &'p str, name: &str) -> &'p str {
    let own = printed.split_once("running 1 test\n").map_or(printed, |split| split.1);
    let end = own.rfind(&format!("{name} --- FAILED\n")).or(own.rfind(".\ntest result: ok."));
    &own[..end.unwrap_or(own.len())]
}

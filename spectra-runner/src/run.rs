//! Runs one test in a process of its own, so that a crash or a static stays with its test.

use crate::build::Build;
use crate::error::{Doing, Error, Result};
use crate::targets::{Harness, Program, Test};
use crate::{process, shim};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use value_spectra::internal::{Journal, Outcome, Run, variable};

pub(crate) const STDOUT: &str = "stdout";
pub(crate) const STDERR: &str = "stderr";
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
    /// The tests to run before it in its process. Their names sort before its own.
    pub after: Vec<String>,
}

impl Attempt {
    /// Alone, and fully recorded.
    pub fn new(seed: Option<u64>, timeout: Duration) -> Attempt {
        Attempt { seed, timeout, detail: Detail::Full, focus: vec![], after: vec![] }
    }
}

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
                return crate::program::run(launched, binary, arguments, input);
            }
        }
        let (status, mut run) = launched.finish(name)?;
        let printed = launched.read(STDOUT, SeekFrom::Start(0), MAX_STDOUT)?;
        (run.outcome, run.after) = (outcome(status, harness), attempt.after.clone());
        // The exit status does not say which of several tests failed.
        if run.outcome == Outcome::Failed && !run.after.is_empty() && !launched.has_failed(name)? {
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

    fn command(&self, program: &Program, attempt: &Attempt, folder: &Path) -> Command {
        let mut command = program.command();
        if !program.launch.variables.iter().any(|variable| variable.0 == "RUST_MIN_STACK") {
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
}

/// A process to start, and the folder for its journals and output.
pub(crate) struct Launched<'b> {
    pub command: Command,
    build: &'b Build,
    attempt: Attempt,
    folder: TempDir,
}

impl<'b> Launched<'b> {
    pub fn new(build: &'b Build, program: &Program, attempt: &Attempt) -> Result<Launched<'b>> {
        let folder = tempfile::tempdir_in(&build.runs).doing("create a folder in", &build.runs)?;
        let create = |name| File::create(folder.path().join(name)).doing("write to", &folder);
        let mut command = build.command(program, attempt, folder.path());
        command.stdin(Stdio::null()).stdout(create(STDOUT)?).stderr(create(STDERR)?);
        Ok(Launched { command, build, attempt: attempt.clone(), folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs the process to its end. The run has no outcome or output yet.
    pub fn finish(&mut self, name: &str) -> Result<(Option<ExitStatus>, Run)> {
        let start = Instant::now();
        let status = process::status_within(&mut self.command, self.attempt.timeout)?;
        let millis = start.elapsed().as_millis() as u64;
        let mut run = Run::new(Outcome::Absent, journal(self.folder(), name)?);
        (run.seed, run.millis) = (self.attempt.seed, millis);
        Ok((status, run))
    }

    pub fn last_errors(&self) -> Result<String> {
        self.tail(STDERR, MAX_STDERR)
    }

    /// Whether libtest's closing list of failures has `name`, or there is no such list.
    fn has_failed(&self, name: &str) -> Result<bool> {
        let tail = self.tail(STDOUT, MAX_STDOUT)?;
        Ok(tail
            .rsplit_once("\nfailures:\n")
            .is_none_or(|list| list.1.lines().any(|line| line.trim() == name)))
    }

    fn tail(&self, file: &str, limit: u64) -> Result<String> {
        let length = fs::metadata(self.folder().join(file)).doing("read", self.folder())?.len();
        self.read(file, SeekFrom::Start(length.saturating_sub(limit)), limit)
    }

    /// A part of its output.
    fn read(&self, file: &str, from: SeekFrom, limit: u64) -> Result<String> {
        let (path, mut bytes) = (self.folder().join(file), Vec::new());
        File::open(&path)
            .and_then(|mut file| {
                file.seek(from).and_then(|_| file.take(limit).read_to_end(&mut bytes))
            })
            .doing("read", &path)?;
        Ok(self.without_scratch_paths(&String::from_utf8_lossy(&bytes)))
    }

    /// Names them as the recorder does.
    pub fn without_scratch_paths(&self, text: &str) -> String {
        let scratch = &self.build.scratch;
        text.replace(&*scratch.tree.to_string_lossy(), "$TREE")
            .replace(&*scratch.target.to_string_lossy(), "$TARGET")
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
pub(crate) fn journal(folder: &Path, name: &str) -> Result<Journal> {
    let mut journal = Journal::default();
    for process in 0.. {
        let path = folder.join(process.to_string());
        let Ok(file) = fs::metadata(&path) else { break };
        if file.permissions().readonly() {
            return Err(Error::Journal(name.to_owned()));
        }
        File::open(&path)
            .and_then(|file| journal.add_process(process, file))
            .doing("read", &path)?;
    }
    Ok(journal)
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

//! Runs a test that explores on many inputs, with as few processes as its crashes allow.

use super::attempt::{Attempt, Detail};
use super::confine;
use super::launch::Launched;
use crate::build::{Build, Test};
use crate::error::Result;
use crate::support::process::Process;
use fs_err as fs;
use std::process::Stdio;
use std::time::Duration;
use value_spectra::internal::batch::{
    Batch, Ending, INPUTS, OUT_OF_TIME, REPORTS, Report, STARTS, Start, Wire,
};
use value_spectra::internal::variable;

/// Of memory, and of each file. A varied number often asks for more, so a low limit saves time.
const MAX_BYTES: u64 = 256 << 20;
/// A batch is cut short once so many of its processes have died, since each costs as much as many inputs.
const MAX_DEATHS: usize = 6;

impl Build {
    /// How `test` starts the programs of a build with probes, each with the variables that the test sets itself.
    pub fn starts(&self, test: &Test, attempt: &Attempt) -> Result<Vec<Start>> {
        let attempt = Attempt { detail: Detail::Off, ..attempt.clone() };
        let mut launched = Launched::new(self, &test.program, &attempt)?;
        let folder = launched.folder().to_owned();
        (launched.command.args(["--exact", &test.id.name]))
            .env(variable::BATCH.trim_end_matches('\0'), &folder)
            .env(variable::STARTER.trim_end_matches('\0'), &test.program.launch.program);
        launched.finish(&test.id)?;
        // A test that starts no program leaves no file.
        let written = fs::read(folder.join(STARTS)).unwrap_or_default();
        let mut unread = &written[..];
        let mut starts = Vec::from_iter(std::iter::from_fn(|| Start::take(&mut unread)));
        let is_inherited = |(name, value): &(String, String)| {
            let mut given = launched.command.get_envs();
            given.any(|each| each == (name.as_ref(), Some(value.as_ref())))
        };
        starts.iter_mut().for_each(|start| start.variables.retain(|each| !is_inherited(each)));
        Ok(starts)
    }

    /// A report on each of the first inputs of `batch`, and mostly on all. `attempt` gives the seed,
    /// and says whether the process is confined.
    pub fn run_batch(&self, test: &Test, batch: &Batch, attempt: &Attempt) -> Result<Vec<Report>> {
        let (mut reports, attempt) =
            (Vec::new(), Attempt { detail: Detail::Off, ..attempt.clone() });
        for _ in 0..MAX_DEATHS {
            let (rest, mut bytes) =
                (Batch { inputs: batch.inputs[reports.len()..].to_vec(), ..*batch }, Vec::new());
            let mut launched = Launched::new(self, &test.program, &attempt)?;
            let folder = launched.folder().to_owned();
            rest.put(&mut bytes);
            fs::write(folder.join(INPUTS), bytes)?;
            let command = launched.command.args([
                "--nocapture",
                "--test-threads=1",
                "--exact",
                &test.id.name,
            ]);
            command
                .env(variable::BATCH.trim_end_matches('\0'), &folder)
                .env("TMPDIR", &folder)
                .env("RUST_BACKTRACE", "0");
            command.stdout(Stdio::null()).stderr(Stdio::null());
            let process = if attempt.is_confined {
                confine::spawn(command, &[&folder], MAX_BYTES)
            } else {
                Process::spawn(command)
            }?;
            let status =
                process.status_within(attempt.timeout + Duration::from_millis(batch.limits[1]))?;
            // The test may have removed the file, or died before it made one.
            let written = fs::read(folder.join(REPORTS)).unwrap_or_default();
            let mut unread = &written[..];
            reports
                .extend(std::iter::from_fn(|| Report::take(&mut unread)).take(rest.inputs.len()));
            if reports.len() < batch.inputs.len() {
                let is_ended = status.is_none_or(|status| status.code() == Some(OUT_OF_TIME));
                reports.push(Report {
                    ending: if is_ended { Ending::Unfinished } else { Ending::Crashed },
                    ..Report::default()
                });
            }
            if reports.len() == batch.inputs.len() || status.is_none() {
                break;
            }
        }
        Ok(reports)
    }
}

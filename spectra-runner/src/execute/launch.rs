//! Starts one recorded process, in a folder of its own, and reads what it leaves there.

use super::attempt::{Attempt, Detail};
use super::confine;
use crate::build::{Build, DOCTEST_LOG, Program};
use crate::cache::hash;
use crate::checkout::Slot;
use crate::error::{Error, Result};
use crate::support::files;
use crate::support::process::Process;
use fs_err::{self as fs, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;
use tempfile::TempDir;
use value_spectra::internal::{CaseId, Journal, Outcome, REACHED, Run, digest, mix, variable};

pub(crate) const STDOUT: &str = "stdout";
pub(crate) const STDERR: &str = "stderr";
pub(crate) const SUMS: &str = "sums";
const MAX_CONFINED_MEMORY: u64 = 4 << 30;
const MAX_STDERR: u64 = 16 << 10;
/// Wrapped functions have larger frames. This is four times the default.
const STACK: &str = "8388608";

impl Build {
    fn command(&self, program: &Program, attempt: &Attempt, folder: &Path) -> Command {
        let mut command = program.command();
        if !program.launch.variables.iter().any(|variable| variable.0 == "RUST_MIN_STACK") {
            command.env("RUST_MIN_STACK", STACK);
        }
        // A test that runs cargo must still get the recorder, but its programs must really run.
        command
            .env_remove(&self.runner_variable)
            .env_remove(DOCTEST_LOG)
            .env("INSTA_UPDATE", "no")
            .env("SPECTRA_UPDATE", "no");
        let lifted =
            Vec::from_iter(attempt.lifted.iter().map(|(key, buckets)| format!("{key}:{buckets}")));
        let detail = match attempt.detail {
            Detail::Printed => "printed",
            Detail::Bold => "bold",
            Detail::Calls => "calls",
            Detail::Harmless | Detail::Off => "",
        };
        // A test that watches a folder may fail if its files are read, and is then run without values.
        let reads_files = self.observes_files && attempt.detail != Detail::Calls;
        let settings: [(&str, std::ffi::OsString); 15] = [
            (variable::RECORDS_TOO, if attempt.records_too { "1" } else { "" }.into()),
            (variable::VERSION, self.switch.map_or("", Slot::name).into()),
            (
                variable::VARIANTS,
                Vec::from_iter(
                    attempt.variants.iter().map(|(switch, way)| format!("{switch}:{way}")),
                )
                .join(",")
                .into(),
            ),
            (variable::CONCEALED, self.concealed.join(",").into()),
            (
                variable::JOURNAL,
                if attempt.detail == Detail::Off { "".into() } else { folder.into() },
            ),
            (variable::SEED, attempt.seed.map(|seed| seed.to_string()).unwrap_or_default().into()),
            (variable::EXHAUSTIVE, if self.exhaustive { "1" } else { "" }.into()),
            (variable::FILES, if reads_files { "1" } else { "" }.into()),
            (variable::DETAIL, detail.into()),
            (variable::WATCHED, attempt.watched.join(",").into()),
            (variable::LIFTED, lifted.join(",").into()),
            (variable::SUMS, folder.join(SUMS).into()),
            (variable::FOCUS, attempt.focus.join(",").into()),
            (variable::TREE, spellings(&self.scratch.tree).join("\n").into()),
            (variable::TARGET, spellings(&self.scratch.target).join("\n").into()),
        ];
        command.envs(settings.map(|(name, value)| (name.trim_end_matches('\0'), value)));
        command
    }

    /// What replaces the scratch paths in a text.
    fn renaming(&self) -> impl Fn(&str) -> String {
        let places = [(&self.scratch.target, "$TARGET"), (&self.scratch.tree, "$TREE")];
        let names = Vec::from_iter(places.into_iter().flat_map(|(path, name)| {
            spellings(path).into_iter().map(move |spelling| (spelling, name))
        }));
        move |text| {
            let found = names.iter().filter(|each| text.contains(&each.0));
            found.fold(text.to_owned(), |text, (spelling, name)| text.replace(spelling, name))
        }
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
        let folder = tempfile::tempdir_in(&build.runs)?;
        if !attempt.watched.is_empty() {
            fs::create_dir(folder.path().join(SUMS))?;
        }
        let create = |name| File::create(folder.path().join(name)).map(File::into_file);
        let mut command = build.command(program, attempt, folder.path());
        command.stdin(Stdio::null()).stdout(create(STDOUT)?).stderr(create(STDERR)?);
        Ok(Launched { command, build, attempt: attempt.clone(), folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn spawn(&mut self, test: &CaseId) -> Result<Process> {
        if !self.attempt.is_confined {
            return Process::spawn(&mut self.command);
        }
        // One test never runs twice at once, so each run can have the same path, which then is no difference.
        let own = format!("confined-{:08x}", hash(test) as u32);
        let (temporary, scratch) = (self.build.runs.join(own), &self.build.scratch);
        files::remove(&temporary)?;
        fs::create_dir(&temporary)?;
        confine::spawn(
            self.command.env("TMPDIR", &temporary),
            &[self.folder.path(), &temporary, &scratch.tree, &scratch.target],
            MAX_CONFINED_MEMORY,
        )
    }

    /// Runs the process to its end. The run has no outcome or output yet.
    pub fn finish(&mut self, test: &CaseId) -> Result<(Option<ExitStatus>, Run)> {
        let start = Instant::now();
        let Attempt { timeout, idle_limit, .. } = self.attempt;
        let status = self.spawn(test)?.status_while_busy(timeout, idle_limit)?;
        let millis = start.elapsed().as_millis() as u64;
        // No file is made until a probe is passed.
        let reached = fs::read(self.folder().join(REACHED)).unwrap_or_default();
        let numbers = reached.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        self.build
            .reached
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
            .extend(numbers);
        let mut run = Run::new(Outcome::Absent, journal(self.folder(), &test.name)?);
        (run.seed, run.millis) = (self.attempt.seed, millis);
        Ok((status, run))
    }

    pub fn last_errors(&self) -> Result<String> {
        self.tail(STDERR, MAX_STDERR)
    }

    pub fn tail(&self, file: &str, limit: u64) -> Result<String> {
        let length = fs::metadata(self.folder().join(file))?.len();
        self.read(file, SeekFrom::Start(length.saturating_sub(limit)), limit)
    }

    /// A part of its output.
    pub fn read(&self, file: &str, from: SeekFrom, limit: u64) -> Result<String> {
        let (path, mut bytes) = (self.folder().join(file), Vec::new());
        File::open(&path).and_then(|mut file| {
            file.seek(from).and_then(|_| file.take(limit).read_to_end(&mut bytes))
        })?;
        Ok(self.without_scratch_paths(&String::from_utf8_lossy(&bytes)))
    }

    /// A line that stands for so many bytes of its output, which are too many to keep.
    pub fn hash(&self, file: &str, bytes: Range<u64>) -> Result<String> {
        let (path, mut hash) = (self.folder().join(file), 0);
        let mut file = File::open(&path)?;
        file.seek(SeekFrom::Start(bytes.start))?;
        let without_scratch_paths = self.build.renaming();
        for line in BufReader::new(file.take(bytes.end - bytes.start)).split(b'\n') {
            let line = without_scratch_paths(&String::from_utf8_lossy(&line?));
            hash = mix(hash, digest(line.as_bytes()));
        }
        Ok(format!("<{} more bytes with the hash {hash:016x}>", bytes.end - bytes.start))
    }

    /// Names them as the recorder does.
    pub fn without_scratch_paths(&self, text: &str) -> String {
        self.build.renaming()(text)
    }
}

/// A path as it is, and as `Debug` shows it where that differs, as it does with a backslash.
fn spellings(path: &Path) -> Vec<String> {
    let quoted = format!("{path:?}");
    let mut both =
        vec![path.to_string_lossy().into_owned(), quoted[1..quoted.len() - 1].to_owned()];
    both.dedup();
    both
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
        File::open(&path).and_then(|file| journal.add_process(process, file))?;
    }
    Ok(journal)
}

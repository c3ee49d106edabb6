//! Runs several tests in one process, in a given order, from the same files each time.

use super::attempt::Attempt;
use super::launch::Launched;
use crate::build::{Build, Test};
use crate::checkout::Snapshot;
use crate::error::Result;
use crate::support::files;
use fs_err as fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use value_spectra::internal::{Outcome, Run};

/// Runs the tests of a build that was made in [`Slot::Ordered`](crate::Slot::Ordered).
pub struct Ordered<'b> {
    build: &'b Build,
    snapshot: &'b Snapshot,
    /// The tree as it is before any test has run.
    pristine: Vec<(PathBuf, Option<SystemTime>)>,
}

/// One process.
pub struct Sequence {
    /// How each test ended. If one ends the process, those after it have no outcome.
    pub outcomes: Vec<Outcome>,
    /// The calls of all.
    pub run: Run,
}

impl<'b> Ordered<'b> {
    /// `build` is that of `snapshot`.
    pub fn new(build: &'b Build, snapshot: &'b Snapshot) -> Ordered<'b> {
        Ordered { build, snapshot, pristine: times(&build.scratch.tree) }
    }

    /// Runs `tests`, which are of one program.
    pub fn run(&mut self, tests: &[&Test], attempt: &Attempt) -> Result<Sequence> {
        let scratch = &self.build.scratch;
        if times(&scratch.tree) != self.pristine {
            scratch.lay(self.snapshot)?;
            self.pristine = times(&scratch.tree);
        }
        // The second is cargo's `CARGO_TARGET_TMPDIR`.
        let temporary = [scratch.target.join("temp"), scratch.target.join("tmp")];
        for folder in &temporary {
            files::remove(folder)?;
            fs::create_dir_all(folder)?;
        }

        let mut launched = Launched::new(self.build, &tests[0].program, attempt)?;
        let folder = launched.folder().to_owned();
        let order: String = tests.iter().map(|test| format!("{}\n", test.id.name)).collect();
        fs::write(folder.join("order"), order)?;
        launched.command.args(["--include-ignored", "--nocapture", "--color=never"]);
        launched
            .command
            .env("SPECTRA_ORDER", &folder)
            .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &temporary[0])));
        let (status, mut run) = launched.finish(&tests[0].id)?;

        let ended = fs::read(folder.join("outcomes")).unwrap_or_default();
        let mut outcomes: Vec<_> = ended
            .iter()
            .map(|&byte| if byte == 1 { Outcome::Passed } else { Outcome::Failed })
            .collect();
        if outcomes.len() < tests.len() {
            outcomes.push(if status.is_none() { Outcome::Timeout } else { Outcome::Crashed });
        }
        run.stderr = launched.last_errors()?;
        Ok(Sequence { outcomes, run })
    }
}

fn times(tree: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let time = |entry: &walkdir::DirEntry| entry.metadata().ok()?.modified().ok();
    walkdir::WalkDir::new(tree)
        .into_iter()
        .flatten()
        .map(|entry| (entry.path().to_owned(), time(&entry)))
        .collect()
}

//! The tests that have been seen to pass and fail on one version.

use fs_err as fs;
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use value_spectra::internal::CaseId;
use value_spectra_runner::Result;

/// After so many runs in a row with one outcome, a test counts as mended.
const STEADY_RUNS: usize = 50;

/// The known flakes of one workspace.
pub struct Flakes {
    path: PathBuf,
    known: Vec<Known>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    test: CaseId,
    /// Its runs since it last flaked.
    steady: usize,
}

impl Flakes {
    /// Reads them from the folder `memory`.
    pub fn open(memory: &Path) -> Result<Flakes> {
        let path = memory.join("flakes.json");
        let known = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => vec![],
            json => serde_json::from_slice(&json?)?,
        };
        Ok(Flakes { path, known })
    }

    /// Whether `test` is one of them.
    pub fn has(&self, test: &CaseId) -> bool {
        self.known.iter().any(|known| known.test == *test)
    }

    /// Notes that `test` passed and failed.
    pub fn flaked(&mut self, test: &CaseId) {
        self.known.retain(|known| known.test != *test);
        self.known.push(Known { test: test.clone(), steady: 0 });
    }

    pub(crate) fn was_steady(&mut self, test: &CaseId, runs: usize) {
        self.known
            .iter_mut()
            .filter(|known| known.test == *test)
            .for_each(|known| known.steady += runs);
        self.known.retain(|known| known.steady < STEADY_RUNS);
    }

    /// Writes them, whole or not at all.
    pub fn save(&self) -> Result<()> {
        let mut file = NamedTempFile::new_in(self.path.with_file_name(""))?;
        serde_json::to_writer_pretty(&mut file, &self.known)?;
        file.persist(&self.path).map_err(std::io::Error::from)?;
        Ok(())
    }
}

//! The results of `diff --partition`, each in a file of its own, and what they are together.

use super::shares::gap;
use serde::{Deserialize, Serialize};
use std::path::Path;
use value_spectra_compare::{Comparison, Reach};
use value_spectra_runner::{Error, Result};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What one share has found. Only the release that wrote it reads it.
#[derive(Serialize, Deserialize)]
pub struct ShareResult {
    release: String,
    /// Its number, and how many there are.
    share: [u64; 2],
    /// A hash of the files of each version.
    versions: [u64; 2],
    /// The least reach that fails the run.
    pub fail_on: Reach,
    /// Its result.
    pub comparison: Comparison,
}

impl ShareResult {
    /// Of the share with this number among so many.
    pub fn new(
        share: [u64; 2],
        versions: [u64; 2],
        fail_on: Reach,
        comparison: Comparison,
    ) -> ShareResult {
        ShareResult { release: RELEASE.to_owned(), share, versions, fail_on, comparison }
    }

    /// Adds it to `folder`, under a name that no other share has.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let [share, of] = self.share;
        fs_err::create_dir_all(folder)?;
        Ok(fs_err::write(
            folder.join(format!("share-{share}-of-{of}.json")),
            serde_json::to_vec(self)?,
        )?)
    }

    /// All that `folder` and those inside it hold, as one. A share that has failed has left no file.
    pub fn merged(folder: &Path) -> Result<ShareResult> {
        let refusal = |cause: String| Error::Input { path: folder.to_owned(), cause };
        let mut all = Vec::<ShareResult>::new();
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
            let name = entry.file_name().to_string_lossy();
            if name.starts_with("share-") && name.ends_with(".json") {
                let read = serde_json::from_slice::<ShareResult>(&fs_err::read(entry.path())?).ok();
                let other =
                    || refusal(format!("{name} is damaged, or was written by another release"));
                all.push(read.filter(|own| own.release == RELEASE).ok_or_else(other)?);
            }
        }
        if let Some(share) = gap(&Vec::from_iter(all.iter().map(|each| each.share))) {
            return Err(refusal(format!("it lacks {share}, whose job may have failed")));
        } else if all
            .iter()
            .any(|each| (each.versions, each.share[1]) != (all[0].versions, all[0].share[1]))
        {
            return Err(refusal("its shares are not of one comparison".to_owned()));
        }
        let merged = all.into_iter().reduce(|mut all, next| {
            all.comparison.merge(next.comparison);
            all
        });
        merged.ok_or_else(|| refusal("it holds no share of `diff --save-share`".to_owned()))
    }
}

//! `compare`.

use crate::arguments::Compare;
use crate::ending::{Ending, Refusal};
use crate::judge::Judge;
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use std::path::Path;
use value_spectra::internal::Archive;
use value_spectra_runner::{Home, Options, cores};
use value_spectra_suite::{compare_stored, missing_share};

pub fn run(arguments: &Compare, terminal: &Terminal) -> Result<Ending> {
    let home = Home::find(None)?;
    let settings = Settings::find(&home.workspace)?;
    let judge = Judge::new(&arguments.judging, &home, &settings, terminal)?;
    let last = judge.last_writer()?;
    let (base, new) = (parts(&arguments.old)?, parts(&arguments.new)?);
    for (path, own, other) in [(&arguments.old, &base, &new), (&arguments.new, &new, &base)] {
        if let Some(share) = missing_share(own, other)? {
            Err(Refusal {
                cause: format!("{} lacks {share}", path.display()),
                hint: "give a folder that holds every share that `record --partition` wrote",
            })?;
        }
    }
    let mut comparison =
        compare_stored([&base, &new], &judge.criteria(), cores(), terminal, &last)?;
    if judge.chosen_reach().is_none() {
        comparison.leave_unsettled("recordings cannot be run on other inputs");
    }
    judge.finish(
        comparison,
        (last, [&base[0].catalog, &new[0].catalog]),
        &Options::default(),
        false,
    )
}

/// The recording at `path`, or those in the folder at `path`.
fn parts(path: &Path) -> Result<Vec<Archive>> {
    if !path.is_dir() {
        return Ok(vec![Archive::open(path)?]);
    }
    let entries = fs_err::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    let mut files: Vec<_> = entries
        .iter()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    let parts = files.iter().map(|file| Archive::open(file)).collect::<Result<Vec<_>, _>>()?;
    anyhow::ensure!(!parts.is_empty(), "{} holds no recording", path.display());
    let is_one_version =
        parts.iter().all(|part| part.catalog.functions == parts[0].catalog.functions);
    anyhow::ensure!(
        is_one_version,
        "the recordings in {} are not parts of one version",
        path.display()
    );
    Ok(parts)
}

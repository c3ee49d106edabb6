//! `clean`.

use crate::arguments::Clean;
use crate::ending::Ending;
use crate::progress::Terminal;
use anyhow::{Context, Result};
use std::path::Path;
use value_spectra_runner::Progress;

pub fn run(arguments: &Clean, terminal: &Terminal) -> Result<Ending> {
    let manifest =
        std::path::absolute(arguments.manifest_path.as_deref().unwrap_or(Path::new("Cargo.toml")))
            .context("cannot find the current folder")?;
    let bytes = match arguments.all {
        true => value_spectra_runner::clean_all(terminal)?,
        false => value_spectra_runner::clean(manifest.parent().unwrap_or(&manifest), terminal)?,
    };
    terminal.status("Removed", &indicatif::HumanBytes(bytes).to_string());
    terminal.finish();
    Ok(Ending::Quiet)
}

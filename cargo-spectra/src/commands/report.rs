//! `report`.

use crate::arguments::Report;
use crate::ending::{Ending, Refusal, require};
use crate::judge::{Reporter, last};
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use value_spectra_runner::Home;

pub fn run(arguments: &Report, terminal: &Terminal) -> Result<Ending> {
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let (last, settings) = (last(&home)?, Settings::find(&home.workspace)?);
    require(!last.is_outdated, || Refusal {
        cause: "the last comparison has no result: it was refused or interrupted, or still runs"
            .to_owned(),
        hint: "run `cargo spectra diff` again",
    })?;
    Reporter::new(&arguments.reporting, &home, &settings, terminal)?
        .report(&last.comparison, last.fail_on)
}

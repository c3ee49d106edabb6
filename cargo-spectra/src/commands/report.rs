//! `report`.

use crate::arguments::Report;
use crate::ending::{Ending, Refusal, require};
use crate::judge::{Reporter, last, require_comparison};
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use value_spectra_compare::{Comparison, Reach};
use value_spectra_runner::{Home, Options};
use value_spectra_suite::{LastWriter, ShareResult};

pub fn run(arguments: &Report, terminal: &Terminal) -> Result<Ending> {
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let settings = Settings::find(&home.workspace)?;
    let reporter = Reporter::new(&arguments.reporting, &home, &settings, terminal)?;
    let (comparison, fail_on) = result(arguments, &home, &settings)?;
    reporter.report(&comparison, fail_on)
}

/// The comparison to report, and the least reach that fails it.
pub fn result(arguments: &Report, home: &Home, settings: &Settings) -> Result<(Comparison, Reach)> {
    if let Some(folder) = &arguments.shares {
        let ShareResult { mut comparison, fail_on, .. } = ShareResult::merged(folder)?;
        if comparison.roots.iter().any(|root| root.is_excused()) {
            comparison.excuse_declared();
        }
        if !comparison.has_findings(fail_on) && comparison.missing_outcomes.is_none() {
            require_comparison(&comparison, &Options::default())?;
        }
        settings.annotate(&mut comparison);
        // It becomes the last comparison, without calls, so that `accept` works on it.
        LastWriter::new(&home.memory()?, fail_on)?.finish([&Default::default(); 2], &comparison)?;
        return Ok((comparison, fail_on));
    }
    let last = last(home)?;
    require(!last.is_outdated, || Refusal {
        cause: "the last comparison has no result: it was refused or interrupted, or still runs"
            .to_owned(),
        hint: "run `cargo spectra diff` again",
    })?;
    Ok((last.comparison, last.fail_on))
}

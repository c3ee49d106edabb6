//! `flaky`.

use crate::arguments::{Flaky, PlainFormat};
use crate::ending::{Ending, no_tests, require};
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_report::flaky as report;
use value_spectra_runner::Slot;

pub fn run(Flaky { runs, subject }: &Flaky, terminal: &Terminal) -> Result<Ending> {
    let workspace = Workspace::open(&subject.running, subject.output.as_deref(), terminal)?;
    let (snapshot, plan) =
        (workspace.snapshot(subject.revision.as_deref(), Slot::New)?, &workspace.plan);
    let found = value_spectra_suite::flaky(
        &workspace.project,
        &snapshot,
        plan,
        *runs as usize,
        &mut workspace.flakes()?,
    )?;
    require(found.tests > 0 || plan.options.partition.is_some(), || no_tests(&snapshot.label))?;
    let text = match subject.format {
        PlainFormat::Human => report::human(&found),
        PlainFormat::Json => report::json(&found),
    };
    workspace.report(&text, !found.flaky.is_empty())
}

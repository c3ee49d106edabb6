//! `record`.

use super::{no_tests, nothing_recorded, require};
use crate::arguments::{PlainFormat, Record};
use crate::plan::plan;
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::{Ending, output};
use anyhow::Result;
use value_spectra::internal::ArchiveWriter;
use value_spectra_compare::internal::Totals;
use value_spectra_report as report;
use value_spectra_runner::{Home, Project, Revision, Slot};
use value_spectra_suite as suite;

pub fn run(arguments: &Record, terminal: &Terminal) -> Result<Ending> {
    output::check(Some(&arguments.output))?;
    let project = Project::open(arguments.running.cargo.manifest_path.as_deref(), terminal)?;
    let plan = plan(
        &arguments.running,
        &Settings::find(&Home::find(arguments.running.cargo.manifest_path.as_deref())?.workspace)?,
    );
    let revision = arguments
        .revision
        .as_ref()
        .map_or(Ok(Revision::WorkingTree), |name| project.revision(name))?;
    let snapshot = project.snapshot(&revision, Slot::New)?;
    let writer = ArchiveWriter::create(&arguments.output)?;
    let recorded = suite::record(&project, &snapshot, &plan, &writer)?;
    if plan.options.partition.is_none() {
        require(recorded.tests > 0, || no_tests(&snapshot.label))?;
        require(recorded.reached_product, || nothing_recorded(&plan.options))?;
    }
    writer.finish(&recorded.catalog)?;
    terminal.finish();
    let totals = Totals::new(&recorded.catalog, recorded.capture);
    let text = match arguments.format {
        PlainFormat::Human => report::human_recorded(
            totals,
            recorded.tests,
            recorded.failed,
            &arguments.output.to_string_lossy(),
        ),
        PlainFormat::Json => report::json_recorded(totals),
    };
    output::write(&text, None)?;
    Ok(Ending::Quiet)
}

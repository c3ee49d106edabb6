//! `record`.

use crate::arguments::{PlainFormat, Record};

use crate::ending::{Ending, no_tests, nothing_recorded, require};
use crate::output;
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra::internal::{Archive, ArchiveWriter, Origin};
use value_spectra_compare::internal::Totals;
use value_spectra_report as report;
use value_spectra_runner::{Revision, Slot};
use value_spectra_suite as suite;

pub fn run(arguments: &Record, terminal: &Terminal) -> Result<Ending> {
    output::check(Some(&arguments.output))?;
    let mut workspace = Workspace::open(&arguments.running, None, terminal)?
        .fed(&arguments.feeding, &arguments.running.cargo)?;
    // Text has no form for what test code receives.
    workspace.plan.options.observes_tests = !arguments.text;
    let (revision, plan) = (workspace.revision(arguments.revision.as_deref())?, &workspace.plan);
    let mut snapshot = workspace.project.snapshot(&revision, Slot::New)?;
    let commit = if let Revision::Commit { hash, .. } = revision { Some(hash) } else { None };
    let origin = Some(Origin { commit, files: snapshot.stamp(), flags: plan.options.stamp() });
    if arguments.no_cache {
        workspace.project.outdate(Slot::New)?;
    }
    if !arguments.include.is_empty() {
        let known = workspace.project.dependencies(&snapshot, Slot::New, &plan.options)?;
        let chosen = arguments
            .include
            .iter()
            .map(|name| known.named(name))
            .collect::<Result<Vec<_>, _>>()?;
        snapshot = known.including(&snapshot, chosen.concat())?;
    }
    // Text is sorted by test, so it is made of a whole recording.
    let binary = if arguments.text {
        workspace.home.memory()?.join("text.spectra")
    } else {
        arguments.output.clone()
    };
    let writer = ArchiveWriter::create(&binary)?;
    let mut recorded = suite::record(&workspace.project, &snapshot, plan, &writer)?;
    recorded.catalog.origin = origin;
    if plan.options.partition.is_none() {
        require(recorded.tests > 0, || no_tests(&snapshot.label))?;
        require(recorded.reached_product, || nothing_recorded(&plan.options))?;
    }
    writer.finish(&recorded.catalog)?;
    if arguments.text {
        Archive::open(&binary)?.save_text(&arguments.output)?;
        fs_err::remove_file(binary)?;
    }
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
    workspace.report(&text, false)
}

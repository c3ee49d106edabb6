//! `minimize`.

use crate::arguments::{Minimize, PlainFormat};
use crate::ending::{Ending, no_tests, nothing_recorded, require};
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_report::minimize as report;
use value_spectra_runner::{Progress, Slot};
use value_spectra_suite::{Preserve, minimize};

pub fn run(
    Minimize { functions, subject, feeding }: &Minimize,
    terminal: &Terminal,
) -> Result<Ending> {
    let workspace = Workspace::open(&subject.running, subject.output.as_deref(), terminal)?
        .fed(feeding, &subject.running.cargo)?;
    let (snapshot, plan) =
        (workspace.snapshot(subject.revision.as_deref(), Slot::New)?, &workspace.plan);
    let (preserve, noun) = if *functions {
        (Preserve::Functions, "functions")
    } else {
        (Preserve::Executions, "executions")
    };
    let found = minimize(&workspace.project, &snapshot, plan, preserve)?;
    require(found.of > 0, || no_tests(&snapshot.label))?;
    require(found.kept > 0, || nothing_recorded(&plan.options))?;
    terminal.status(
        "Kept",
        &format!("{} of {}, which have all {} {noun}", found.tests.len(), found.of, found.kept),
    );
    if found.skipped > 0 {
        terminal.warn(&format!(
            "{} values were skipped by the budget, and play no part; `--exhaustive` lifts it",
            found.skipped
        ));
    }
    let doctests = found.tests.iter().filter(|test| test.kind == "doc").count();
    if doctests > 0 && subject.format == PlainFormat::Human {
        anyhow::bail!(
            "rustdoc cannot be told to run exactly the {doctests} doctests that were kept; `--format json` lists them"
        );
    }
    let text = match subject.format {
        PlainFormat::Human => report::human(&found),
        PlainFormat::Json => report::json(&found),
    };
    workspace.report(&text, false)
}

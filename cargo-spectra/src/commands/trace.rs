//! `trace`.

use crate::arguments::{Trace, TraceFormat};
use crate::ending::{Ending, Refusal, require};
use crate::page;
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_compare::internal::{Folding, Question, WHOLE_LENGTH, answer};
use value_spectra_report::{Detail, trace as report};
use value_spectra_runner::Slot;
use value_spectra_suite::{self as suite, Traced};

const MAX_NAMED: usize = 10;

pub fn run(arguments: &Trace, terminal: &Terminal) -> Result<Ending> {
    let workspace = Workspace::open(&arguments.running, arguments.output.as_deref(), terminal)?;
    let (version, name) =
        (&workspace.snapshot(None, Slot::New)?, arguments.name.as_deref().unwrap_or_default());
    let trace = suite::Trace {
        project: &workspace.project,
        version,
        plan: &workspace.plan,
        name,
        call: arguments.call,
    };
    let Traced { catalog, tests, chosen, steps } = trace.run()?;
    require(!tests.is_empty(), || Refusal {
        cause: format!("no test has `{name}` in its name"),
        hint: "`cargo test -- --list` lists the tests",
    })?;
    let (test, case) = chosen.ok_or_else(|| {
        let names: String =
            tests.keys().take(MAX_NAMED).map(|test| format!("\n  {test}")).collect();
        let more = if tests.len() > MAX_NAMED { "\n  …" } else { "" };
        Refusal {
            cause: format!(
                "{} tests could be meant, and all of them pass:{names}{more}",
                tests.len()
            ),
            hint: "name one of them",
        }
    })?;
    require(arguments.call.is_none() || steps.is_some(), || Refusal {
        cause: format!(
            "{test} has no call #{} whose lines can be followed",
            arguments.call.unwrap_or_default()
        ),
        hint: "the tree gives each call's number; a closure, or a function that a macro writes, cannot be followed",
    })?;
    let folding = Folding {
        function: arguments.function.as_ref().map(|pattern| pattern.matcher()),
        depth: arguments.depth.map(usize::from),
        all: arguments.all,
        width: if arguments.verbose { WHOLE_LENGTH } else { Folding::default().width },
    };
    let (question, run) =
        (Question { failed: arguments.failed, value: arguments.value.clone() }, case.first());
    let found = report::Trace {
        test: &test,
        outcome: run.outcome,
        message: if run.outcome.is_failure() { &run.stderr } else { "" },
        answer: answer(&catalog, &case, &question, &folding)?,
        lines: steps.as_deref(),
        also_failed: tests
            .iter()
            .filter(|other| *other.1 && *other.0 != test)
            .map(|other| &**other.0)
            .collect(),
    };
    let text = match arguments.format {
        TraceFormat::Human => report::human(
            &found,
            Detail { is_whole: arguments.verbose, form: arguments.forming.form() },
        ),
        TraceFormat::Json => report::json(&found),
        TraceFormat::Html => report::html(
            &found,
            page::of_trace(&catalog, &case, &found.answer, &question, &folding)?,
        ),
    };
    workspace.report(&text, run.outcome.is_failure())
}

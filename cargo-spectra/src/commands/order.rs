//! `order`.

use crate::arguments::{AlgorithmName, Order, PlainFormat, Subject};
use crate::ending::{Ending, Refusal, no_tests, require};
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_report::order as report;
use value_spectra_runner::{Build, Slot, Test};
use value_spectra_suite::{Algorithm, Search, run_in_order};

pub fn run(arguments: &Order, terminal: &Terminal) -> Result<Ending> {
    let Subject { revision, format, output, running } = &arguments.subject;
    anyhow::ensure!(
        running.partition.is_none(),
        "`order` cannot be partitioned: any test may affect any other"
    );
    let workspace = Workspace::open(running, output.as_deref(), terminal)?;
    let (snapshot, plan) =
        (&workspace.snapshot(revision.as_deref(), Slot::Ordered)?, &workspace.plan);
    let build = &workspace.project.build(snapshot, Slot::Ordered, &plan.options)?;
    if !arguments.run.is_empty() {
        let ran = run_in_order(build, snapshot, plan, &named(build, &arguments.run)?)?;
        let text = match format {
            PlainFormat::Human => report::human_run(&arguments.run, &ran.outcomes, &ran.run.stderr),
            PlainFormat::Json => report::json_run(&arguments.run, &ran.outcomes),
        };
        return workspace.report(&text, ran.outcomes.iter().any(|outcome| outcome.is_failure()));
    }

    let length = arguments.length.get();
    let algorithm = match arguments.algorithm {
        AlgorithmName::Aware => Algorithm::Aware { length },
        AlgorithmName::Reverse => Algorithm::Reverse,
        AlgorithmName::Random => {
            Algorithm::Random { rounds: arguments.rounds.get(), seed: arguments.seed }
        }
        AlgorithmName::Permutations => Algorithm::Permutations { length },
    };
    let search = Search {
        build,
        snapshot,
        plan,
        algorithm,
        max_runs: arguments.max_runs.get(),
        progress: terminal,
    };
    search.check().map_err(|cause| Refusal {
        cause: cause.to_string(),
        hint: "select fewer tests, use the default algorithm, or raise `--max-runs`",
    })?;
    let found = search.run()?;
    require(found.tests > 0, || no_tests(&snapshot.label))?;
    let flags = running.cargo.build_flags();
    let text = match format {
        PlainFormat::Human => report::human(&found, &flags),
        PlainFormat::Json => report::json(&found, &flags),
    };
    workspace.report(&text, !found.dependent.is_empty())
}

/// The tests with these names, in the first program that has them all.
fn named<'b>(build: &'b Build, names: &[String]) -> Result<Vec<&'b Test>, Refusal> {
    let beside = |first: &Test| {
        let find = |name: &String| {
            build.tests.iter().find(|test| test.id.name == *name && test.shares_process_with(first))
        };
        names.iter().map(find).collect()
    };
    build.tests.iter().filter(|test| test.id.name == names[0]).find_map(beside).ok_or_else(|| {
        Refusal {
            cause: format!("no test program has all of {}", names.join(", ")),
            hint: "give whole names, as `cargo test -- --list` prints them",
        }
    })
}

//! `cargo xtask`: the project's own tasks.

mod affected;
mod calls;
mod changes;
mod database;
mod exposure;
mod mutants;
mod orders;
mod published;
mod releases;
mod rules;
mod slips;
mod suites;
mod table;
mod usage;

use clap::{Args, Parser, ValueEnum};
use std::path::PathBuf;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run `cargo spectra diff` on the two versions of examples/shipping
    Demo,
    /// Measure spectra on published crates, and print the tables of docs/
    Evaluate(Evaluate),
}

#[derive(Args)]
struct Evaluate {
    /// The tables to make [default: all]
    parts: Vec<Part>,
    /// Only these crates
    #[arg(long = "crate", value_name = "NAME")]
    crates: Vec<String>,
    /// What the mutants change
    #[arg(long, default_value = "operators")]
    kind: changes::Kind,
    /// Chooses the mutants
    #[arg(long, default_value_t = 3)]
    seed: u64,
    /// How many mutants to judge in each crate
    #[arg(long, default_value_t = 20)]
    mutants: usize,
    /// The cargo-spectra to measure [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The paper's experiment: how often each spectrum exposes a mutant, and locates it
    Exposure,
    /// Mutants on top of refactored releases, and what each rule of the comparer decides
    Releases,
    /// One call's time and size, beside tracing and uftrace, which must be installed
    Calls,
    /// The first diff against a cold `cargo test`
    FirstDiff,
    /// The size of recordings, and memory as a suite grows
    Sizes,
    /// Resetting and diffing a database, beside a full comparison
    Database,
    /// `diff --affected` beside `diff` and `cargo test`
    Affected,
    /// What each algorithm of `order` finds, and its cost
    Orders,
}

impl Evaluate {
    fn includes(&self, name: &str) -> bool {
        self.crates.is_empty() || self.crates.iter().any(|chosen| chosen == name)
    }
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo(),
        Task::Evaluate(options) => evaluate(&options),
    }
}

fn demo() -> anyhow::Result<()> {
    let status = spectra_tests::Repo::shipping().command(&["diff"]).status()?;
    anyhow::ensure!(
        status.code() == Some(1),
        "the example has two roots, but cargo spectra ended with {status}"
    );
    Ok(())
}

fn evaluate(options: &Evaluate) -> anyhow::Result<()> {
    let program = options.program.as_ref().map(std::path::absolute).transpose()?;
    spectra_tests::choose_program(program.unwrap_or_else(|| spectra_tests::build("release")));
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Exposure => exposure::run_all(options),
        Part::Releases => releases::run_all(options),
        Part::Calls => calls::run_all(),
        Part::FirstDiff => suites::first_diffs(options),
        Part::Sizes => suites::sizes(),
        Part::Database => database::run_all(),
        Part::Affected => affected::run_all(options),
        Part::Orders => orders::run_all(options),
    })
}

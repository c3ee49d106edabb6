//! `cargo xtask evaluate`.

mod affected;
mod calls;
mod changes;
mod database;
mod edits;
mod exposure;
mod mutants;
mod options;
mod orders;
mod page;
mod popular;
mod published;
mod regressions;
mod releases;
mod rules;
mod slips;
mod suites;
mod table;
mod usage;

use clap::{Parser, ValueEnum};
use options::{Evaluate, Part};

/// Measure spectra on published crates, and print the tables of docs/
#[derive(Parser)]
#[command(bin_name = "cargo xtask evaluate")]
struct Arguments {
    #[command(flatten)]
    options: Evaluate,
}

fn main() -> anyhow::Result<()> {
    evaluate(&Arguments::parse().options)
}

fn evaluate(options: &Evaluate) -> anyhow::Result<()> {
    let program = options.program.as_ref().map(std::path::absolute).transpose()?;
    spectra_tests::choose_program(program.unwrap_or_else(|| spectra_tests::build("release")));
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Exposure => exposure::run_all(options),
        Part::Releases => releases::run_all(options),
        Part::Regressions => regressions::run_all(options),
        Part::Popular => popular::run_all(options),
        Part::Calls => calls::run_all(),
        Part::FirstDiff => suites::first_diffs(options),
        Part::Edits => edits::run_all(),
        Part::Sizes => suites::sizes(),
        Part::Page => page::run_all(),
        Part::Database => database::run_all(),
        Part::Affected => affected::run_all(options),
        Part::Orders => orders::run_all(options),
    })
}

//! The options of `cargo xtask evaluate`.

use crate::changes;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub struct Evaluate {
    /// The tables to make [default: all]
    pub parts: Vec<Part>,
    /// Only these crates
    #[arg(long = "crate", value_name = "NAME")]
    crates: Vec<String>,
    /// What the mutants change
    #[arg(long, default_value = "operators")]
    pub kind: changes::Kind,
    /// Chooses the mutants
    #[arg(long, default_value_t = 3)]
    pub seed: u64,
    /// How many mutants to judge in each crate
    #[arg(long, default_value_t = 20)]
    pub mutants: usize,
    /// The cargo-spectra to measure [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    pub program: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// The paper's experiment: how often each spectrum exposes a mutant, and locates it
    Exposure,
    /// Mutants on top of refactored releases, and what each rule of the comparer decides
    Releases,
    /// Regressions from public bug reports
    Regressions,
    /// Sixty much-downloaded crates, each compared with itself
    Popular,
    /// One call's time and size, beside tracing and uftrace, which must be installed
    Calls,
    /// The first diff against a cold `cargo test`
    FirstDiff,
    /// A diff after an edit, and on suites that are hard for it
    Edits,
    /// The size of recordings, and memory as a suite grows
    Sizes,
    /// The HTML report of a million calls, in Chromium
    Page,
    /// Resetting and diffing a database, beside a full comparison
    Database,
    /// Whether `--affected` finds the same roots, and what it saves
    Affected,
    /// What each algorithm of `order` finds, and its cost
    Orders,
}

impl Evaluate {
    pub fn includes(&self, name: &str) -> bool {
        self.crates.is_empty() || self.crates.iter().any(|chosen| chosen == name)
    }
}

//! The subcommands that look at the health of a suite.

use super::programs::Feeding;
use super::shared::{FailOn, PlainFormat, Running};
use crate::pattern::Pattern;
use clap::{Args, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The version to look at, and where the answer goes.
#[derive(Args)]
pub struct Subject {
    /// The revision [default: the working tree]
    pub revision: Option<String>,
    /// The report's format
    #[arg(long, default_value = "human")]
    pub format: PlainFormat,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Bisect {
    /// A revision whose behaviour is right
    pub good: String,
    /// A later one whose behaviour deviates
    #[arg(default_value = "HEAD")]
    pub bad: String,
    /// Count only the roots in this function; `*` stands for any text
    #[arg(short, long, value_name = "PATH")]
    pub function: Option<Pattern>,
    /// Run no experiments to confirm a root and find its line
    #[arg(long)]
    pub no_prove: bool,
    /// The least reach that makes a commit bad
    #[arg(long, value_name = "REACH", default_value = "masked")]
    pub fail_on: FailOn,
    /// The report's format
    #[arg(long, default_value = "human")]
    pub format: PlainFormat,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// List what the summary only counts
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Flaky {
    /// How often to run each test
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    pub runs: u32,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Order {
    /// Which orders to try
    #[arg(long, default_value = "aware")]
    pub algorithm: AlgorithmName,
    /// The most tests in a permutation
    #[arg(short = 'k', long, value_name = "K", default_value = "2")]
    pub length: NonZeroUsize,
    /// How many random orders to try
    #[arg(long, value_name = "N", default_value = "10")]
    pub rounds: NonZeroUsize,
    /// What the random orders come from
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The most orders to try in one test program
    #[arg(long, value_name = "N", default_value = "5000")]
    pub max_runs: NonZeroUsize,
    /// Search nothing: run these tests in one process, in this order
    #[arg(long, value_name = "TEST", num_args = 1.., conflicts_with = "algorithm")]
    pub run: Vec<String>,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum AlgorithmName {
    /// Each test alone, and the permutations in which a test reads what an earlier one writes
    Aware,
    /// The usual order, backwards
    Reverse,
    /// Random orders
    Random,
    /// Every permutation of up to K tests
    Permutations,
}

#[derive(Args)]
pub struct Minimize {
    /// Keep only the functions that the suite calls, whatever their values
    #[arg(long)]
    pub functions: bool,
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub feeding: Feeding,
}

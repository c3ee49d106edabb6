//! The flags that run a program or a service in place of the tests.

use super::cargo::CargoFlags;
use super::shared::{FailOn, PlainFormat, duration};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;
use value_spectra_suite::Sample;

#[derive(Args, Default)]
#[command(next_help_heading = "Programs")]
pub struct Feeding {
    /// Run the binary that --bin names on each row of this file, or each file in this folder
    #[arg(long, value_name = "PATH", requires = "bin")]
    pub inputs: Option<PathBuf>,
    /// Leave out the first row of --inputs, which names the columns
    #[arg(long, requires = "inputs")]
    pub skip_header: bool,
    /// Run only some inputs: first:N, random:N, random:N:SEED or buckets
    #[arg(long, value_name = "HOW", requires = "inputs")]
    pub sample: Option<Sample>,
    /// Copy this file or folder to where each input runs
    #[arg(long, value_name = "PATH", requires = "inputs")]
    pub with: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Replay {
    /// The base revision; `main...` is the merge base with main
    #[arg(default_value = "HEAD")]
    pub base: String,
    /// The new revision [default: the working tree]
    pub new: Option<String>,
    /// The PostgreSQL database to copy. It is only read
    #[arg(long, value_name = "URL")]
    pub database: String,
    /// The requests, as JSON Lines or HAR
    #[arg(long, value_name = "FILE", requires = "bin")]
    pub requests: PathBuf,
    /// How many random schedules to try
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub random: u8,
    /// What the random schedules come from
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Look for the shortest schedule of so many faults
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub shorten: usize,
    /// How long a version may take to listen, or to respond
    #[arg(long, value_name = "TIME", default_value = "30", value_parser = duration)]
    pub timeout: Duration,
    /// Record every call and value, with no budget
    #[arg(long)]
    pub exhaustive: bool,
    /// The least reach of a root that fails the run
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
    pub cargo: CargoFlags,
}

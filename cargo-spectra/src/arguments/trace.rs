//! The arguments of `trace`.

use super::shared::{Forming, Running};
use crate::pattern::Pattern;
use clap::{Args, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
pub struct Trace {
    /// The test, or a part of its name [default: the first that fails]
    #[arg(value_name = "TEST")]
    pub name: Option<String>,
    /// Keep only the calls of this function; `*` stands for any text
    #[arg(short, long, value_name = "PATH")]
    pub function: Option<Pattern>,
    /// Keep only the calls that returned `Err` or panicked
    #[arg(long)]
    pub failed: bool,
    /// Keep only the calls in whose values this text or number appears
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub value: Option<String>,
    /// Show the lines and locals of the call with this number
    #[arg(long, value_name = "N")]
    pub call: Option<u32>,
    /// Open this many levels [default: 4]
    #[arg(short, long, value_name = "N")]
    pub depth: Option<NonZeroUsize>,
    /// Fold nothing
    #[arg(short, long = "all-calls")]
    pub all: bool,
    /// Show long values whole
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub forming: Forming,

    /// The report's format
    #[arg(long, default_value = "human")]
    pub format: TraceFormat,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TraceFormat {
    Human,
    Json,
    Html,
}

//! The flags and values that several subcommands take.

use super::cargo::CargoFlags;
use clap::{Args, ValueEnum};
use serde::Deserialize;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use value_spectra_compare::internal::Form;
use value_spectra_compare::{Reach, Spectrum};
use value_spectra_runner::Partition;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Report")]
pub struct Judging {
    /// The least reach that fails the run [default: masked, unless a search finds that no caller sees it]
    #[arg(long, value_name = "REACH")]
    pub fail_on: Option<FailOn>,
    /// Fail on a change even where the edit's own tests ask for it
    #[arg(long)]
    pub deny_declared: bool,
    /// How calls are matched
    #[arg(long, default_value = "tree")]
    pub spectrum: SpectrumName,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Report")]
pub struct Reporting {
    /// The report's format
    #[arg(
        long,
        default_value = "human",
        default_value_if("open", "true", "html"),
        default_value_if("brief", "true", "json")
    )]
    pub format: Format,
    /// With `--format json`, write only the roots and the counts
    #[arg(long)]
    pub brief: bool,
    /// Exit with 0 even where there are findings
    #[arg(long)]
    pub report_only: bool,
    /// Open the report as a page in the browser
    #[arg(long)]
    pub open: bool,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// List what the summary only counts: unchecked functions, noise, changed tests
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub forming: Forming,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Recording")]
pub struct Running {
    /// Record only the functions that have `#[spectra]`
    #[arg(long)]
    pub annotated: bool,
    /// Record every call and value, with no budget
    #[arg(long)]
    pub exhaustive: bool,
    /// Let tests draw real random numbers
    #[arg(long)]
    pub no_seed: bool,
    /// End a test after this long, as in `90` or `2m` [default: follows the base's time]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Run one share of the tests
    #[arg(long, value_name = "hash:M/N")]
    pub partition: Option<Partition>,
    /// How many tests to run, and crates to build, at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub cargo: CargoFlags,
    /// Filters and options for the test programs; with --inputs, arguments for every run
    #[arg(last = true, value_name = "TEST_ARGS", help_heading = "Arguments")]
    pub test_arguments: Vec<String>,
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds
        .or_else(with_unit)
        .filter(|time| !time.is_zero())
        .ok_or("expected a time above zero, such as `90`, `1.5s` or `2m`")
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Version {
    Base,
    New,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Markdown,
    Junit,
    Sarif,
    Html,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PlainFormat {
    Human,
    Json,
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    /// An outcome, an output, or a value handed back to test code differs
    Observable,
    /// Also: a function gave another result, and its callers absorbed it
    Masked,
    /// Also: only the calls made differ
    Structural,
}

impl From<FailOn> for Reach {
    fn from(name: FailOn) -> Reach {
        match name {
            FailOn::Observable => Reach::Observable,
            FailOn::Masked => Reach::Masked,
            FailOn::Structural => Reach::Structural,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum SpectrumName {
    /// By their place in the aligned call trees, which survives refactoring
    #[default]
    Tree,
    /// By whether the other version has the same execution
    Hit,
    /// By how often it has it
    Count,
    /// By the order of executions
    Trace,
}

impl From<SpectrumName> for Spectrum {
    fn from(name: SpectrumName) -> Spectrum {
        match name {
            SpectrumName::Tree => Spectrum::Tree,
            SpectrumName::Hit => Spectrum::Hit,
            SpectrumName::Count => Spectrum::Count,
            SpectrumName::Trace => Spectrum::Trace,
        }
    }
}

#[derive(Args, Clone, Default)]
pub struct Forming {
    /// Show values by their fields, and not as their types print them
    #[arg(long)]
    fields: bool,
}

impl Forming {
    pub fn form(&self) -> Form {
        if self.fields { Form::Fields } else { Form::Printed }
    }
}

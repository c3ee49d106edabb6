//! The command line.

mod cargo;
mod examples;
mod exploring;
mod health;
mod programs;
mod shared;
mod trace;

pub use cargo::CargoFlags;
pub use exploring::Exploring;
pub use health::{AlgorithmName, Bisect, Flaky, Minimize, Order, Subject};
pub use programs::{Feeding, Replay};
pub use shared::{FailOn, Format, Judging, PlainFormat, Reporting, Running, SpectrumName, Version};

pub use trace::{Trace, TraceFormat};

use crate::pattern::Pattern;
use clap::{Args, ColorChoice, Parser, Subcommand};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Runs a workspace's tests on two versions, and names the function where behaviour first changed
#[derive(Parser)]
#[command(bin_name = "cargo spectra", version, after_help = examples::DIFF)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// When to use colours
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        env = "CARGO_TERM_COLOR",
        default_value = "auto",
        hide_env = true
    )]
    pub color: ColorChoice,
    /// Print no progress
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests on two versions, and report where behaviour first changed
    #[command(after_help = examples::DIFF)]
    Diff(Diff),
    /// Write the last comparison again, in any format, without running anything
    #[command(after_help = examples::REPORT)]
    Report(Report),
    /// Show a test's call trees from the last comparison, or from a recording
    #[command(after_help = examples::SHOW)]
    Show(Show),
    /// Run one test on the working tree, and show its calls with their values
    #[command(after_help = examples::TRACE)]
    Trace(Trace),
    /// Approve intended changes that the last comparison found
    #[command(after_help = examples::ACCEPT)]
    Accept(Accept),
    /// Run the tests on one version, and store their calls
    #[command(after_help = examples::RECORD)]
    Record(Record),
    /// Compare two stored recordings
    #[command(after_help = examples::RECORD)]
    Compare(Compare),
    /// Find the first commit where behaviour deviates, even if no test fails
    #[command(after_help = examples::BISECT)]
    Bisect(Bisect),
    /// Rerun the tests, and name the call where a failing run parts from a passing one
    #[command(after_help = examples::FLAKY)]
    Flaky(Flaky),
    /// Find tests whose outcome depends on the tests that ran before them
    #[command(after_help = examples::ORDER)]
    Order(Order),
    /// List few tests that make every call that the whole suite makes
    #[command(after_help = examples::MINIMIZE)]
    Minimize(Minimize),
    /// Send requests to two versions of a service that share a copy of a database
    #[command(after_help = examples::REPLAY)]
    Replay(Replay),
    /// The steps of spectra's action for GitHub
    #[command(subcommand)]
    Github(Github),
    /// Remove the scratch trees and builds kept for this repository
    Clean(Clean),
    /// Print a shell's completions for `cargo-spectra`
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Default)]
pub struct Diff {
    /// The base revision; `main...` is the merge base with main
    #[arg(default_value = "HEAD")]
    pub base: String,
    /// The new revision [default: the working tree]
    pub new: Option<String>,
    /// Take the base from the registry [default: the newest release that is not above the package's version]
    #[arg(long, value_name = "VERSION", num_args = 0..=1, require_equals = true, conflicts_with_all = ["base", "new"])]
    pub published: Option<Option<String>>,
    /// Keep this share's result in a folder, for `report --shares`
    #[arg(long, value_name = "FOLDER", requires = "partition")]
    pub save_share: Option<PathBuf>,
    /// Build the workspace's crates again, even where cargo takes them for fresh
    #[arg(long)]
    pub no_cache: bool,
    /// Run no experiments to confirm a root and find its line
    #[arg(long)]
    pub no_prove: bool,
    /// Let varied inputs, experiments, and new tests on the base write anywhere and use the network
    #[arg(long)]
    pub unconfined: bool,
    /// Compare again whenever a file is saved
    #[arg(long, conflicts_with_all = ["open", "save_tests"])]
    pub watch: bool,
    /// Skip the tests that the edit cannot reach on the new version
    #[arg(long, conflicts_with_all = ["annotated", "inputs"])]
    pub affected: bool,
    /// Run one version's integration tests on both
    #[arg(long, value_name = "VERSION", conflicts_with = "inputs")]
    pub tests_from: Option<Version>,
    /// Record this dependency too
    #[arg(long, value_name = "CRATE", conflicts_with = "annotated")]
    pub include: Vec<String>,
    #[command(flatten)]
    pub exploring: Exploring,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub feeding: Feeding,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Report {
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Report on all the shares that `diff --save-share` has left in this folder
    #[arg(long, value_name = "FOLDER")]
    pub shares: Option<PathBuf>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Subcommand)]
pub enum Github {
    /// Print the commit to compare with, for the event that started this workflow
    Base,
    /// As `report`, and also write the job's summary and the comment on the pull request
    Publish {
        /// Tells this check's comment from those of others on the same pull request
        #[arg(long, value_name = "TEXT", default_value = "spectra")]
        name: String,
        /// Write no comment
        #[arg(long)]
        no_comment: bool,
        #[command(flatten)]
        report: Report,
    },
}

#[derive(Args)]
pub struct Show {
    /// The test, or a part of its name [default: the first of the first root]
    pub test: Option<String>,
    /// Show this recording alone
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// Show the trees, or list one version's spectrum
    #[arg(
        long,
        default_value = "tree",
        hide_possible_values = true,
        value_name = "tree|hit|count|trace"
    )]
    pub spectrum: SpectrumName,
    /// Start at the calls of this function; `*` stands for any text
    #[arg(short, long, value_name = "PATH")]
    pub function: Option<Pattern>,
    /// Open this many levels [default: the way to each root]
    #[arg(short, long, value_name = "N")]
    pub depth: Option<NonZeroUsize>,
    /// Open the calls into this dependency, which must have been recorded
    #[arg(long, value_name = "CRATE", conflicts_with = "function")]
    pub include: Option<String>,
    /// Fold nothing
    #[arg(short, long, visible_alias = "all-calls")]
    pub all: bool,
    /// Show long values, and every difference
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub forming: shared::Forming,

    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Accept {
    /// The roots, each by its path or the end of it [default: the only one]
    #[arg(value_name = "FUNCTION")]
    pub functions: Vec<Pattern>,
    /// Accept every root
    #[arg(long, conflicts_with = "functions")]
    pub all: bool,
    /// Why the change is intended
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Record {
    /// The revision [default: the working tree]
    pub revision: Option<String>,
    /// The file for the recording
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Record this dependency too
    #[arg(long, value_name = "CRATE", conflicts_with = "annotated")]
    pub include: Vec<String>,
    /// Write text that can be reviewed, in place of the binary form
    #[arg(long)]
    pub text: bool,
    /// How to print what was captured
    #[arg(long, default_value = "human")]
    pub format: PlainFormat,
    /// Build the workspace's crates again, even where cargo takes them for fresh
    #[arg(long)]
    pub no_cache: bool,
    #[command(flatten)]
    pub feeding: Feeding,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Compare {
    /// The base version's recording, or a folder of its parts
    pub old: PathBuf,
    /// The new version's recording, or a folder of its parts
    pub new: PathBuf,
    /// Never run the versions, even where only that can tell whether a change is declared or harmless
    #[arg(long)]
    pub no_prove: bool,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Clean {
    /// For every repository
    #[arg(long)]
    pub all: bool,
    /// A manifest in the repository
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_of_a_subcommand_collide() {
        <Arguments as clap::CommandFactory>::command().debug_assert();
    }
}

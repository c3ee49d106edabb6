//! What each subcommand does.

mod accept;
mod bisect;
mod clean;
mod compare;
mod diff;
mod flaky;
mod github;
mod minimize;
mod order;
mod record;
mod replay;
mod report;
mod show;
mod trace;

use crate::arguments::{Arguments, Command};
use crate::ending::Ending;
use crate::output;
use crate::progress::Terminal;
use anyhow::Result;
use clap::CommandFactory;

pub fn run(command: &Command, terminal: &Terminal) -> Result<Ending> {
    match command {
        Command::Diff(arguments) => diff::run(arguments, terminal),
        Command::Report(arguments) => report::run(arguments, terminal),
        Command::Show(arguments) => show::run(arguments),
        Command::Trace(arguments) => trace::run(arguments, terminal),
        Command::Accept(arguments) => accept::run(arguments, terminal),
        Command::Record(arguments) => record::run(arguments, terminal),
        Command::Compare(arguments) => compare::run(arguments, terminal),
        Command::Bisect(arguments) => bisect::run(arguments, terminal),
        Command::Flaky(arguments) => flaky::run(arguments, terminal),
        Command::Order(arguments) => order::run(arguments, terminal),
        Command::Minimize(arguments) => minimize::run(arguments, terminal),
        Command::Replay(arguments) => replay::run(arguments, terminal),
        Command::Github(step) => github::run(step, terminal),
        Command::Clean(arguments) => clean::run(arguments, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                *shell,
                &mut Arguments::command(),
                "cargo-spectra",
                &mut script,
            );
            output::write(&String::from_utf8_lossy(&script), None).map(|()| Ending::Quiet)
        }
    }
}

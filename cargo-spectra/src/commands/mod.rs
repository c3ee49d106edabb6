//! What each subcommand does.

mod accept;
mod bisect;
mod clean;
mod compare;
mod diff;
mod flaky;
mod minimize;
mod order;
mod record;
mod replay;
mod show;

use crate::arguments::{Arguments, Command};
use crate::progress::Terminal;
use crate::{Ending, Refusal, output};
use anyhow::Result;
use clap::CommandFactory;
use value_spectra_runner::{Home, Options};
use value_spectra_suite::Last;

pub fn run(command: &Command, terminal: &Terminal) -> Result<Ending> {
    match command {
        Command::Diff(arguments) => diff::run(arguments, terminal),
        Command::Show(arguments) => show::run(arguments),
        Command::Accept(arguments) => accept::run(arguments, terminal),
        Command::Record(arguments) => record::run(arguments, terminal),
        Command::Compare(arguments) => compare::run(arguments, terminal),
        Command::Bisect(arguments) => bisect::run(arguments, terminal),
        Command::Flaky(arguments) => flaky::run(arguments, terminal),
        Command::Order(arguments) => order::run(arguments, terminal),
        Command::Minimize(arguments) => minimize::run(arguments, terminal),
        Command::Replay(arguments) => replay::run(arguments, terminal),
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

fn last(home: &Home) -> Result<Last> {
    let missing = || Refusal {
        cause: "nothing has been compared here yet".to_owned(),
        hint: "run `cargo spectra diff` first",
    };
    Ok(Last::open(&home.memory()?)?.ok_or_else(missing)?)
}

pub fn require(holds: bool, refusal: impl FnOnce() -> Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal()) }
}

pub fn no_tests(version: &str) -> Refusal {
    Refusal {
        cause: format!("no tests to run in {version}"),
        hint: "check the filters after `--`; `--workspace` selects every package, and `--doc` the doctests",
    }
}

pub fn nothing_recorded(options: &Options) -> Refusal {
    let hint = match options.annotated_only {
        true => {
            "no test calls a function that has #[spectra]; add the attribute, or leave out `--annotated`"
        }
        false => "the selected tests call no function of this workspace; select others",
    };
    Refusal { cause: "nothing was recorded".to_owned(), hint }
}

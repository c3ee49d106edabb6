//! How a command ends: with a result, or by refusing.

use crate::progress::Terminal;
use value_spectra_runner::Options;

/// How a command ended. As with `diff`, failing to compare is 2.
pub enum Ending {
    Quiet = 0,
    Findings = 1,
}

/// A failure that has a known way out.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    pub cause: String,
    pub hint: &'static str,
}

/// The runner's error, if `error` is one or wraps one.
pub fn of_runner(error: &anyhow::Error) -> Option<&value_spectra_runner::Error> {
    match error.downcast_ref() {
        Some(value_spectra_replay::Error::Runner(error)) => Some(error),
        _ => error.downcast_ref(),
    }
}

/// Prints `error`, with its way out.
pub fn explain(error: &anyhow::Error, terminal: &Terminal) {
    let hint = of_runner(error)
        .and_then(|error| error.hint())
        .or(error.downcast_ref::<value_spectra_replay::Error>().and_then(|error| error.hint()))
        .or(error.downcast_ref::<Refusal>().map(|refusal| refusal.hint.to_owned()));
    terminal.error(&format!("{error:#}"), hint.as_deref());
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

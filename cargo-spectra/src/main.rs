//! `cargo spectra`: arguments, settings, progress and exit codes.

mod acceptances;
mod arguments;
mod commands;
mod ending;
mod github;
mod heartbeat;
mod judge;
mod log;
mod output;
mod page;
mod pattern;
mod plan;
mod progress;
mod settings;
mod watch;
mod workspace;

use arguments::Arguments;
use clap::Parser;

use progress::Terminal;
use std::process::ExitCode;

const COULD_NOT_COMPARE: u8 = 2;
const INTERRUPTED: u8 = 130;
/// Parsing recurses as deeply as a source nests, and the main thread may have only 1 MB.
const STACK: usize = 256 << 20;

fn main() -> ExitCode {
    if let Some(code) = value_spectra_runner::run_as_shim() {
        return code;
    }
    // The panic's own message says what happened; 101 would say nothing to a script.
    let thread = std::thread::Builder::new().stack_size(STACK).spawn(run);
    thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(ExitCode::from(COULD_NOT_COMPARE))
}

fn run() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words =
        std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "spectra");
    let arguments = Arguments::parse_from(words.map(|word| word.1));
    let terminal = Terminal::new(&arguments);
    let result = ctrlc::set_handler(value_spectra_runner::interrupt)
        .map_err(anyhow::Error::from)
        .and_then(|()| log::start())
        .and_then(|()| commands::run(&arguments.command, &terminal));
    match result {
        Ok(ending) => ExitCode::from(ending as u8),
        Err(error) => {
            ending::explain(&error, &terminal);
            ExitCode::from(
                if matches!(
                    ending::of_runner(&error),
                    Some(value_spectra_runner::Error::Interrupted)
                ) {
                    INTERRUPTED
                } else {
                    COULD_NOT_COMPARE
                },
            )
        }
    }
}

//! What a build that holds both versions of the edited functions calls.

use super::system;
use super::wire::{RESULTS, SWITCHED, variable};
use std::cell::Cell;
use std::fmt::Arguments;
use std::io::Write;
use std::sync::OnceLock;

/// Whether this process runs the base's bodies. One that was told of no version runs the new ones, and
/// notes in the folder `log` each thread that gets here. So no process can do so unseen, not even one
/// that was started with an empty environment.
pub fn runs_base(log: &'static str) -> bool {
    static IS_BASE: OnceLock<Option<bool>> = OnceLock::new();
    thread_local!(static IS_NOTED: Cell<bool> = const { Cell::new(false) });
    let told =
        IS_BASE.get_or_init(|| system::variable(variable::VERSION).map(|name| name == b"old"));
    if told.is_none() && !IS_NOTED.replace(true) {
        note_thread(log);
    }
    told.unwrap_or(false)
}

/// libtest names a test's thread after the test.
#[cold]
fn note_thread(log: &'static str) {
    static LOG: OnceLock<&str> = OnceLock::new();
    extern "C" fn note_exit() {
        LOG.get().into_iter().for_each(|log| note(log, format_args!("")));
    }
    if LOG.set(log).is_ok() {
        system::at_exit(note_exit);
    }
    let thread = std::thread::current();
    let name = thread.name().filter(|name| name.len() < 900).unwrap_or_default();
    note(log, format_args!(" {name}"));
}

fn note(log: &str, ending: Arguments<'_>) {
    let mut line = [0; 1024];
    let mut rest = &mut line[..];
    // Where the length is not known, the line does not parse, and so stands for any test.
    let _ = match system::length(log.as_bytes(), RESULTS) {
        Some(length) => writeln!(rest, "{} {length}{ending}", std::process::id()),
        None => writeln!(rest, "{} ?{ending}", std::process::id()),
    };
    let unused = rest.len();
    system::append(log.as_bytes(), SWITCHED, &line[..line.len() - unused]);
}

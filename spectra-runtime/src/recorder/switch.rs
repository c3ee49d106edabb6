//! What a build that holds both versions of the edited functions calls.

use super::system;
use super::wire::{SWITCHED, variable};
use std::cell::Cell;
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
fn note_thread(log: &str) {
    let (thread, mut line) = (std::thread::current(), [0; 1024]);
    let name = thread.name().filter(|name| name.len() < 1000).unwrap_or_default();
    let mut rest = &mut line[..];
    let _ = writeln!(rest, "{} {name}", std::process::id());
    let unused = rest.len();
    system::append(log.as_bytes(), SWITCHED, &line[..line.len() - unused]);
}

//! What the machine that runs the tests has.

use crate::output::run;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

/// Whether a test that needs `program` can run. If not, the test output says so.
///
/// # Panics
/// Where it is missing and `SPECTRA_SKIP_NOTHING` is set, as `.ci/run` does.
pub fn is_installed(program: &str) -> bool {
    let is_found = Command::new(program).arg("--version").output().is_ok();
    if !is_found {
        assert!(std::env::var_os("SPECTRA_SKIP_NOTHING").is_none(), "{program} is not installed");
        // `eprintln!` is captured, and not shown for a test that passes.
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        _ = writeln!(std::io::stderr(), "SKIPPED in {test}: {program} is not installed");
    }
    is_found
}

/// Whether the tests run as root, which some programs refuse.
pub fn is_root() -> bool {
    cfg!(unix) && run(Command::new("id").arg("-u")).stdout.trim() == "0"
}

/// Waits for another process to make `condition` hold.
#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

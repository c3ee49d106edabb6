//! The folder through which the command, a test that explores, and that test's programs talk.

use crate::recorder::batch::Wire;
use crate::recorder::wire::variable;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The file in which each program leaves a report for the test that started it.
pub(super) const PROGRAMS: &str = "programs";

/// Nothing, unless the command is exploring.
pub(super) fn path() -> Option<PathBuf> {
    std::env::var_os(variable::BATCH.trim_end_matches('\0')).map(PathBuf::from)
}

/// Adds `item` to a file with one write, since several programs may run at once.
pub(super) fn append(file: &Path, item: &impl Wire) {
    let mut bytes = Vec::new();
    item.put(&mut bytes);
    let file = std::fs::OpenOptions::new().create(true).append(true).open(file);
    _ = file.and_then(|mut file| file.write_all(&bytes));
}

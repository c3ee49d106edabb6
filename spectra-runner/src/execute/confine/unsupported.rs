//! Systems on which no process can be confined.

use crate::error::{Error, Result};
use crate::support::process::Process;
use std::path::Path;
use std::process::Command;

/// Whether this system can confine a process.
pub fn can_confine() -> bool {
    false
}

pub(crate) fn spawn(_: &mut Command, _: &[&Path], _: u64) -> Result<Process> {
    Err(Error::Unconfined("only Linux can".to_owned()))
}

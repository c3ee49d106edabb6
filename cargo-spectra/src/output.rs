//! Where a report goes.

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

/// Refuses a path that could not take the report, before the work is done.
pub fn check(path: Option<&Path>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    anyhow::ensure!(
        folder.is_dir(),
        "cannot write {}: there is no folder {}",
        path.display(),
        folder.display()
    );
    anyhow::ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    Ok(())
}

/// Writes to `path`, or else to standard output, with colours where they belong.
pub fn write(text: &str, path: Option<&Path>) -> Result<()> {
    match path {
        Some(path) => {
            let written = File::create(path)
                .and_then(|file| anstream::AutoStream::auto(file).write_all(text.as_bytes()));
            written.with_context(|| format!("cannot write {}", path.display()))
        }
        None => match anstream::stdout().write_all(text.as_bytes()) {
            // `| head` has seen enough, and the exit code still tells what was found.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        },
    }
}

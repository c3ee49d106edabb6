//! Notes how a test has started this program, so that a search can start it in other ways.

use super::folder;
use crate::recorder::batch::{STARTS, Start};
use crate::recorder::wire::variable;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Larger files are slow to vary, and a larger folder is no test's own.
const MAX_BYTES: u64 = 16 << 10;
const MAX_ENTRIES: usize = 200;
/// A test that has not closed the standard input by then is talking to the program.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whether the command asks how programs are started.
pub(super) fn is_wanted() -> bool {
    std::env::var_os(variable::STARTER.trim_end_matches('\0')).is_some()
}

/// Returns only in the test's own process. That has to read the standard input, so a second process then
/// does the program's work.
pub(super) fn note(folder: &Path) {
    let starter = variable::STARTER.trim_end_matches('\0');
    let Ok(program) = std::env::current_exe() else { return };
    if std::env::var_os(starter)
        .is_some_and(|test| Path::new(&test).file_name() == program.file_name())
    {
        return;
    }
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut input = Vec::new();
        _ = std::io::stdin().read_to_end(&mut input);
        sender.send(input)
    });
    let Ok(input) = receiver.recv_timeout(PATIENCE) else { std::process::exit(1) };
    if let Some(start) = describe(&program, &input) {
        folder::append(&folder.join(STARTS), &start);
    }
    let mut again = Command::new(program);
    again.args(std::env::args_os().skip(1)).env_remove(starter).stdin(Stdio::piped());
    let status = again.spawn().and_then(|mut child| {
        _ = child.stdin.take().map(|mut pipe| pipe.write_all(&input));
        child.wait()
    });
    std::process::exit(status.ok().and_then(|status| status.code()).unwrap_or(1));
}

fn describe(program: &Path, input: &[u8]) -> Option<Start> {
    let (here, mut files) = (std::env::current_dir().ok()?, Vec::new());
    // Cargo runs a test in its package's folder.
    if here.starts_with(std::env::temp_dir()) || !here.join("Cargo.toml").exists() {
        gather(&here, "", &mut files);
    }
    let mut arguments = Vec::new();
    for argument in std::env::args_os().skip(1) {
        let argument = argument.into_string().ok()?;
        let value = argument.rsplit('=').next()?;
        let near = relative(Path::new(value), &here).unwrap_or_else(|| value.to_owned());
        if !value.is_empty() && !near.starts_with(['/', '.']) {
            gather(Path::new(value), &near, &mut files);
        }
        arguments.push(format!("{}{near}", &argument[..argument.len() - value.len()]));
    }
    files.sort();
    files.dedup();
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    Some(Start {
        program: program.file_stem()?.to_str()?.to_owned(),
        arguments,
        variables: std::env::vars_os().filter_map(text).collect(),
        input: input[..input.len().min(MAX_BYTES as usize)].to_vec(),
        files,
    })
}

/// A name inside a fresh folder for a `path` that the test has made, or that lies beside its sources.
fn relative(path: &Path, here: &Path) -> Option<String> {
    if let Ok(inner) = path.strip_prefix(here) {
        return Some(inner.to_str().filter(|inner| !inner.is_empty()).unwrap_or(".").to_owned());
    }
    let is_own = path.starts_with(std::env::temp_dir())
        || std::env::var_os("CARGO_MANIFEST_DIR").is_some_and(|package| path.starts_with(package))
        || (path.starts_with("..") && path.exists());
    let name = path.file_name().filter(|_| is_own)?.to_str()?;
    Some(if name.starts_with(".tmp") { "temporary" } else { name }.to_owned())
}

/// Adds the file at `path` under this `name`, or those in the folder there.
fn gather(path: &Path, name: &str, files: &mut Vec<(String, Vec<u8>)>) {
    let Ok(entry) = path.symlink_metadata() else { return };
    if entry.is_file() && entry.len() <= MAX_BYTES && files.len() < MAX_ENTRIES {
        files.extend(std::fs::read(path).map(|bytes| (name.to_owned(), bytes)));
    } else if entry.is_dir() && !path.ends_with(".git") {
        for inner in std::fs::read_dir(path).into_iter().flatten().flatten().take(MAX_ENTRIES) {
            let own = Path::new(name).join(inner.file_name());
            gather(&inner.path(), &own.to_string_lossy(), files);
        }
    }
}

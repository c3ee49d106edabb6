//! Has rustdoc compile each doctest, and keeps the programs so that they can be run as any test is.

use super::cargo::Cargo;
use super::shim::{self, Launch};
use super::targets::{Harness, Program, Test};
use super::toolchain::Toolchain;
use crate::error::{Error, Result};
use crate::support::files;
use crate::support::process::{Process, Spool};
use cargo_metadata::Metadata;
use fs_err::{self as fs, OpenOptions};
use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use value_spectra::internal::{CaseId, Outcome};

/// On one thread, each probe's line follows its test's name. Showing output keeps rustdoc from
/// merging the tests into one program.
const FLAGS: [&str; 3] = ["--test-threads=1", "--show-output", "--format=pretty"];

/// A doctest names the `recorder` too, where it expands a macro that holds a recorded function.
fn rustdoc_flags(toolchain: &Toolchain, recorder: &Path) -> Vec<String> {
    [toolchain.rustdocflags.clone(), shim::recorder_flags(&toolchain.for_tests(recorder))].concat()
}

/// A `cargo test` on a build with the `recorder` in it, whose doctests are built as one program.
pub(super) fn merging_command(cargo: &Cargo<'_>, recorder: &Path) -> Result<Command> {
    let (toolchain, mut command) = (cargo.toolchain, cargo.recording_command(recorder)?);
    command.env("CARGO_ENCODED_RUSTDOCFLAGS", rustdoc_flags(toolchain, recorder).join("\x1f"));
    command
        .env("RUSTDOC", cargo.shims.join(shim::DOC_WRAPPER))
        .env(shim::INNER_RUSTDOC, &toolchain.rustdoc);
    Ok(command)
}

pub(crate) fn collect(
    cargo: &Cargo<'_>,
    metadata: &Metadata,
    recorder: &Path,
    folder: &Path,
) -> Result<Vec<Test>> {
    // One that rustdoc ran by itself would be neither recorded nor confined.
    if !cargo.toolchain.gives_doctests_to_runner {
        return Err(Error::UnrecordedDoctests);
    }
    files::remove(folder)?;
    fs::create_dir_all(folder)?;
    let log = folder.join("log");
    let output = OpenOptions::new().append(true).create(true).open(&log)?;
    let mut flags = rustdoc_flags(cargo.toolchain, recorder);
    flags.push("--cap-lints=allow".to_owned());
    let mut command = cargo.recording_command(recorder)?;
    command.args(["--doc", "--no-fail-fast", "--"]).args(FLAGS);
    command.args(cargo.options.libtest_arguments());
    command.env("CARGO_ENCODED_RUSTDOCFLAGS", flags.join("\x1f")).env(shim::DOCTEST_LOG, &log);
    let errors = Spool::new()?;
    command.stdin(Stdio::null()).stdout(output.into_file()).stderr(errors.writer()?);
    let status = Process::spawn(&mut command)?.status()?;
    let printed = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
    // It holds the environment.
    files::remove(&log)?;
    if !status.success() && !printed.contains("test result:") {
        return Err(Error::Build {
            label: format!("a doctest of {}", cargo.label),
            output: errors.text()?,
            left_out: vec![],
        });
    }
    Ok(parse(&printed, &cargo.toolchain.runner, metadata))
}

/// The doctests in rustdoc's output. One that no probe saw is judged as rustdoc did.
pub(crate) fn parse(
    printed: &str,
    runner: &[std::ffi::OsString],
    metadata: &Metadata,
) -> Vec<Test> {
    let mut found = Vec::new();
    let mut lines = printed.lines();
    while let Some(line) = lines.next() {
        let Some((title, rest)) =
            line.strip_prefix("test ").and_then(|line| line.split_once(" ... "))
        else {
            continue;
        };
        let launch = rest
            .strip_prefix(shim::MARK)
            .and_then(|launch| serde_json::from_str::<Launch>(launch).ok());
        let harness = match (&launch, rest) {
            // The probe succeeds, which only a test that must panic holds against it.
            (Some(_), _) if lines.next() == Some("FAILED") => Harness::MustPanic,
            (Some(_), _) => Harness::Custom(vec![]),
            (None, "ok") => Harness::Judged(Outcome::Passed, String::new()),
            (None, "FAILED") => Harness::Judged(Outcome::Failed, said(printed, title)),
            (None, "TIMEOUT") => Harness::Judged(Outcome::Timeout, String::new()),
            (None, _) => continue,
        };
        let launch = launch.unwrap_or_default();
        // An edit further up the file must not rename the test.
        let (item, place) = title.split_once(" (line ").unwrap_or((title, ""));
        let manner = place.find(" - compile").map_or("", |start| &place[start..]);
        let name = format!("{}{manner}", item.trim_end_matches([' ', '-']));
        let told = launch.variables.iter().find(|variable| variable.0 == "CARGO_PKG_NAME");
        let package = told.map_or_else(
            || package_of(item, metadata),
            |variable| variable.1.to_string_lossy().into_owned(),
        );
        let id = CaseId { package, target: "doc".to_owned(), kind: "doc".to_owned(), name };
        let line = place.split(')').next().and_then(|number| number.parse::<u32>().ok());
        found.push((id, line, Program { launch, runner: runner.to_vec(), harness }));
    }
    // The doctests of one item are numbered in the order of their lines.
    found.sort_by_key(|(id, line, _)| (id.clone(), *line));
    let mut counts = HashMap::<CaseId, usize>::new();
    let numbered = |(mut id, _, program): (CaseId, _, Program)| {
        let count = *counts.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            id.name = format!("{} ({count})", id.name);
        }
        Test { id, excuse: None, input: None, program: Arc::new(program) }
    };
    found.into_iter().map(numbered).collect()
}

/// The start of what rustdoc says of the test with this title.
fn said(printed: &str, title: &str) -> String {
    let heading =
        format!("---- {} stdout ----\n", title.split(" - compile").next().unwrap_or(title));
    let own = printed.split_once(&heading).map_or("", |split| split.1);
    own.split("\n\n").next().unwrap_or_default().to_owned()
}

/// A doctest's name starts with its file, from the workspace's root.
fn package_of(name: &str, metadata: &Metadata) -> String {
    let file = metadata.workspace_root.join(name);
    let around = metadata.packages.iter().filter(|package| {
        package.manifest_path.parent().is_some_and(|folder| file.starts_with(folder))
    });
    around
        .max_by_key(|package| package.manifest_path.as_str().len())
        .map(|package| package.name.to_string())
        .unwrap_or_default()
}

//! Has rustdoc compile each doctest, and keeps the programs so that they can be run as any test is.

use super::cargo::Cargo;
use super::shim::{self, Launch};
use super::targets::{Harness, Program, Test};
use crate::error::{Doing, Error, Result};
use crate::support::files;
use crate::support::process::{Process, Spool};
use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use value_spectra::internal::CaseId;

pub(crate) fn collect(cargo: &Cargo<'_>, recorder: &Path, folder: &Path) -> Result<Vec<Test>> {
    files::remove(folder)?;
    fs::create_dir_all(folder).doing("create", folder)?;
    let log = folder.join("log");
    let output = OpenOptions::new().append(true).create(true).open(&log).doing("create", &log)?;
    let toolchain = cargo.toolchain;
    let recorder_flags = shim::recorder_flags(&recorder.join(if toolchain.is_platform_named {
        &toolchain.platform
    } else {
        shim::HOST
    }));
    let flags =
        [&toolchain.rustdocflags[..], &recorder_flags, &["--cap-lints=allow".to_owned()]].concat();
    let mut command = cargo.test_command(recorder)?;
    // On one thread, each probe's line follows its test's name. Showing output keeps rustdoc from
    // merging the tests into one program.
    command.args(["--doc", "--no-fail-fast", "--", "--test-threads=1", "--show-output"]);
    command.args(
        cargo
            .options
            .test_arguments
            .iter()
            .filter(|argument| !argument.starts_with("--test-threads")),
    );
    command.env("CARGO_ENCODED_RUSTDOCFLAGS", flags.join("\x1f")).env(shim::DOCTEST_LOG, &log);
    let errors = Spool::new()?;
    command.stdin(Stdio::null()).stdout(output).stderr(errors.writer()?);
    let status = Process::spawn(&mut command)?.status()?;
    let printed = String::from_utf8_lossy(&fs::read(&log).doing("read", &log)?).into_owned();
    // It holds the environment.
    files::remove(&log)?;
    let (tests, broken) = parse(&printed, &toolchain.runner);
    if broken || (!status.success() && !printed.contains("test result:")) {
        let failures = printed.split_once("\nfailures:\n").map_or("", |report| report.1);
        return Err(Error::Build {
            label: format!("a doctest of {}", cargo.label),
            output: format!("{failures}{}", errors.text()?),
            left_out: vec![],
        });
    }
    Ok(tests)
}

/// The doctests that would have run, and whether any other failed to compile.
fn parse(printed: &str, runner: &[std::ffi::OsString]) -> (Vec<Test>, bool) {
    let (mut tests, mut broken) = (Vec::new(), false);
    let mut counts = HashMap::<CaseId, usize>::new();
    let mut lines = printed.lines();
    while let Some(line) = lines.next() {
        let Some((name, rest)) =
            line.strip_prefix("test ").and_then(|line| line.split_once(" ... "))
        else {
            continue;
        };
        let Some(launch) = rest
            .strip_prefix(shim::MARK)
            .and_then(|launch| serde_json::from_str::<Launch>(launch).ok())
        else {
            broken |= rest == "FAILED";
            continue;
        };
        // The probe succeeds, which only a test that must panic holds against it.
        let harness = if lines.next() == Some("FAILED") {
            Harness::MustPanic
        } else {
            Harness::Custom(vec![])
        };
        let package = launch
            .variables
            .iter()
            .find(|variable| variable.0 == "CARGO_PKG_NAME")
            .map(|variable| variable.1.to_string_lossy().into_owned());
        // An edit further up the file must not rename the test.
        let name =
            name.split(" (line ").next().unwrap_or(name).trim_end_matches([' ', '-']).to_owned();
        let mut id = CaseId {
            package: package.unwrap_or_default(),
            target: "doc".to_owned(),
            kind: "doc".to_owned(),
            name,
        };
        let count = *counts.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            id.name = format!("{} ({count})", id.name);
        }
        tests.push(Test {
            id,
            excuse: None,
            input: None,
            program: Arc::new(Program { launch, runner: runner.to_vec(), harness }),
        });
    }
    (tests, broken)
}

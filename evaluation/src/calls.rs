//! What one call with two integers and a result costs to record, beside tracing and uftrace.

use crate::published::{cargo, succeed};
use crate::{table, usage};
use anyhow::{Context, Result};
use spectra_tests::{Repo, manifest, project};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CALLS: u64 = 5_000_000;
const ROUNDS: usize = 5;

/// One way to run the loop.
struct Contender {
    name: &'static str,
    command: Command,
    /// It records through a second process, whose time the loop's own clock would miss.
    has_helper: bool,
    nanoseconds: Vec<f64>,
    bytes: u64,
}

pub fn run_all() -> Result<()> {
    let repo = repository()?;
    let (time, output) = (repo.outer.path().join("time"), repo.outer.path().join("output"));
    let (plain, attribute, tracing) =
        (program(&repo, "")?, program(&repo, "attribute")?, program(&repo, "tracing")?);
    let writing = |program: &Path| {
        let mut command = Command::new(program);
        command.env("OUTPUT", &output);
        command
    };
    let mut injected = repo.command(&["record", "--release", "--exhaustive", "-o"]);
    injected.arg(&output);
    let mut uftrace = Command::new("uftrace");
    uftrace.args(["record", "--no-libcall", "--no-event", "-F^add$", "-A^add$@arg1,arg2"]);
    uftrace.args(["-R^add$@retval", "-d"]).args([&output, &program(&repo, "mcount")?]);
    let mut contenders = [
        ("not instrumented", Command::new(&plain)),
        ("`#[spectra]`, not recording", Command::new(&attribute)),
        ("tracing, no subscriber", Command::new(&tracing)),
        ("14 bytes a call, to a buffered file", writing(&program(&repo, "bare")?)),
        ("`#[spectra]`", writing(&attribute)),
        ("`cargo spectra`", injected),
        ("uftrace", uftrace),
        ("tracing, to a buffered file", writing(&tracing)),
    ]
    .map(|(name, command)| {
        let has_helper = command.get_program() == "uftrace";
        Contender { name, command, has_helper, nanoseconds: vec![], bytes: 0 }
    });
    // They take turns, so that a busy machine slows all alike.
    for _ in 0..ROUNDS {
        contenders.iter_mut().try_for_each(|contender| contender.run(&time, &output))?;
    }
    table::heading("One call", &["Recorder", "ns", "Bytes stored"]);
    for Contender { name, nanoseconds, bytes, .. } in contenders {
        let figures = [table::median(nanoseconds), bytes as f64 / CALLS as f64];
        table::row([name.to_owned()].into_iter().chain(figures.map(|each| format!("{each:.1}"))));
    }
    Ok(())
}

impl Contender {
    fn run(&mut self, time: &Path, output: &Path) -> Result<()> {
        let mut processor_time = |calls: u64| {
            _ = fs::remove_file(output).or_else(|_| fs::remove_dir_all(output));
            let command = self.command.env("CALLS", calls.to_string()).env("TIME", time);
            usage::processor_time(|| succeed(command))
        };
        let total = match self.has_helper {
            true => {
                let fixed = processor_time(0)?;
                processor_time(CALLS)?.saturating_sub(fixed).as_nanos() as f64
            }
            false => processor_time(CALLS).and_then(|_| Ok(fs::read_to_string(time)?.parse()?))?,
        };
        self.nanoseconds.push(total / CALLS as f64);
        self.bytes = usage::bytes_on_disk(output);
        anyhow::ensure!(!self.has_helper || self.bytes > CALLS, "{} recorded no calls", self.name);
        Ok(())
    }
}

fn repository() -> Result<Repo> {
    let repo = Repo::library(include_str!("../probes/calls.rs"));
    let dependencies = format!(
        r#"[dependencies]
value-spectra = {{ path = {:?}, features = ["record"], optional = true }}
tracing = {{ version = "0.1", optional = true }}
tracing-subscriber = {{ version = "0.3", default-features = false, features = ["fmt"], optional = true }}
[features]
attribute = ["dep:value-spectra"]
bare = []
mcount = []
tracing = ["dep:tracing", "dep:tracing-subscriber"]
"#,
        project().join("spectra-runtime")
    );
    repo.write("Cargo.toml", &(manifest("app") + &dependencies));
    fs::copy(project().join("Cargo.lock"), repo.root.join("Cargo.lock"))?;
    Ok(repo)
}

/// The loop's test program, built for release with one feature.
fn program(repo: &Repo, feature: &str) -> Result<PathBuf> {
    let mut build = cargo(repo, &["rustc", "--profile=bench", "--lib", "--features", feature]);
    // Sharing this project's target folder saves building the dependencies again.
    build.arg("--message-format=json").env("CARGO_TARGET_DIR", project().join("target"));
    if feature == "mcount" {
        // Debian's uftrace cannot patch a plain function.
        build.args(["--", "-Zinstrument-mcount"]).env("RUSTC_BOOTSTRAP", "app");
    }
    let executable = |line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    succeed(&mut build)?.stdout.lines().find_map(executable).context("cargo built no test")
}

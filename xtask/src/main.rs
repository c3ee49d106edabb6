//! `cargo xtask`: the project's own tasks. It has next to no dependencies, so that the demo builds little but spectra.

use std::io::{Error, Result};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

const USAGE: &str = "\
Usage: cargo xtask demo [PROGRAM]  Run `cargo spectra diff` on the two versions of examples/shipping
       cargo xtask evaluate ...    Measure spectra on published crates, and print the tables of docs/";
const BASE_FILES: [&str; 3] = ["Cargo.toml", "src/lib.rs", "tests/quotes.rs"];

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let done = match arguments.split_first() {
        Some((task, rest)) if task == "demo" && rest.len() < 2 => demo(rest.first()),
        Some((task, rest)) if task == "evaluate" => {
            run(cargo_run("spectra-evaluation").arg("--").args(rest), 0)
        }
        _ => Err(Error::other(USAGE)),
    };
    done.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package lies in the project")
}

fn cargo_run(package: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo has set these for this task. A dependency that watches them would be built again by the next command.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
        {
            cargo.env_remove(name);
        }
    }
    cargo
        .args(["run", "--locked", "--package", package, "--manifest-path"])
        .arg(project().join("Cargo.toml"));
    cargo
}

fn run(command: &mut Command, expected: i32) -> Result<()> {
    let status = command.status()?;
    let failure =
        || Error::other(format!("{} ended with {status}", command.get_program().display()));
    (status.code() == Some(expected)).then_some(()).ok_or_else(failure)
}

/// Without a `program`, it makes the release build, which `cargo install` then finds.
fn demo(program: Option<&String>) -> Result<()> {
    let (outer, example) = (tempfile::tempdir()?, project().join("examples/shipping"));
    let repository = outer.path().join("shipping");
    for file in BASE_FILES {
        fs::create_dir_all(repository.join(file).with_file_name(""))?;
        fs::copy(example.join("base").join(file), repository.join(file))?;
    }
    for step in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "The base version"]] {
        let settings =
            ["user.name=spectra", "user.email=spectra@example.invalid", "commit.gpgsign=false"];
        let mut git = Command::new("git");
        run(
            git.current_dir(&repository)
                .args(settings.iter().flat_map(|each| ["-c", each]))
                .args(step),
            0,
        )?;
    }
    fs::copy(example.join("new/src/lib.rs"), repository.join("src/lib.rs"))?;
    let mut diff = program.map_or_else(|| cargo_run("cargo-spectra"), Command::new);
    diff.args(if program.is_none() { &["--release", "--"][..] } else { &[] });
    diff.args(["spectra", "diff", "--manifest-path"]).arg(repository.join("Cargo.toml"));
    // The example has two roots.
    run(diff.env("SPECTRA_CACHE_DIR", outer.path().join("cache")), 1)
}

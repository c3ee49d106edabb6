//! `cargo xtask`: the project's own tasks.

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run `cargo spectra diff` on the two versions of examples/shipping
    Demo,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo(),
    }
}

fn demo() -> anyhow::Result<()> {
    let status = spectra_tests::Repo::shipping().command(&["diff"]).status()?;
    anyhow::ensure!(
        status.code() == Some(1),
        "the example has two roots, but cargo spectra ended with {status}"
    );
    Ok(())
}

//! How large the HTML report of a long test is, and how soon a browser has drawn it.

use crate::{table, usage};
use anyhow::{Context, Result, ensure};
use spectra_tests::{Browser, Repo};

const TURNS: usize = 3;
const SOURCE: &str = "pub fn step(n: u32) -> u32 {\n if n == 999_000 { 0 } else { n * 3 }\n}\n\
    #[test] fn long() { for n in 0..1_000_000 { step(n); } }\n";

pub fn run_all() -> Result<()> {
    table::heading("The page", &["Calls", "MB", "Seconds to open"]);
    let repo = Repo::library(SOURCE);
    let page = repo.outer.path().join("page.html");
    let output = repo.edit("{ 0 }", "{ 1 }").spectra(&[
        "diff",
        "--exhaustive",
        "--format=html",
        "-o",
        "../page.html",
    ]);
    ensure!(output.code == Some(1), "{output:?}");
    let turn = |_| {
        let mut browser = Browser::start(1200).context("chromium is not installed")?;
        Ok(usage::seconds(|| browser.open(&page)).1)
    };
    let seconds = table::median((0..TURNS).map(turn).collect::<Result<_>>()?);
    let megabytes = usage::bytes_on_disk(&page) as f64 / 1e6;
    table::row([
        "1,000,000 on each version".to_owned(),
        format!("{megabytes:.1}"),
        format!("{seconds:.1}"),
    ]);
    Ok(())
}

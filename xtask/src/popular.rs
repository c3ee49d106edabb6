//! Much-downloaded crates, each compared with itself.

use crate::options::Evaluate;
use crate::published::{Published, cargo, succeed};
use crate::{table, usage};
use anyhow::Result;
use serde_json::Value;

const CRATES: [(&str, &str); 30] = [
    ("adler2", "2.0.1"),
    ("anyhow", "1.0.105"),
    ("arrayvec", "0.7.9"),
    ("autocfg", "1.5.2"),
    ("base64", "0.23.1"),
    ("bitflags", "2.13.2"),
    ("byteorder", "1.5.1"),
    ("utf8parse", "0.2.2"),
    ("crc32fast", "1.5.6"),
    ("either", "1.19.0"),
    ("fastrand", "2.5.0"),
    ("fnv", "1.0.7"),
    ("glob", "0.3.4"),
    ("heck", "0.5.0"),
    ("hex", "0.4.3"),
    ("itoa", "1.0.19"),
    ("leb128", "0.2.5"),
    ("log", "0.4.35"),
    ("memchr", "2.8.4"),
    ("once_cell", "1.21.4"),
    ("rustc-demangle", "0.1.28"),
    ("rustc-hash", "2.1.5"),
    ("ryu", "1.0.23"),
    ("same-file", "1.0.6"),
    ("scopeguard", "1.2.0"),
    ("slab", "0.4.12"),
    ("subtle", "2.6.1"),
    ("tinyvec", "1.13.3"),
    ("unicode-width", "0.2.3"),
    ("walkdir", "3.1.1"),
];

/// Leaves out four tests of base64 that would take most of an hour.
const FILTER: [&str; 3] = ["--", "--skip", "every_possible_three_symbols"];

pub fn run_all(options: &Evaluate) -> Result<()> {
    table::heading(
        "Crates against themselves",
        &["Crate", "Pass under cargo", "Pass on both", "Roots", "Memory, MB"],
    );
    for (name, version) in CRATES.into_iter().filter(|each| options.includes(each.0)) {
        let cells = measure(Published::new(name, version).testing_with_all());
        let cells = cells.unwrap_or_else(|error| vec![format!("{error:.400}")]);
        table::row([format!("{name} {version}")].into_iter().chain(cells));
    }
    Ok(())
}

fn measure(published: Published) -> Result<Vec<String>> {
    let repo = published.repository()?;
    succeed(&mut cargo(&repo, &["test", "--tests", "--no-run"]))?;
    let plain =
        spectra_tests::run(cargo(&repo, &["test", "--tests", "--no-fail-fast"]).args(FILTER))
            .stdout;
    let passed =
        plain.lines().filter(|line| line.starts_with("test ") && line.ends_with(" ... ok")).count();
    let mut diff = repo.command(&["diff", "-q", "--format=json", "-o", "../report"]);
    let memory = usage::peak_megabytes(diff.args(FILTER))?;
    let report: Value = serde_json::from_slice(&std::fs::read(repo.outer.path().join("report"))?)?;
    let all = |key| report[key].as_array().into_iter().flatten();
    let on_both =
        all("tests").filter(|test| test["base"] == "passed" && test["new"] == "passed").count();
    Ok([passed, on_both, all("roots").count(), memory as usize]
        .map(|figure| figure.to_string())
        .into())
}

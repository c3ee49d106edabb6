//! Much-downloaded crates, each compared with itself.

use crate::options::Evaluate;
use crate::published::{Published, cargo, succeed};
use crate::{table, usage};
use anyhow::Result;
use serde_json::Value;

const CRATES: [(&str, &str); 60] = [
    ("adler2", "2.0.1"),
    ("aho-corasick", "1.1.5"),
    ("anstyle", "1.0.15"),
    ("anyhow", "1.0.105"),
    ("arrayvec", "0.7.9"),
    ("autocfg", "1.5.2"),
    ("base64", "0.23.1"),
    ("bitflags", "2.13.2"),
    ("byteorder", "1.5.1"),
    ("clap_builder", "4.6.10"),
    ("crc32fast", "1.5.6"),
    ("crossbeam-utils", "0.8.23"),
    ("csv-core", "0.1.13"),
    ("either", "1.19.0"),
    ("errno", "0.3.15"),
    ("fastrand", "2.5.0"),
    ("fixedbitset", "0.5.9"),
    ("fnv", "1.0.7"),
    ("glob", "0.3.4"),
    ("hashbrown", "0.17.2"),
    ("heck", "0.5.0"),
    ("hex", "0.4.3"),
    ("http", "1.6.0"),
    ("httparse", "1.10.1"),
    ("httpdate", "1.0.4"),
    ("hyper", "1.13.1"),
    ("itoa", "1.0.19"),
    ("leb128", "0.2.5"),
    ("log", "0.4.35"),
    ("memchr", "2.8.4"),
    ("memoffset", "0.9.1"),
    ("miniz_oxide", "0.9.1"),
    ("num-traits", "0.2.19"),
    ("once_cell", "1.21.4"),
    ("parking_lot", "0.13.0"),
    ("percent-encoding", "2.3.2"),
    ("proc-macro2", "1.0.113"),
    ("rayon", "1.12.0"),
    ("regex", "1.13.2"),
    ("rustc-demangle", "0.1.28"),
    ("rustc-hash", "2.1.5"),
    ("ryu", "1.0.23"),
    ("same-file", "1.0.6"),
    ("scopeguard", "1.2.0"),
    ("sha2", "0.11.3"),
    ("semver", "1.0.28"),
    ("shlex", "2.0.1"),
    ("slab", "0.4.12"),
    ("subtle", "2.6.1"),
    ("syn", "3.0.14"),
    ("tempfile", "3.27.0"),
    ("termcolor", "1.4.1"),
    ("tinyvec", "1.13.3"),
    ("tokio", "1.55.1"),
    ("tracing-core", "0.1.37"),
    ("unicode-segmentation", "1.14.0"),
    ("unicode-width", "0.2.3"),
    ("utf8parse", "0.2.2"),
    ("version_check", "0.9.5"),
    ("walkdir", "3.1.1"),
];

/// The flags of the crates whose default features leave most of their code out. Some also have
/// integration tests that only build in their repositories.
const FLAGS: [(&str, &[&str]); 3] = [
    ("hyper", &["--lib", "--features=full"]),
    ("syn", &["--features=full,extra-traits,visit", "--test=test_derive_input", "--test=test_ty"]),
    ("tokio", &["--lib", "--features=full,test-util"]),
];

/// The crates that get a harmless edit, after this text in this file. With none, every function is
/// recorded, and a few of their tests would spend many minutes in hot loops.
const EDITS: [(&str, &str, &str); 3] = [
    ("base64", "src/chunked_encoder.rs", "sink: &mut S) -> Result<(), S::Error> {"),
    ("httparse", "src/lib.rs", "Result<Status<(usize, u64)>, InvalidChunkSize> {"),
    ("rayon", "src/iter/intersperse.rs", "fn new(base: I, item: I::Item) -> Self {"),
];

/// The files that a crate's tests name, and its package leaves out. Each is made empty.
const LEFT_OUT: [(&str, &str); 1] = [("regex", "tests/fuzz.rs")];

pub fn run_all(options: &Evaluate) -> Result<()> {
    table::heading(
        "Crates against themselves",
        &["Crate", "Pass under cargo", "Pass on both", "Roots", "Memory, MB"],
    );
    for (name, version) in CRATES.into_iter().filter(|each| options.includes(each.0)) {
        // The other tests of syn download the compiler's sources.
        let needs: &[&str] =
            if name == "syn" { &["insta", "ref-cast", "rustversion"] } else { &["*"] };
        let cells = measure(Published::new(name, version).testing_with(needs));
        let cells = cells.unwrap_or_else(|error| vec![format!("{error:.400}")]);
        table::row([format!("{name} {version}")].into_iter().chain(cells));
    }
    Ok(())
}

fn measure(published: Published) -> Result<Vec<String>> {
    let repo = published.repository()?;
    for (_, file) in LEFT_OUT.iter().filter(|each| each.0 == published.name) {
        repo.write(file, "").commit();
    }
    let own = FLAGS.iter().find(|each| each.0 == published.name);
    let flags = own.map_or(&["--tests"][..], |each| each.1);
    for (_, file, opening) in EDITS.iter().filter(|each| each.0 == published.name) {
        repo.edit_file(file, opening, &format!("{opening} let _unused = 0u8;"));
    }
    succeed(cargo(&repo, &["test", "--no-run"]).args(flags))?;
    let plain = spectra_tests::run(cargo(&repo, &["test", "--no-fail-fast"]).args(flags)).stdout;
    let passed =
        plain.lines().filter(|line| line.starts_with("test ") && line.ends_with(" ... ok")).count();
    let mut diff = repo.command(&["diff", "-q", "--format=json", "-o", "../report"]);
    let memory = usage::peak_megabytes(diff.args(flags))?;
    let report: Value = serde_json::from_slice(&std::fs::read(repo.outer.path().join("report"))?)?;
    let all = |key| report[key].as_array().into_iter().flatten();
    let on_both =
        all("tests").filter(|test| test["base"] == "passed" && test["new"] == "passed").count();
    Ok([passed, on_both, all("roots").count(), memory as usize]
        .map(|figure| figure.to_string())
        .into())
}

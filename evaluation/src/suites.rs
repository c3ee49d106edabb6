//! What whole suites cost: the first diff, memory, and the size of a recording.

use crate::published::{Published, REGEX_SYNTAX, SEMVER, STRSIM, cargo, succeed};
use crate::{options::Evaluate, table, usage};
use anyhow::Result;
use spectra_tests::Repo;

const SUBJECTS: [Published; 9] = [
    Published::new("async-channel", "2.5.0").testing_with(&["easy-parallel", "futures-lite"]),
    Published::new("bytes", "1.12.2").testing_with(&["serde_test"]),
    Published::new("indexmap", "2.15.0").testing_with(&[
        "fastrand",
        "fnv",
        "itertools",
        "quickcheck",
        "serde",
    ]),
    Published::new("pulldown-cmark", "0.13.6").testing_with(&[
        "bincode",
        "lazy_static",
        "regex",
        "serde_json",
    ]),
    REGEX_SYNTAX,
    SEMVER,
    Published::new("smallvec", "1.16.7").testing_with(&["bincode"]),
    STRSIM,
    Published::new("textwrap", "0.16.4").testing_with(&[
        "unic-emoji-char",
        "version-sync",
        "termion",
    ]),
];

pub fn first_diffs(options: &Evaluate) -> Result<()> {
    let columns = [
        "Crate",
        "`cargo test --tests`, s",
        "`diff`, s",
        "Ratio",
        "Memory, MB",
        "`target`, MB",
        "Cache, MB",
    ];
    table::heading("The first diff", &columns);
    // All repositories share the recorder, which this builds.
    Repo::library("").diff(&[]);
    for subject in SUBJECTS.iter().filter(|subject| options.includes(subject.name)) {
        let repo = subject.repository()?;
        succeed(&mut cargo(&repo, &["fetch"]))?;
        let (tested, plain) =
            usage::seconds(|| cargo(&repo, &["test", "--tests", "--no-fail-fast"]).output());
        let (memory, diff) =
            usage::seconds(|| usage::peak_megabytes(&mut repo.command(&["diff", "-q"])));
        tested?;
        let megabytes =
            |folder: std::path::PathBuf| (usage::bytes_on_disk(&folder) / 1_000_000).to_string();
        table::row([
            format!("{} {}", subject.name, subject.version),
            format!("{plain:.1}"),
            format!("{diff:.1}"),
            format!("{:.1}", diff / plain),
            memory?.to_string(),
            megabytes(repo.root.join("target")),
            megabytes(repo.outer.path().join("cache")),
        ]);
    }
    Ok(())
}

pub fn sizes() -> Result<()> {
    table::heading("Recordings and memory", &["Suite", "Recording, MB", "Memory of `diff`, MB"]);
    measure("regex-syntax", &REGEX_SYNTAX.repository()?)?;
    for tests in [200, 2000] {
        let test = |n| format!("#[test] fn of_{n}() {{ for i in 0..1000 {{ label({n}, i); }} }}\n");
        let product = "pub fn label(n: u32, i: u32) -> String { format!(\"{n:>20}{i:>20}\") }\n";
        let repo = Repo::library(&(product.to_owned() + &(0..tests).map(test).collect::<String>()));
        measure(&format!("{tests} tests of 1,000 calls"), &repo)?;
    }
    Ok(())
}

fn measure(name: &str, repo: &Repo) -> Result<()> {
    let memory = usage::peak_megabytes(&mut repo.command(&["diff", "-q"]))?;
    succeed(&mut repo.command(&["record", "-o", "../recording"]))?;
    let megabytes = usage::bytes_on_disk(&repo.outer.path().join("recording")) as f64 / 1e6;
    table::row([name.to_owned(), format!("{megabytes:.1}"), memory.to_string()]);
    Ok(())
}

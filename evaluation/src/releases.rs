//! Mutants laid on top of a release that was refactored since the base version.

use crate::mutants;
use crate::published::{Published, cargo, succeed};
use crate::rules::Decided;
use crate::{options::Evaluate, table};
use anyhow::{Context, Result, ensure};
use spectra_tests::{Repo, run};

/// A crate, two releases, and a test that prints the same on both.
const PAIRS: [(&str, &str, &str, &str); 20] = [
    ("httparse", "1.8.0", "1.9.3", include_str!("../probes/httparse.rs")),
    ("humantime", "2.1.0", "2.3.0", include_str!("../probes/humantime.rs")),
    ("pulldown-cmark", "0.8.0", "0.9.3", include_str!("../probes/pulldown-cmark.rs")),
    ("semver", "1.0.4", "1.0.5", include_str!("../probes/semver.rs")),
    ("shlex", "1.1.0", "1.2.1", include_str!("../probes/shlex.rs")),
    ("strsim", "0.10.0", "0.11.0", include_str!("../probes/strsim.rs")),
    ("aho-corasick", "0.7.4", "0.7.9", include_str!("../regressions/aho-corasick/probe.rs")),
    ("ipnetwork", "0.20.0", "0.21.1", include_str!("../regressions/ipnetwork/probe.rs")),
    ("roxmltree", "0.9.1", "0.10.1", include_str!("../regressions/roxmltree/probe.rs")),
    ("textwrap", "0.12.1", "0.13.1", include_str!("../regressions/textwrap/probe.rs")),
    ("hex", "0.3.2", "0.4.3", include_str!("../probes/hex.rs")),
    ("httpdate", "0.3.2", "1.0.3", include_str!("../probes/httpdate.rs")),
    ("json", "0.11.9", "0.12.4", include_str!("../probes/json.rs")),
    ("rustc-demangle", "0.1.9", "0.1.24", include_str!("../probes/rustc-demangle.rs")),
    ("urlencoding", "1.1.1", "2.1.3", include_str!("../probes/urlencoding.rs")),
    ("bit-vec", "0.4.4", "0.8.0", include_str!("../probes/bit-vec.rs")),
    ("bs58", "0.2.2", "0.5.1", include_str!("../probes/bs58.rs")),
    ("heck", "0.3.1", "0.5.0", include_str!("../probes/heck.rs")),
    ("ipnet", "2.0.0", "2.11.0", include_str!("../probes/ipnet.rs")),
    ("uuid", "0.8.2", "1.4.1", include_str!("../probes/uuid.rs")),
];

pub fn run_all(options: &Evaluate) -> Result<()> {
    table::heading(
        "Mutants on refactored releases",
        &["Releases", "Mutants", "First", "In three", "Right line"],
    );
    let (mut all, mut misses, mut decided) = (Vec::new(), Vec::new(), Decided::default());
    for (name, old, new, probe) in PAIRS.into_iter().filter(|pair| options.includes(pair.0)) {
        let repo = Repo::empty();
        Published::new(name, old).lay(&repo, Some(probe))?;
        let expected = printed(&repo).context("the probe does not build")?;
        Published::new(name, new).lay(repo.commit(), Some(probe))?;
        ensure!(
            printed(&repo).as_ref() == Some(&expected),
            "the probe tells {name}'s releases apart"
        );
        let recording = mutants::record(&repo, &repo.outer.path().join("new"), &["--test=probe"])?;
        let mutants = mutants::shuffled(&repo, &recording, options)?;
        let ranks = mutants.iter().filter_map(|mutant| {
            mutant.within(&repo, || {
                printed(&repo).filter(|output| *output != expected)?;
                let report = repo.diff(&["--test=probe"]).json();
                misses.extend((!mutant.has_line(&report)).then(|| mutant.miss(&report)));
                Some(
                    decided
                        .add(name, &repo, mutant)
                        .map(|()| (mutant.rank(&report), mutant.has_line(&report))),
                )
            })
        });
        let mut ranks: Vec<_> = ranks.take(options.mutants).collect::<Result<_>>()?;
        summarise(format!("{name} {old} to {new}"), &ranks);
        all.append(&mut ranks);
    }
    summarise("all".to_owned(), &all);
    println!("\n{}", misses.join("\n"));
    decided.print();
    Ok(())
}

/// How the probe ends and what it prints under plain cargo, if it builds.
fn printed(repo: &Repo) -> Option<(Option<i32>, Vec<String>)> {
    succeed(&mut cargo(repo, &["test", "--test=probe", "--no-run"])).ok()?;
    let runner = "--config=target.'cfg(all())'.runner='timeout 3'";
    let output = run(&mut cargo(
        repo,
        &["test", runner, "--test=probe", "--", "--nocapture", "--test-threads=1"],
    ));
    let lines = output.stdout.lines().filter(|line| !line.starts_with("test result:"));
    Some((output.code, lines.map(str::to_owned).collect()))
}

fn summarise(name: String, ranks: &[(Option<usize>, bool)]) {
    let within =
        |places| ranks.iter().filter(|each| each.0.is_some_and(|rank| rank < places)).count();
    let on_line = ranks.iter().filter(|each| each.1).count();
    table::row(
        [name]
            .into_iter()
            .chain([ranks.len(), within(1), within(3), on_line].map(|count| count.to_string())),
    );
}

//! The four algorithms of `order`, on published crates with four dependent tests planted.

use crate::published::{Published, SEMVER, STRSIM};
use crate::{options::Evaluate, table, usage};
use anyhow::{Result, ensure};
use spectra_tests::Repo;
use std::fs;

const ALGORITHMS: [&str; 4] = ["reverse", "random", "permutations", "aware"];

/// Where a crate meets the planted state.
struct Host {
    published: Published,
    /// Cargo's flag for one test program, and that program's file and import.
    program: [&'static str; 3],
    /// The start of a function that is made to read a static, and the one test that calls it.
    victim: [&'static str; 2],
    /// The start of a function that is made to write another.
    setter: &'static str,
}

const HOSTS: [Host; 2] = [
    Host {
        published: SEMVER,
        program: ["--test=test_version_req", "tests/test_version_req.rs", "use semver::planted;"],
        victim: ["Comparator::from_str(text)", "test_comparator_parse"],
        setter: "eval::matches_req(self, version)",
    },
    Host {
        published: STRSIM,
        program: ["--lib", "src/lib.rs", ""],
        victim: ["// implementation guided by", "tests::sorensen_dice_all"],
        setter: "generic_hamming(a.chars(), b.chars())",
    },
];

pub fn run_all(options: &Evaluate) -> Result<()> {
    let columns = ["Crate", "Algorithm", "Found, of 4", "Missed", "Processes", "s"];
    table::heading("Order-dependent tests", &columns);
    for host in HOSTS.iter().filter(|host| options.includes(host.published.name)) {
        let repo = host.plant()?;
        let order = |algorithm| {
            let arguments = ["order", "--format=json", "--max-runs=20000", host.program[0]];
            repo.spectra(&[&arguments[..], &["--algorithm", algorithm]].concat()).json()
        };
        // The build is not timed.
        order(ALGORITHMS[0]);
        for algorithm in ALGORITHMS {
            let (report, seconds) = usage::seconds(|| order(algorithm));
            let found = report["dependent"].as_array().into_iter().flatten();
            let found: Vec<_> = found.filter_map(|each| each["test"].as_str()).collect();
            let known = host.dependent_tests();
            let is_known = |test: &&str| known.iter().any(|known| known.0 == *test);
            ensure!(found.iter().all(is_known), "{algorithm} blames an innocent test: {found:?}");
            let missed = known.iter().filter(|known| !found.contains(&known.0));
            table::row([
                format!("{} {}", host.published.name, host.published.version),
                format!("`{algorithm}`"),
                found.len().to_string(),
                missed.map(|known| known.1).collect::<Vec<_>>().join(", "),
                report["runs"].to_string(),
                format!("{seconds:.1}"),
            ]);
        }
    }
    Ok(())
}

impl Host {
    /// Each one's name, and what the table calls it.
    fn dependent_tests(&self) -> [(&str, &str); 4] {
        [
            (self.victim[1], "cleaned"),
            ("a_finds_a_lease_left", "two polluters"),
            ("a_finds_no_lock", "file"),
            ("z_needs_warmth", "brittle"),
        ]
    }

    fn plant(&self) -> Result<Repo> {
        let repo = self.published.repository()?;
        for (start, call) in [(self.victim[0], "refuse_if_strict"), (self.setter, "warm")] {
            repo.edit(start, &format!("planted::{call}(); {start}"));
        }
        let [_, tests, import] = self.program;
        for (file, addition) in [
            ("src/lib.rs", include_str!("../probes/shared-state.rs")),
            (tests, import),
            (tests, include_str!("../probes/dependent-tests.rs")),
        ] {
            repo.write(file, &(fs::read_to_string(repo.root.join(file))? + addition));
        }
        Ok(repo)
    }
}

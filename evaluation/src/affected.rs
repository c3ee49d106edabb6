//! What `--affected` saves after a one-line edit, and whether it finds the same roots.

use crate::published::{Published, REGEX_SYNTAX, SEMVER, cargo};
use crate::{mutants, options::Evaluate, table, usage};
use anyhow::Result;
use spectra_tests::run;

const SUBJECTS: [Published; 2] = [REGEX_SYNTAX, SEMVER];

/// What one mutant showed.
struct Trial {
    has_same_roots: bool,
    /// The share of the tests that were not skipped.
    selected: f64,
    /// Of `cargo test`, `diff` and `diff --affected`.
    seconds: [f64; 3],
}

pub fn run_all(options: &Evaluate) -> Result<()> {
    let columns = ["Crate", "Mutants", "Same roots", "Tests run"];
    let times = ["`cargo test`, s", "`diff`, s", "`--affected`, s"];
    table::heading("Affected tests", &[&columns[..], &times].concat());
    for subject in SUBJECTS.iter().filter(|subject| options.includes(subject.name)) {
        let repo = subject.repository()?;
        let runner = "--config=target.'cfg(all())'.runner='timeout 20'";
        let test = || run(&mut cargo(&repo, &["test", runner, "--tests", "--no-fail-fast"]));
        let whole = || repo.diff(&[]);
        // With a cache of its own, it pays for its own builds.
        let affected = || {
            let mut command = repo.command(&["diff", "--affected", "--format=json"]);
            run(command.env("SPECTRA_CACHE_DIR", repo.outer.path().join("other cache")))
        };
        _ = (test(), whole(), affected());
        let base = mutants::record(&repo, &repo.outer.path().join("base"), &[])?;
        let trial = || {
            let (tested, plain) = usage::seconds(test);
            tested.stdout.contains("running").then_some(())?;
            let [(whole, all), (affected, some)] =
                [usage::seconds(whole), usage::seconds(affected)];
            let tests = affected.json()["tests"].as_array()?.clone();
            let ran = tests.iter().filter(|test| test["new"] != "skipped").count();
            Some(Trial {
                has_same_roots: whole.roots() == affected.roots(),
                selected: ran as f64 / tests.len() as f64,
                seconds: [plain, all, some],
            })
        };
        let mutants = mutants::shuffled(&repo, &base, options)?;
        let trials = mutants.iter().filter_map(|mutant| mutant.within(&repo, trial));
        summarise(subject, &trials.take(options.mutants).collect::<Vec<_>>());
    }
    Ok(())
}

fn summarise(subject: &Published, trials: &[Trial]) {
    let median =
        |figure: &dyn Fn(&Trial) -> f64| table::median(trials.iter().map(figure).collect());
    let counts = [
        format!("{} {}", subject.name, subject.version),
        trials.len().to_string(),
        trials.iter().filter(|trial| trial.has_same_roots).count().to_string(),
        table::percent(median(&|trial| trial.selected), 1),
    ];
    let times = (0..3).map(|index| format!("{:.1}", median(&|trial| trial.seconds[index])));
    table::row(counts.into_iter().chain(times));
}

//! The paper's experiment: which tests expose a mutant, and whether its function is named first.

use crate::mutants::{self, Mutant};
use crate::published::{Published, SEMVER, STRSIM, cargo};
use crate::{options::Evaluate, table};
use anyhow::Result;
use serde_json::Value;
use spectra_tests::{Repo, run};
use value_spectra::Recording;

const SUBJECTS: [Published; 4] =
    [SEMVER, STRSIM, Published::new("fixedbitset", "0.5.9"), Published::new("shlex", "1.3.0")];
const SPECTRA: [&str; 3] = ["hit", "count", "trace"];

/// What one mutant showed.
struct Trial {
    /// The exposure ratio of outputs, and of each of [`SPECTRA`].
    ratios: [f64; 4],
    /// Whether the paper's heuristics, and tree alignment, name its function first.
    located: [bool; 2],
}

pub fn run_all(options: &Evaluate) -> Result<()> {
    let columns =
        ["Crate", "Mutants", "Outputs", "Hit", "Count", "Trace", "Exposed", "Heuristics", "Tree"];
    table::heading("Exposure and localisation", &columns);
    let (mut all, mut misses) = (Vec::new(), Vec::new());
    for subject in SUBJECTS.iter().filter(|subject| options.includes(subject.name)) {
        let repo = subject.repository()?;
        let base = mutants::record(&repo, &repo.outer.path().join("base"), &[])?;
        let mutants = mutants::shuffled(&repo, &base, options)?;
        let builds = || run(&mut cargo(&repo, &["check", "--tests"])).code == Some(0);
        let trials = mutants.iter().filter_map(|mutant| {
            mutant.within(&repo, || builds().then(|| trial(&repo, &base, mutant, &mut misses)))
        });
        let mut trials = trials.take(options.mutants).collect::<Result<Vec<_>>>()?;
        summarise(format!("{} {}", subject.name, subject.version), &trials);
        all.append(&mut trials);
    }
    summarise("all".to_owned(), &all);
    println!("\n{}", misses.join("\n"));
    Ok(())
}

fn trial(
    repo: &Repo,
    base: &Recording,
    mutant: &Mutant,
    misses: &mut Vec<String>,
) -> Result<Trial> {
    mutants::record(repo, &repo.outer.path().join("new"), &["--timeout=3"])?;
    let reports = SPECTRA.map(|spectrum| {
        repo.spectra(&["compare", "../base", "../new", "--format=json", "--spectrum", spectrum])
            .json()
    });
    let covering =
        base.parts().1.iter().filter(|case| case.first().called.contains(&mutant.function.key));
    let covering = covering.count() as f64;
    let ratio = |report: &Value, differs: fn(&&Value) -> bool| {
        report["tests"].as_array().into_iter().flatten().filter(differs).count() as f64 / covering
    };
    let [hit, count, trace] =
        reports.each_ref().map(|report| ratio(report, |test| test["deviated"] == true));
    let outputs = ratio(&reports[0], |test| test["base"] != test["new"]);
    let tree = repo.diff(&[]).json();
    let trial = Trial {
        ratios: [outputs, hit, count, trace],
        located: [&reports[2], &tree].map(|report| mutant.rank(report) == Some(0)),
    };
    misses.extend((trial.is_exposed() && !trial.located[1]).then(|| mutant.miss(&tree)));
    Ok(trial)
}

impl Trial {
    fn is_exposed(&self) -> bool {
        self.ratios.iter().any(|&ratio| ratio > 0.0)
    }
}

fn summarise(name: String, trials: &[Trial]) {
    let exposed: Vec<_> = trials.iter().filter(|trial| trial.is_exposed()).collect();
    let ratios = (0..4).map(|index| {
        table::percent(trials.iter().map(|trial| trial.ratios[index]).sum(), trials.len())
    });
    let located = (0..2).map(|index| {
        table::percent(
            exposed.iter().filter(|trial| trial.located[index]).count() as f64,
            exposed.len(),
        )
    });
    table::row(
        [name, trials.len().to_string()]
            .into_iter()
            .chain(ratios)
            .chain([exposed.len().to_string()])
            .chain(located),
    );
}

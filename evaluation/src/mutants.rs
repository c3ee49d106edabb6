//! Mutants: one small change, in a function that some test runs.

use crate::changes::changes;
use crate::options::Evaluate;
use anyhow::{Result, ensure};
use serde_json::Value;
use spectra_tests::Repo;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use value_spectra::Recording;
use value_spectra::internal::Function;

pub struct Mutant {
    /// The innermost function around it.
    pub function: Function,
    line: u32,
    bytes: Range<usize>,
    replacement: String,
    /// The whole file, without the mutation.
    source: String,
}

/// Records the working tree's tests to `path`.
pub fn record(repo: &Repo, path: &Path, arguments: &[&str]) -> Result<Recording> {
    let output = spectra_tests::run(repo.command(&["record"]).args(arguments).arg("-o").arg(path));
    ensure!(output.code == Some(0), "cannot record\n{}", output.stderr);
    Ok(Recording::load(path)?)
}

/// Every mutant of the functions that `recording` ran, in an order that the seed chooses.
pub fn shuffled(repo: &Repo, recording: &Recording, options: &Evaluate) -> Result<Vec<Mutant>> {
    let (catalog, cases) = recording.parts();
    let called: BTreeSet<_> = cases.iter().flat_map(|case| &case.first().called).collect();
    let functions = || catalog.functions.iter().filter(|function| function.parent.is_none());
    let mut mutants = Vec::new();
    for file in functions().map(|function| &function.file).collect::<BTreeSet<_>>() {
        let source = std::fs::read_to_string(repo.root.join(file))?;
        for (span, replacement) in changes(&source, options.kind) {
            let line = span.start().line as u32;
            let around =
                functions().filter(|function| function.file == *file && holds(function, line));
            let innermost = around.max_by_key(|function| function.line);
            if let Some(function) =
                innermost.filter(|function| !function.is_test && called.contains(&function.key))
            {
                let (function, bytes, source) =
                    (function.clone(), span.byte_range(), source.clone());
                mutants.push(Mutant { function, line, bytes, replacement, source });
            }
        }
    }
    fastrand::Rng::with_seed(options.seed).shuffle(&mut mutants);
    Ok(mutants)
}

fn holds(function: &Function, line: u32) -> bool {
    (function.line..=function.last_line).contains(&line)
}

impl Mutant {
    /// Runs `action` while the working tree has the mutation.
    pub fn within<T>(&self, repo: &Repo, action: impl FnOnce() -> T) -> T {
        let mut mutated = self.source.clone();
        mutated.replace_range(self.bytes.clone(), &self.replacement);
        repo.write(&self.function.file, &mutated);
        let result = action();
        repo.write(&self.function.file, &self.source);
        result
    }

    /// The place of its function among the roots of a JSON report, from zero.
    pub fn rank(&self, report: &Value) -> Option<usize> {
        report["roots"].as_array()?.iter().position(|root| {
            root["file"] == self.function.file && root["line"] == self.function.line
        })
    }

    /// Whether the first root is its function, with its line among a few.
    pub fn has_line(&self, report: &Value) -> bool {
        self.rank(report) == Some(0)
            && crate::regressions::overlaps(&report["roots"][0], self.line.into(), self.line.into())
    }

    /// A line for the list of misses.
    pub fn miss(&self, report: &Value) -> String {
        let Mutant { function, line, replacement, .. } = self;
        let rank =
            self.rank(report).map_or("not named".to_owned(), |rank| format!("ranked {}", rank + 1));
        let root = &report["roots"][0];
        let [first, certainty] =
            ["function", "certainty"].map(|key| root[key].as_str().unwrap_or("nothing"));
        format!(
            "- `{}` ({}:{line}, `{}` to `{replacement}`): {rank}; first is `{first}`, {certainty}, at {}",
            function.path,
            function.file,
            self.source[self.bytes.clone()].lines().next().unwrap_or_default(),
            root["lines"]
        )
    }
}

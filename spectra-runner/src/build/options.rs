//! What to build and run.

use super::edit::Edit;
use super::inputs::Input;
use crate::cache::hash;
use cargo_metadata::{Metadata, Package};
use globset::Glob;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use value_spectra::internal::CaseId;

/// What to build, and what to record.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Cargo's flags that choose packages, features and the profile.
    pub cargo: Vec<String>,
    /// Cargo's flags that every one of its commands takes, such as `--offline`.
    pub cargo_global: Vec<String>,
    /// Cargo's flags that choose targets, but for `--doc`.
    pub targets: Vec<String>,
    /// How many crates cargo builds at once.
    pub build_jobs: Option<std::num::NonZeroUsize>,
    /// A program to build and run in place of the tests.
    pub binary: Option<Arc<Binary>>,
    /// Run doctests.
    pub doc: bool,
    /// The platform given with `--target`.
    pub platform: Option<String>,
    /// What follows `--`.
    pub test_arguments: Vec<String>,
    /// The share of the tests to run.
    pub partition: Option<Partition>,
    /// Record only the functions that have `#[spectra]`.
    pub annotated_only: bool,
    /// Record the values that test code receives too.
    pub observes_tests: bool,
    /// Of the product, record only this edit, and what it calls.
    pub edit: Option<Arc<Edit>>,
    /// Give each edited function the base's body too, behind a switch.
    pub has_switches: bool,
    /// Record nothing, and leave every source as it is.
    pub is_bare: bool,
    /// Lift the capture budget.
    pub exhaustive: bool,
    /// The values that are never captured.
    pub redact: Vec<Glob>,
}

impl Options {
    /// Whether tests are observed. They may hold any value that the user has asked to leave out.
    pub fn has_observations(&self) -> bool {
        self.observes_tests && self.redact.is_empty() && !self.annotated_only
    }

    /// The members that its flags choose. Of the ways to name a package, only its name is understood.
    pub(crate) fn selected<'m>(&self, metadata: &'m Metadata) -> Vec<&'m Package> {
        let has = |flag: &str, package: &Package| {
            self.cargo.contains(&format!("--{flag}={}", package.name))
        };
        let mut members = metadata.workspace_packages();
        if self.cargo.iter().any(|flag| flag == "--workspace") {
            members.retain(|package| !has("exclude", package));
        } else if self.cargo.iter().any(|flag| flag.starts_with("--package")) {
            members.retain(|package| has("package", package));
        } else {
            members = metadata.workspace_default_packages();
        }
        members
    }

    /// A hash of what decides which tests run, and how they are built. Every share has the same.
    pub fn stamp(&self) -> u64 {
        hash(&(
            &self.cargo,
            &self.targets,
            self.doc,
            &self.platform,
            &self.test_arguments,
            self.annotated_only,
            self.binary.is_some(),
        ))
    }

    /// The folder of the target folder that cargo builds in.
    pub(crate) fn profile_folder(&self) -> &str {
        match self.cargo.iter().find_map(|flag| {
            flag.strip_prefix("--profile=").or((flag == "--release").then_some("release"))
        }) {
            None | Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(other) => other,
        }
    }

    /// What follows `--`, without the flags that only change the form of what libtest prints.
    pub(crate) fn libtest_arguments(&self) -> Vec<String> {
        let (mut kept, mut words) = (Vec::new(), self.test_arguments.iter());
        while let Some(word) = words.next() {
            match word.split('=').next() {
                Some("--format" | "--color") if !word.contains('=') => _ = words.next(),
                Some("--format" | "--color" | "-q" | "--quiet" | "--show-output") => {}
                _ => kept.push(word.clone()),
            }
        }
        kept
    }

    /// These, for a build that needs only the programs of `tests`.
    pub fn for_tests(&self, tests: &BTreeSet<CaseId>) -> Options {
        let (doctests, others): (Vec<_>, Vec<_>) =
            tests.iter().partition(|test| test.kind == "doc");
        let mut narrowed = Options { doc: !doctests.is_empty(), ..self.clone() };
        if self.binary.is_none() {
            narrowed.targets =
                Vec::from_iter(others.iter().map(|test| selector(test)).collect::<BTreeSet<_>>());
        }
        // A doctest is named by its file and its item, and rustdoc takes one word of that.
        let item = |test: &&CaseId| {
            test.name.split(" - ").take(2).last()?.split(' ').next().map(str::to_owned)
        };
        if others.is_empty() {
            narrowed.test_arguments = doctests.iter().filter_map(item).collect();
        }
        narrowed
    }
}

/// Cargo's flag for the target of a test.
fn selector(test: &CaseId) -> String {
    match &*test.kind {
        kind @ ("lib" | "doc") => format!("--{kind}"),
        kind => format!("--{kind}={}", test.target),
    }
}

/// A binary target, and what to run it on.
#[derive(Debug, Default)]
pub struct Binary {
    /// The target's name.
    pub name: String,
    /// Each is a test. A service has none.
    pub inputs: Vec<Arc<Input>>,
    /// The files and folders that every run finds in its folder.
    pub files: Vec<PathBuf>,
}

/// One of several shares of a suite, counted from one.
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    pub(crate) share: u64,
    pub(crate) of: u64,
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Partition, String> {
        let numbers = text.strip_prefix("hash:").and_then(|numbers| numbers.split_once('/'));
        match numbers.map(|(share, of)| (share.parse(), of.parse())) {
            Some((Ok(share), Ok(of))) if (1..=of).contains(&share) => Ok(Partition { share, of }),
            _ => Err("expected `hash:M/N` with M from 1 to N, such as `hash:1/4`".to_owned()),
        }
    }
}

impl Partition {
    pub(crate) fn has(self, test: &CaseId) -> bool {
        hash(&(&test.package, &test.target, &test.name)) % self.of == self.share - 1
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn libtest_gets_filters_and_no_forms() {
        let words = ["-q", "parse", "--format", "json", "--color=always", "--skip", "slow"];
        let options =
            super::Options { test_arguments: words.map(String::from).into(), ..Default::default() };
        assert_eq!(options.libtest_arguments(), ["parse", "--skip", "slow"]);
    }
}

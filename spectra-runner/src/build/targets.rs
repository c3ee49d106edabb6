//! The test programs of a build, and the tests in each.

use super::cargo::Built;
use super::inputs::Input;
use super::options::{Binary, Options};
use super::shim::Launch;
use crate::error::Result;
use crate::support::process;
use cargo_metadata::{Artifact, Metadata};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use value_spectra::internal::{CaseId, Outcome};

/// One test of one version.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its name.
    pub id: CaseId,
    /// Why it is not run: it is ignored, or not selected.
    pub excuse: Option<Outcome>,
    pub(crate) program: Arc<Program>,
    pub(crate) input: Option<Arc<Input>>,
}

impl Test {
    /// Whether it is a program's run on an input.
    pub fn is_input(&self) -> bool {
        self.input.is_some()
    }

    /// Whether there is a program to run. A doctest that does not compile has none.
    pub fn has_program(&self) -> bool {
        !matches!(self.program.harness, Harness::Judged(..))
    }

    /// Whether libtest runs it in one process with `other`, as it does with itself.
    pub fn shares_process_with(&self, other: &Test) -> bool {
        Arc::ptr_eq(&self.program, &other.program)
            && matches!(self.program.harness, Harness::Libtest)
    }
}

#[derive(Debug)]
pub(crate) struct Program {
    pub launch: Launch,
    /// The user's runner, and its arguments.
    pub runner: Vec<OsString>,
    pub harness: Harness,
}

#[derive(Debug)]
pub(crate) enum Harness {
    Libtest,
    /// The whole program is one test, and takes these arguments.
    Custom(Vec<String>),
    /// A doctest that is only compiled, or does not compile: how that ended, and what rustdoc said.
    Judged(Outcome, String),
    /// A doctest that passes by failing.
    MustPanic,
    /// A binary target, with the arguments that come before an input's own.
    Binary(Arc<Binary>, Vec<String>),
}

impl Program {
    pub fn command(&self) -> Command {
        let mut words =
            self.runner.iter().map(OsString::as_os_str).chain([self.launch.program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command
            .args(words)
            .current_dir(&self.launch.folder)
            .env_clear()
            .envs(self.launch.variables.iter().cloned());
        command
    }

    fn names(&self, arguments: &[String]) -> Result<BTreeSet<String>> {
        let listing =
            process::text(self.command().args(["--list", "--format", "terse"]).args(arguments))?;
        Ok(listing
            .lines()
            .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
            .map(str::to_owned)
            .collect())
    }

    /// Each test's name and excuse. The harness itself applies the user's filters.
    fn list(&self, arguments: &[String]) -> Result<Vec<(String, Option<Outcome>)>> {
        let all = self.names(&[])?;
        let selected = if arguments.is_empty() { all.clone() } else { self.names(arguments)? };
        let runs_ignored = arguments
            .iter()
            .any(|argument| argument == "--ignored" || argument == "--include-ignored");
        let ignored = if runs_ignored || all.is_empty() {
            BTreeSet::new()
        } else {
            self.names(&["--ignored".to_owned()])?
        };
        let excuse = |name: &String| {
            (!selected.contains(name))
                .then_some(Outcome::Skipped)
                .or(ignored.contains(name).then_some(Outcome::Ignored))
        };
        Ok(all.iter().map(|name| (name.clone(), excuse(name))).collect())
    }
}

pub(crate) fn tests(
    built: &Built,
    metadata: &Metadata,
    runner: &[OsString],
    options: &Options,
) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for launch in &built.launches {
        let Some(artifact) = built.artifacts.iter().find(|artifact| {
            artifact.executable.as_ref().is_some_and(|program| *program == launch.program)
        }) else {
            continue;
        };
        let package = metadata.packages.iter().find(|package| package.id == artifact.package_id);
        let id = CaseId {
            package: package
                .map_or_else(|| artifact.target.name.clone(), |package| package.name.to_string()),
            target: artifact.target.name.clone(),
            kind: kind(&artifact.target).to_owned(),
            name: artifact.target.name.clone(),
        };
        if let Some(binary) = &options.binary {
            let harness = Harness::Binary(binary.clone(), options.test_arguments.clone());
            let program =
                Arc::new(Program { launch: launch.clone(), runner: runner.to_vec(), harness });
            let whole = binary.inputs.is_empty().then_some(None);
            tests.extend(binary.inputs.iter().map(Some).chain(whole).map(|input| Test {
                id: CaseId {
                    kind: "input".to_owned(),
                    name: input.map_or(&id.name, |input| &input.name).clone(),
                    ..id.clone()
                },
                excuse: None,
                program: program.clone(),
                input: input.cloned(),
            }));
            continue;
        }
        let harness = if uses_libtest(artifact) {
            Harness::Libtest
        } else {
            Harness::Custom(options.test_arguments.clone())
        };
        let program =
            Arc::new(Program { launch: launch.clone(), runner: runner.to_vec(), harness });
        let names = match program.harness {
            Harness::Libtest => program.list(&options.libtest_arguments())?,
            _ => vec![(id.name.clone(), None)],
        };
        tests.extend(names.into_iter().map(|(name, excuse)| Test {
            id: CaseId { name, ..id.clone() },
            excuse,
            program: program.clone(),
            input: None,
        }));
    }
    Ok(tests)
}

impl Options {
    /// Excuses the tests that belong to another share of the suite.
    pub(super) fn skip_other_shares(&self, tests: &mut [Test]) {
        let others =
            tests.iter_mut().filter(|test| self.partition.is_some_and(|own| !own.has(&test.id)));
        others.for_each(|test| test.excuse = Some(Outcome::Skipped));
    }
}

/// The name of the target's table in a manifest.
pub(super) fn kind(target: &cargo_metadata::Target) -> &'static str {
    let kinds = [
        (target.is_bin(), "bin"),
        (target.is_test(), "test"),
        (target.is_example(), "example"),
        (target.is_bench(), "bench"),
    ];
    kinds.iter().find(|kind| kind.0).map_or("lib", |kind| kind.1)
}

/// Cargo's metadata does not say, so this reads the manifest.
fn uses_libtest(artifact: &Artifact) -> bool {
    let manifest = std::fs::read_to_string(&artifact.manifest_path)
        .ok()
        .and_then(|text| text.parse::<toml::Table>().ok())
        .unwrap_or_default();
    let is_named = |table: &&toml::Value| {
        table.get("name").and_then(toml::Value::as_str) == Some(&artifact.target.name)
    };
    let table = manifest
        .get(kind(&artifact.target))
        .and_then(|tables| tables.as_array().map_or(Some(tables), |all| all.iter().find(is_named)));
    table.and_then(|table| table.get("harness")?.as_bool()).unwrap_or(true)
}

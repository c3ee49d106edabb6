//! Runs cargo in a scratch tree, and reads what it says.

use super::options::Options;
use super::shim::{self, Launch, Redirects};
use super::toolchain::Toolchain;
use crate::checkout::LOCATING_VARIABLES;
use crate::error::{Doing, Error, Result};
use crate::progress::Progress;
use crate::support::process::{self, Process, Spool};
use crate::support::system;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message, Metadata};
use std::collections::BTreeSet;
use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) struct Cargo<'a> {
    /// Where the user ran us, in the scratch tree.
    pub folder: &'a Path,
    pub manifest: &'a Path,
    pub target: &'a Path,
    /// Holds this program under the names of its shims.
    pub shims: &'a Path,
    pub toolchain: &'a Toolchain,
    pub options: &'a Options,
    pub label: &'a str,
    pub redirects: &'a Redirects,
    /// Link test programs to our harness.
    pub is_ordered: bool,
}

/// What one `cargo test` built, or why it could not.
#[derive(Default)]
pub(crate) struct Built {
    pub succeeded: bool,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    pub launches: Vec<Launch>,
    pub errors: Vec<Diagnostic>,
    stderr: String,
}

impl Built {
    /// The programs, the lists of each crate's inputs, and what each build script printed.
    pub fn readers(&self) -> Vec<PathBuf> {
        let programs = self.artifacts.iter().filter_map(|artifact| artifact.executable.clone());
        let inputs =
            self.artifacts.iter().flat_map(|artifact| &artifact.filenames).filter_map(|file| {
                Some(
                    file.with_file_name(file.file_stem()?.strip_prefix("lib")?).with_extension("d"),
                )
            });
        let printed = self.scripts.iter().map(|script| script.out_dir.with_file_name("output"));
        programs.chain(inputs).chain(printed).map(Into::into).collect()
    }

    /// The folders, such as `target/debug`, that hold what was built.
    pub fn profile_folders(&self) -> BTreeSet<&Path> {
        let files = self.artifacts.iter().flat_map(|artifact| &artifact.filenames);
        let folders = files.filter_map(|file| file.as_std_path().parent());
        folders.filter(|folder| folder.ends_with("deps")).filter_map(Path::parent).collect()
    }

    /// The errors, as cargo would have shown them.
    pub fn output(&self) -> String {
        let mut shown: Vec<&str> = Vec::new();
        // A library and its unit tests report each error twice.
        for text in self.errors.iter().filter_map(|error| error.rendered.as_deref()) {
            if !shown.contains(&text) {
                shown.push(text);
            }
        }
        let failure =
            self.stderr.split_inclusive('\n').skip_while(|line| !line.starts_with("error"));
        shown.into_iter().chain(failure).collect()
    }
}

impl Cargo<'_> {
    /// A runner that is given with `--config` would win over the probe.
    fn command(&self, verb: &str, keeps_runner: bool) -> Command {
        let is_runner = |flag: &str| {
            flag.strip_prefix("--config=")
                .and_then(|pair| pair.split_once(".runner"))
                .is_some_and(|split| split.1.trim_start().starts_with('='))
        };
        let mut command = self.toolchain.cargo();
        command
            .current_dir(self.folder)
            .args([verb, "--color", "never", "--manifest-path"])
            .arg(self.manifest)
            .args(self.options.cargo_global.iter().filter(|flag| keeps_runner || !is_runner(flag)));
        command.env("CARGO_TARGET_DIR", self.target).env("CARGO_BUILD_BUILD_DIR", self.target);
        LOCATING_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        command
    }

    /// Of the workspace's own packages.
    pub fn metadata(&self) -> Result<Metadata> {
        self.ask(["--no-deps"].into_iter())
    }

    /// With the dependencies, for the platform and the features that are built.
    pub fn resolved(&self) -> Result<Metadata> {
        let features =
            self.options.cargo.iter().filter(|flag| {
                flag.split('=').next().is_some_and(|name| name.ends_with("features"))
            });
        self.ask(
            ["--filter-platform", &self.toolchain.platform]
                .into_iter()
                .chain(features.map(String::as_str)),
        )
    }

    /// Runs `cargo update`, and returns whether that succeeded.
    pub fn update(&self, arguments: &[&str]) -> Result<bool> {
        Ok(process::output(self.command("update", true).args(arguments))?.status.success())
    }

    fn ask<'f>(&self, flags: impl Iterator<Item = &'f str>) -> Result<Metadata> {
        let output = process::output(
            self.command("metadata", true).args(["--format-version", "1"]).args(flags),
        )?;
        if !output.status.success() {
            return Err(Error::Build {
                label: self.label.to_owned(),
                output: String::from_utf8_lossy(&output.stderr).into_owned(),
                left_out: vec![],
            });
        }
        serde_json::from_slice(&output.stdout).doing("read the metadata of", self.manifest)
    }

    fn selecting(&self, verb: &str, keeps_runner: bool) -> Command {
        let mut command = self.command(verb, keeps_runner);
        command
            .args(&self.options.cargo)
            .args(self.options.platform.iter().flat_map(|platform| ["--target", platform]));
        command.args(self.options.build_jobs.map(|jobs| format!("--jobs={jobs}")));
        // A quiet cargo has libtest leave out the names of the tests.
        command.env("CARGO_TERM_QUIET", "false");
        command
    }

    /// A `cargo test` in which spectra has no part.
    pub fn plain_command(&self) -> Command {
        let mut command = self.selecting("test", true);
        // Nobody debugs these builds, and they are quicker without.
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_PROFILE_TEST_DEBUG", "false");
        command
    }

    /// A `cargo test`, or `cargo run`, that builds with the recorder, and probes each program.
    pub fn test_command(&self, recorder: &Path) -> Result<Command> {
        let mut command =
            self.selecting(if self.options.binary.is_some() { "run" } else { "test" }, false);
        command.env("RUSTC_WRAPPER", self.shims.join(shim::WRAPPER)).env(shim::RECORDER, recorder);
        command.env(shim::INNER_WRAPPER, self.toolchain.wrapper.clone().unwrap_or_default());
        if !self.redirects.roots.is_empty() {
            command.env(
                shim::REDIRECTS,
                serde_json::to_string(self.redirects).doing("name", &self.redirects.workspace)?,
            );
        }
        // Cargo splits a runner at spaces, so the probe is found through PATH.
        extend_path(&mut command, "PATH", self.shims)?;
        let builds = self.toolchain.for_tests(recorder);
        if builds.join(shim::shared_recorder()).exists() {
            extend_path(&mut command, system::LIBRARY_PATH, &builds)?;
        }
        command
            .env(self.runner_variable(), shim::PROBE)
            .envs(self.is_ordered.then_some((shim::ORDERED, "1")));
        Ok(command)
    }

    pub fn runner_variable(&self) -> String {
        format!(
            "CARGO_TARGET_{}_RUNNER",
            self.toolchain.platform.to_uppercase().replace(['-', '.'], "_")
        )
    }

    pub fn build(&self, recorder: &Path, progress: &dyn Progress) -> Result<Built> {
        let mut command = self.test_command(recorder)?;
        match self.options.targets.as_slice() {
            _ if let Some(binary) = &self.options.binary => {
                command.arg(format!("--bin={}", binary.name))
            }
            // Doctests need the libraries, and so does the catalog.
            [] if self.options.doc => command.args(["--lib", "--no-run"]),
            [] => command.arg("--tests"),
            targets => command.args(targets),
        };
        let errors = Spool::new()?;
        command.args(["--message-format", "json"]).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut process = Process::spawn(command.stderr(errors.writer()?))?;
        let mut built = Built::default();
        for line in process.stdout().into_iter().flat_map(|stdout| BufReader::new(stdout).lines()) {
            let line = line.doing("read the output of", "cargo")?;
            built.launches.extend(
                line.strip_prefix(shim::MARK).and_then(|launch| serde_json::from_str(launch).ok()),
            );
            match serde_json::from_str(&line) {
                Ok(Message::CompilerArtifact(mut artifact)) => {
                    let copy = self.redirects.roots.get(artifact.target.src_path.as_std_path());
                    artifact.target.src_path = copy
                        .and_then(|copy| copy.clone().try_into().ok())
                        .unwrap_or(artifact.target.src_path);
                    progress.detail(&artifact.target.name);
                    built.artifacts.push(artifact);
                }
                Ok(Message::BuildScriptExecuted(script)) => built.scripts.push(script),
                Ok(Message::CompilerMessage(said))
                    if matches!(
                        said.message.level,
                        DiagnosticLevel::Error | DiagnosticLevel::Ice
                    ) =>
                {
                    built.errors.push(said.message)
                }
                _ => {}
            }
        }
        built.succeeded = process.status()?.success();
        // A compiler cache may start a server that is meant to outlive the build.
        process.spares_helpers = true;
        built.stderr = errors.text()?;
        Ok(built)
    }
}

/// Adds `folder` to the end of a list that `command` gets in `variable`.
fn extend_path(command: &mut Command, variable: &str, folder: &Path) -> Result<()> {
    let own =
        command.get_envs().find(|set| set.0 == variable).and_then(|set| Some(set.1?.to_owned()));
    let earlier = own.or_else(|| env::var_os(variable));
    let folders = earlier.iter().flat_map(env::split_paths).chain([folder.to_owned()]);
    command.env(
        variable,
        env::join_paths(folders)
            .map_err(std::io::Error::other)
            .doing("put on a search path", folder)?,
    );
    Ok(())
}

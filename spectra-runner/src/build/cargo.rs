//! Runs cargo in a scratch tree, and reads what it says.

use super::lints::Lints;
use super::options::Options;
use super::shim::{self, Launch, Redirects};
use super::strict::Strict;
use super::toolchain::Toolchain;
use crate::cache::{hash, hash_file};
use crate::checkout::{LOCATING_VARIABLES, Scratch, Snapshot};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::support::process::{self, Process, Spool};
use crate::support::{files, system};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message, Metadata, Package};
use std::collections::BTreeSet;
use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use walkdir::WalkDir;

pub(crate) struct Cargo<'a> {
    /// Where the user ran us, in the scratch tree.
    pub folder: &'a Path,
    pub manifest: &'a Path,
    pub scratch: &'a Scratch,
    /// Holds this program under the names of its shims.
    pub shims: &'a Path,
    pub toolchain: &'a Toolchain,
    pub options: &'a Options,
    pub label: &'a str,
    pub redirects: &'a Redirects,
    /// Link test programs to our harness.
    pub is_ordered: bool,
    /// Those of a build with the recorder in it.
    pub lints: Lints,
    /// The crates that such a build checks first, if those are on.
    pub strict: Option<&'a Strict>,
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
    /// A hash of what the build scripts of `packages` handed to the compiler.
    pub fn generated(&self, packages: &[Package]) -> u64 {
        let is_own =
            |script: &&BuildScript| packages.iter().any(|package| package.id == script.package_id);
        let hashes = self.scripts.iter().filter(is_own).map(|script| {
            let files = WalkDir::new(&script.out_dir).sort_by_file_name().into_iter().flatten();
            let written = Vec::from_iter(files.flat_map(|file| hash_file(file.path())));
            hash(&(&script.env, &script.cfgs, written))
        });
        hash(&BTreeSet::from_iter(hashes))
    }

    /// Whether a build script of `packages` wrote a file or set a variable, which may follow from any source.
    pub fn has_generated(&self, packages: &[Package]) -> bool {
        let mut own = self
            .scripts
            .iter()
            .filter(|script| packages.iter().any(|package| package.id == script.package_id));
        own.any(|script| {
            !script.env.is_empty() || files::list(script.out_dir.as_std_path()).next().is_some()
        })
    }

    /// Whether each test program can be built without the others. A test may start an example, or a
    /// program of another package, which cargo would then leave out.
    pub fn has_separable_tests(&self, packages: &[Package]) -> bool {
        let is_tested = |package: &&Package| {
            self.artifacts.iter().any(|each| each.profile.test && each.package_id == package.id)
        };
        let tested = Vec::from_iter(packages.iter().filter(is_tested));
        let mut targets = tested.iter().flat_map(|package| &package.targets);
        !targets.any(|target| target.is_example() || (target.is_bin() && tested.len() > 1))
    }

    /// Why `snapshot` does not build, with the paths that the user knows.
    pub fn into_error(self, scratch: &Scratch, snapshot: &Snapshot) -> Error {
        let [tree, root] = [&scratch.tree, &scratch.repository].map(|path| path.to_string_lossy());
        Error::Build {
            label: snapshot.label.clone(),
            output: self.output().replace(&*tree, &root),
            left_out: snapshot.left_out.clone(),
        }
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
        command.envs(self.scratch.relocated_variables());
        command.envs(
            ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &self.scratch.target)),
        );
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
        Ok(serde_json::from_slice(&output.stdout)?)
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
        self.selecting("test", true)
    }

    /// A `cargo test`, or `cargo run`, that hands each program to the probe, and so runs none.
    pub fn probing_command(&self) -> Result<Command> {
        let mut command =
            self.selecting(if self.options.binary.is_some() { "run" } else { "test" }, false);
        // Cargo splits a runner at spaces, so the probe is found through PATH.
        extend_path(&mut command, "PATH", self.shims)?;
        command.env(self.runner_variable(), shim::PROBE);
        Ok(command)
    }

    /// The same, for a build with the recorder in it.
    pub fn recording_command(&self, recorder: &Path) -> Result<Command> {
        let mut command = self.probing_command()?;
        self.wrap_compiler(&mut command).env(shim::RECORDER, recorder);
        if let Some(strict) = self.strict.filter(|_| self.lints == Lints::On) {
            command.env(shim::KEEPS_LINTS, serde_json::to_string(strict)?);
        }
        if !self.redirects.roots.is_empty() || self.redirects.shadow.is_some() {
            command.env(shim::REDIRECTS, serde_json::to_string(self.redirects)?);
        }
        let builds = self.toolchain.for_tests(recorder);
        if builds.join(shim::shared_recorder()).exists() {
            extend_path(&mut command, system::LIBRARY_PATH, &builds)?;
        }
        command.envs(self.is_ordered.then_some((shim::ORDERED, "1")));
        Ok(command)
    }

    /// Has `command` start the compiler through our wrapper, and that through the user's.
    pub fn wrap_compiler<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("RUSTC_WRAPPER", self.shims.join(shim::WRAPPER));
        command.env(shim::INNER_WRAPPER, self.toolchain.wrapper.clone().unwrap_or_default())
    }

    pub fn runner_variable(&self) -> String {
        format!(
            "CARGO_TARGET_{}_RUNNER",
            self.toolchain.platform.to_uppercase().replace(['-', '.'], "_")
        )
    }

    pub fn build(&self, recorder: &Path, progress: &dyn Progress) -> Result<Built> {
        let mut command = self.recording_command(recorder)?;
        match self.options.targets.as_slice() {
            _ if let Some(binary) = &self.options.binary => {
                command.arg(format!("--bin={}", binary.name))
            }
            // Doctests need the libraries, and so does the catalog.
            [] if self.options.doc => command.args(["--lib", "--no-run"]),
            [] => command.arg("--tests"),
            targets => command.args(targets),
        };
        self.run_build(&mut command, progress)
    }

    /// Runs a `command` that builds, and reads its messages.
    pub fn run_build(&self, command: &mut Command, progress: &dyn Progress) -> Result<Built> {
        let errors = Spool::new()?;
        command.args(["--message-format", "json"]).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut process = Process::spawn_tool(command.stderr(errors.writer()?))?;
        let mut built = Built::default();
        for line in process.stdout().into_iter().flat_map(|stdout| BufReader::new(stdout).lines()) {
            let line = line?;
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
        if !built.succeeded {
            tracing::info!("{} does not build:\n{}", self.label, built.output());
        }
        Ok(built)
    }
}

/// Adds `folder` to the end of a list that `command` gets in `variable`.
fn extend_path(command: &mut Command, variable: &str, folder: &Path) -> Result<()> {
    let own =
        command.get_envs().find(|set| set.0 == variable).and_then(|set| Some(set.1?.to_owned()));
    let earlier = own.or_else(|| env::var_os(variable));
    let folders = earlier.iter().flat_map(env::split_paths).chain([folder.to_owned()]);
    command.env(variable, env::join_paths(folders).map_err(std::io::Error::other)?);
    Ok(())
}

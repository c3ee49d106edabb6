//! Why two versions could not be compared, and the way out.

use std::path::PathBuf;

/// The result of a step of the runner.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. [`Error::hint`] says what to do.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each is")]
pub enum Error {
    #[error("the workspace has no dependency named `{0}`; `cargo tree` lists those that it has")]
    NoDependency(String),
    #[error(
        "`{0}` is a procedural macro, which runs while the tests are built, and so cannot be recorded"
    )]
    MacroDependency(String),
    #[error(
        "cannot explore: {0} does not build with the probes that steer the search; leave out `--explore`"
    )]
    Unexplorable(String),
    #[error("no Cargo.toml in {} or a folder above it", .0.display())]
    NoManifest(PathBuf),
    #[error("{} is not in a git repository ({reason})", folder.display())]
    NoRepository { folder: PathBuf, reason: String },
    #[error("git refuses {}, because another user owns it", .0.display())]
    ForeignRepository(PathBuf),
    #[error("spectra needs Rust {needed} or later to build a project, and this one uses {found}")]
    OldRust { needed: String, found: String },
    #[error(
        "this cargo runs doctests by itself, so spectra cannot compare them; that takes Rust 1.89 or later"
    )]
    UnrecordedDoctests,
    #[error(
        "`--published` needs one package that can be published, or several and no version, but {0} are selected"
    )]
    PublishedPackages(usize),
    #[error("the registry has no release of {package} that is `{requirement}`\n\n{}", output.trim_end())]
    NoRelease { package: String, requirement: String, output: String },
    #[error("the repository has no commits yet")]
    NoCommits,
    #[error("unknown revision `{0}`")]
    UnknownRevision(String),
    #[error("this clone is shallow, and does not reach `{0}`")]
    Shallow(String),
    #[error("`{0}` has no common ancestor")]
    NoMergeBase(String),
    #[error("{1} does not come after {0}")]
    NoHistory(String, String),
    #[error("this compiler's libtest is not one whose order spectra can control\n\n{}", .0.trim_end())]
    Harness(String),
    #[error("the submodule {0} does not have the commit that the revision needs")]
    Submodule(String),
    #[error("{label} has no {}", manifest.display())]
    MissingManifest { label: String, manifest: PathBuf },
    #[error("{label} does not build\n\n{}", output.trim_end())]
    Build { label: String, output: String, left_out: Vec<PathBuf> },
    #[error("{label} builds, but not with the recorder in it\n\n{}", output.trim_end())]
    Instrumented { label: String, output: String },
    #[error("the doctests of {label} did not run to their end\n\n{}", output.trim_end())]
    Doctests { label: String, output: String },
    #[error("`{command}` failed\n\n{}", output.trim_end())]
    Command { command: String, output: String },
    #[error("cannot use {}: {cause}", path.display())]
    Input { path: PathBuf, cause: String },
    #[error("{label} {failure}\n\n{}", said.trim_end())]
    Service { label: String, failure: String, said: String },
    #[error("cannot read cargo's configuration: {0}")]
    Configuration(String),
    #[error("this system cannot confine a process: {0}")]
    Unconfined(String),
    #[error("the recorder could not write the calls of {0}")]
    Journal(String),
    #[error("cannot run {}: {cause}", program.display())]
    Start { program: PathBuf, cause: std::io::Error },
    /// `fs_err` has put the action and the path in its message.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("cannot convert to or from JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Recording(#[from] value_spectra::Error),
    #[error(transparent)]
    Malformed(#[from] value_spectra::internal::Malformed),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// The way out, where the message does not make it plain.
    pub fn hint(&self) -> Option<String> {
        const SPACE: &str =
            "free some disk space, or set SPECTRA_CACHE_DIR to a folder on another disk";
        let hint = match self {
            Error::NoManifest(_) => "run this in a cargo workspace, or pass --manifest-path",
            Error::NoRepository { .. } => {
                "spectra takes its versions from git: run `git init`, and commit the base version"
            }
            Error::ForeignRepository(root) => {
                let root = root.to_string_lossy();
                let root = shlex::try_quote(&root).ok()?;
                return Some(format!(
                    "if you trust it, run `git config --global --add safe.directory {root}`"
                ));
            }
            Error::OldRust { .. } => {
                "compare with a newer toolchain, as in `cargo +stable spectra diff`"
            }
            Error::UnrecordedDoctests => {
                "leave out `--doc` and every other target; `diff` then checks that the doctests pass"
            }
            Error::PublishedPackages(_) => "choose a package with `-p NAME`",
            Error::NoRelease { .. } => {
                "name a release with `--published=VERSION`, or leave the package out with `--exclude`"
            }
            Error::NoCommits => "commit the base version first",
            Error::UnknownRevision(_) => {
                "name a branch, tag or commit; a remote branch may need `git fetch`, and its prefix, as in `origin/main`"
            }
            Error::Shallow(_) => {
                "run `git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`"
            }
            Error::NoMergeBase(_) => "name the base revision itself, without `...`",
            Error::NoHistory(..) => {
                "name the older revision first; `GOOD...` is its merge base with HEAD"
            }
            Error::Submodule(_) => {
                "run `git submodule update --init --recursive`, and `git fetch` in the submodule"
            }
            Error::MissingManifest { .. } => "choose a revision that has this package",
            Error::Build { left_out, .. } if !left_out.is_empty() => {
                let names: Vec<_> =
                    left_out.iter().map(|path| path.display().to_string()).collect();
                return Some(format!(
                    "fix the build, or choose another revision; these ignored paths were too large to copy: {}",
                    names.join(", ")
                ));
            }
            Error::Build { .. } => {
                "fix the build, or choose another revision; `cargo test --no-run` shows the same errors"
            }
            Error::Instrumented { .. } => {
                "this is a fault in spectra; `--exclude` the package to compare the rest"
            }
            Error::Service { .. } => {
                "it gets DATABASE_URL and PORT, and must listen on 127.0.0.1; `[replay]` in .config/spectra.toml sets other variables and arguments"
            }
            Error::Journal(_) => SPACE,
            Error::Io(cause) if cause.kind() == std::io::ErrorKind::StorageFull => SPACE,
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

impl From<walkdir::Error> for Error {
    fn from(cause: walkdir::Error) -> Error {
        Error::Io(cause.into())
    }
}

//! Temporary git repositories, and the real `cargo-spectra` to run in them.

mod browser;
mod machine;
mod output;
mod server;

pub use browser::Browser;
pub use machine::{is_installed, is_root, wait_until};
pub use output::{Output, run};
use serde_json::Value;
pub use server::{PASSWORD, Server};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use tempfile::TempDir;

/// The root of this project.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// The `cargo-spectra` that repositories run: a debug build, unless another was chosen.
pub fn program() -> &'static Path {
    PROGRAM.get_or_init(|| {
        std::env::var_os("CARGO_SPECTRA").map_or_else(|| build("dev"), PathBuf::from)
    })
}

/// Chooses the program, before any is run.
pub fn choose_program(path: PathBuf) {
    PROGRAM.set(path).expect("no program has run yet");
}

/// Builds `cargo-spectra` with a profile, and returns its path.
pub fn build(profile: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project()).args(["build", "--quiet", "--workspace", "--bin=cargo-spectra"]);
    // With a test among the targets, features are those of `cargo test`, whose builds then serve.
    cargo.args((profile == "dev").then_some("--test=layout"));
    cargo.args(["--profile", profile, "--message-format=json-render-diagnostics"]);
    // Build scripts that watch these would otherwise run again.
    let is_for_this_test = |name: &str| {
        name == "OUT_DIR" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
    };
    for (name, _) in std::env::vars().filter(|variable| is_for_this_test(&variable.0)) {
        cargo.env_remove(name);
    }
    let output =
        String::from_utf8(cargo.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    let executable = |line| {
        let built = serde_json::from_str::<Value>(line)
            .ok()
            .filter(|built| built["target"]["name"] == "cargo-spectra")?;
        Some(built["executable"].as_str()?.into())
    };
    output.lines().find_map(executable).expect("cargo-spectra builds")
}

/// A repository that is removed, with all that spectra stored for it, when it is dropped.
pub struct Repo {
    /// Holds the repository, and spectra's cache.
    pub outer: TempDir,
    /// The working tree. Its path has a space.
    pub root: PathBuf,
}

impl Repo {
    /// A repository with no files and no commits.
    pub fn empty() -> Repo {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("work tree");
        fs::create_dir(&root).unwrap();
        // Each test would otherwise spend seconds on building the same recorder.
        #[cfg(unix)]
        {
            let (shared, cache) =
                (project().join("target/recorders"), outer.path().join("cache/cargo-spectra"));
            fs::create_dir_all(&shared).and_then(|()| fs::create_dir_all(&cache)).unwrap();
            std::os::unix::fs::symlink(shared, cache.join("recorders")).unwrap();
        }
        let repo = Repo { outer, root };
        repo.git(&["init", "-q", "-b", "main"]);
        repo
    }

    /// A committed crate named `app`, with this `src/lib.rs`.
    pub fn library(source: &str) -> Repo {
        let repo = Repo::empty();
        repo.write("Cargo.toml", &manifest("app")).write(
            "Cargo.lock",
            "version = 4\n\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n",
        );
        repo.write("src/lib.rs", source).commit();
        repo
    }

    /// `examples/shipping`: the base version is committed, and the new one is not.
    pub fn shipping() -> Repo {
        let repo = Repo::empty();
        repo.copy("examples/shipping/base").commit().copy("examples/shipping/new");
        repo
    }

    /// `examples/accounts`, in the same way.
    pub fn accounts() -> Repo {
        let repo = Repo::empty();
        repo.copy("examples/accounts/base").commit().copy("examples/accounts/new");
        repo
    }

    /// It, with not even the recorder built.
    pub fn with_empty_cache(self) -> Repo {
        _ = fs::remove_dir_all(self.outer.path().join("cache"));
        self
    }

    /// Copies the files in a folder of this project.
    pub fn copy(&self, folder: &str) -> &Repo {
        let folder = project().join(folder);
        for file in walkdir::WalkDir::new(&folder)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            self.write(
                file.path().strip_prefix(&folder).unwrap().to_str().unwrap(),
                &fs::read_to_string(file.path()).unwrap(),
            );
        }
        self
    }

    /// Writes a file.
    pub fn write(&self, path: &str, text: &str) -> &Repo {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        self
    }

    /// Writes a shell script beside the repository, and returns its path.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.outer.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Replaces text that occurs once in a file.
    pub fn edit_file(&self, path: &str, from: &str, to: &str) -> &Repo {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert_eq!(text.matches(from).count(), 1, "`{from}` must occur once in {path}");
        self.write(path, &text.replace(from, to))
    }

    /// Replaces text that occurs once in `src/lib.rs`.
    pub fn edit(&self, from: &str, to: &str) -> &Repo {
        self.edit_file("src/lib.rs", from, to)
    }

    /// Commits everything.
    pub fn commit(&self) -> &Repo {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "a version"]);
        self
    }

    /// Runs git, which must succeed, and returns what it prints.
    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = [
            "user.name=spectra",
            "user.email=spectra@example.invalid",
            "commit.gpgsign=false",
            "protocol.file.allow=always",
        ];
        let output = run(Command::new("git")
            .current_dir(&self.root)
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments));
        assert_eq!(output.code, Some(0), "{output:?}");
        output.stdout
    }

    /// `cargo spectra` with these arguments, ready to run here.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program());
        command
            .current_dir(&self.root)
            .arg("spectra")
            .args(arguments)
            .env("SPECTRA_CACHE_DIR", self.outer.path().join("cache"));
        command
            .env_remove("CARGO_TERM_COLOR")
            .env_remove("RUST_BACKTRACE")
            .env_remove("RUST_TEST_THREADS")
            .env_remove("GITHUB_ACTIONS");
        command
    }

    /// Runs `cargo spectra`.
    pub fn spectra(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments))
    }

    /// Runs `cargo spectra diff --format json`.
    pub fn diff(&self, arguments: &[&str]) -> Output {
        self.spectra(&[&["diff", "--format", "json"], arguments].concat())
    }
}

/// The manifest of a package with no dependencies.
pub fn manifest(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
}

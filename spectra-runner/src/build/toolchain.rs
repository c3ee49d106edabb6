//! The compiler that a workspace uses, and the recorder built with it.

use super::configuration::Configuration;
use super::options::Options;
use super::shim;
use crate::cache;
use crate::error::{Error, Result};
use crate::support::{files, process};

use cargo_metadata::cargo_platform::Cfg;
use fs_err as fs;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use value_spectra::internal::RECORDER_SOURCE;

/// The source of the crate that stands in for libtest. The first file is its root.
const HARNESS_SOURCE: &[(&str, &str)] = &[
    ("lib.rs", include_str!("../../harness/lib.rs")),
    ("watch.rs", include_str!("../../harness/watch.rs")),
];

/// The minor version of the oldest Rust that builds the recorder.
const OLDEST_RUST: u32 = 80;
const FIRST_WITH_DOCTEST_RUNNER: u32 = 89;

/// Which build of the recorder.
#[derive(Clone, Copy)]
pub(super) struct Flavour {
    pub is_specialized: bool,
    /// It is a shared library too, since two Rust dylibs cannot each hold a copy.
    pub is_shared: bool,
    pub has_harness: bool,
}

/// Where the tools of a version run.
struct Place {
    folder: PathBuf,
    /// rustup is to forget the toolchain that it chose for the working tree.
    chooses_anew: bool,
}

impl Place {
    fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        if self.chooses_anew {
            command.env_remove("RUSTUP_TOOLCHAIN").env_remove("CARGO");
        }
        command
    }

    fn cargo(&self) -> Command {
        self.command(&env::var_os("CARGO").filter(|_| !self.chooses_anew).unwrap_or("cargo".into()))
    }
}

/// Whether the version in `folder` has another toolchain file than the working tree, and the user
/// has not overruled such files.
fn chooses_anew(folder: &Path, original: &Path) -> bool {
    let file = |start: &Path| {
        let places = start.ancestors().flat_map(|folder| {
            ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name))
        });
        places.flat_map(fs::read).next()
    };
    let is_overruled = env::var("RUSTUP_TOOLCHAIN_SOURCE")
        .is_ok_and(|source| !matches!(&*source, "default" | "toolchain-file"));
    env::var_os("RUSTUP_TOOLCHAIN").is_some() && !is_overruled && file(folder) != file(original)
}

pub(crate) struct Toolchain {
    rustc: PathBuf,
    place: Place,
    /// What `rustc -vV` prints.
    pub version: String,
    /// The platform that tests are built for.
    pub platform: String,
    /// Cargo names that platform to the compiler.
    pub is_platform_named: bool,
    /// Cargo starts doctests through a runner, as it does other tests.
    pub gives_doctests_to_runner: bool,
    pub wrapper: Option<PathBuf>,
    /// The program, and its arguments, through which cargo runs tests.
    pub runner: Vec<std::ffi::OsString>,
    /// The packages that a profile in cargo's configuration singles out.
    pub overridden: Vec<String>,
    /// Cargo's configuration may make errors of warnings.
    pub configures_warnings: bool,
    pub rustdoc: PathBuf,
    pub rustflags: Vec<String>,
    pub rustdocflags: Vec<String>,
}

impl Toolchain {
    /// The toolchain as cargo would find it from `folder`, which stands for the user's `original`.
    pub fn find(folder: &Path, original: &Path, options: &Options) -> Result<Toolchain> {
        let place =
            Place { folder: folder.to_owned(), chooses_anew: chooses_anew(folder, original) };
        let configuration = Configuration::ask(place.cargo(), folder, &options.cargo_global)?;
        let (build, program) =
            (&configuration.merged.build, |path: &Path| configuration.program(path));
        let rustc = build.rustc.clone().unwrap_or("rustc".into());
        let version = process::text(place.command(rustc.as_os_str()).arg("-vV"))?;
        let field =
            |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let minor = field("release: 1.").split('.').next().and_then(|minor| minor.parse().ok());
        let is_older_than = |needed: u32| minor.is_some_and(|minor: u32| minor < needed);
        if is_older_than(OLDEST_RUST) {
            return Err(Error::OldRust {
                needed: format!("1.{OLDEST_RUST}"),
                found: field("release: ").to_owned(),
            });
        }
        let named = configuration.platform(&options.platform)?;
        let platform = named
            .as_deref()
            .filter(|name| *name != "host-tuple")
            .unwrap_or(field("host: "))
            .to_owned();
        let target = configuration.target(&platform)?;
        Ok(Toolchain {
            rustc,
            place,
            platform,
            is_platform_named: named.is_some(),
            gives_doctests_to_runner: !is_older_than(FIRST_WITH_DOCTEST_RUNNER),
            wrapper: configuration.wrapper.clone(),
            runner: target
                .runner
                .map(|runner| {
                    std::iter::once(program(&runner.path).into()).chain(runner.args).collect()
                })
                .unwrap_or_default(),
            rustflags: target.rustflags.map(|flags| flags.flags).unwrap_or_default(),
            rustdocflags: target.rustdocflags.map(|flags| flags.flags).unwrap_or_default(),
            overridden: configuration.overridden.clone(),
            configures_warnings: configuration.names_warnings(),
            rustdoc: build.rustdoc.as_deref().map_or("rustdoc".into(), program),
            version,
        })
    }

    pub fn cargo(&self) -> Command {
        self.place.cargo()
    }

    fn rustc(&self) -> Command {
        self.place.command(self.rustc.as_os_str())
    }

    /// The folder of the builds in `recorder` that tests are linked to.
    pub fn for_tests(&self, recorder: &Path) -> PathBuf {
        recorder.join(if self.is_platform_named { &self.platform } else { shim::HOST })
    }

    /// The `cfg` options that hold for every crate.
    pub fn configuration(&self) -> Result<Vec<Cfg>> {
        let listing = process::text(
            self.rustc().args(["--print", "cfg", "--target", &self.platform]).args(&self.rustflags),
        )?;
        Ok(listing.lines().filter_map(|line| line.parse().ok()).collect())
    }

    /// Builds the recorder, unless that is done, and returns the folder that the wrapper needs.
    pub(super) fn recorder(&self, recorders: &Path, flavour: Flavour) -> Result<PathBuf> {
        let Flavour { is_specialized: specialized, is_shared, has_harness } = flavour;
        let key =
            cache::hash(&(RECORDER_SOURCE, HARNESS_SOURCE, &self.version, specialized, is_shared));
        let folder = recorders.join(format!("{key:016x}"));
        fs::create_dir_all(&folder)?;
        // Another repository's run may want the same build.
        let lock = folder.join("lock");
        let _lock = fs::File::create(&lock).and_then(|file| file.lock().map(|()| file))?;
        for platform in
            [shim::HOST].into_iter().chain(self.is_platform_named.then_some(self.platform.as_str()))
        {
            let mut flags = ["-Copt-level=3", "-Ccodegen-units=1", "--cfg=spectra_injected"]
                .map(str::to_owned)
                .to_vec();
            flags.extend(specialized.then(|| "--cfg=spectra_nightly".to_owned()));
            flags.extend(
                ["--crate-type=dylib", "-Cprefer-dynamic"]
                    .into_iter()
                    .filter(|_| is_shared)
                    .map(str::to_owned),
            );
            self.library(
                shim::RECORDER_CRATE,
                RECORDER_SOURCE,
                &folder,
                platform,
                &flags,
                specialized,
            )?;
            if has_harness {
                let flags = shim::recorder_flags(&folder.join(platform));
                let harness = |flags: &[String]| {
                    self.library(
                        shim::HARNESS_CRATE,
                        HARNESS_SOURCE,
                        &folder,
                        platform,
                        flags,
                        true,
                    )
                };
                harness(&flags)
                    .or_else(|_| harness(&[&flags[..], &["--cfg=test_list".to_owned()]].concat()))
                    .map_err(|error| match error {
                        Error::Command { output, .. } => Error::Harness(output),
                        other => other,
                    })?;
            }
        }
        // The folder's time says when it was last used, which decides when it is pruned.
        let mark = folder.join("used");
        files::remove(&mark)?;
        fs::write(&mark, "")?;
        Ok(folder)
    }

    /// Compiles one of our own crates into the folder of `platform`, unless it is there.
    fn library(
        &self,
        name: &str,
        files: &[(&str, &str)],
        folder: &Path,
        platform: &str,
        flags: &[String],
        is_unstable: bool,
    ) -> Result<()> {
        let (file, source, output) =
            (format!("lib{name}.rlib"), folder.join(name), folder.join("unfinished"));
        let place = folder.join(platform);
        if place.join(&file).exists() {
            return Ok(());
        }
        for (path, text) in files {
            let path = source.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&source))
                .and_then(|()| fs::write(&path, text))?;
        }
        let mut command = self.rustc();
        command.arg(source.join(files[0].0)).arg("--out-dir").arg(&output).args(flags);
        command.args([
            "--crate-name",
            name,
            "--crate-type=rlib",
            "--edition=2021",
            "--cap-lints=allow",
        ]);
        command.args((platform != shim::HOST).then(|| format!("--target={platform}")));
        let is_static = self.rustflags.iter().any(|flag| flag.contains("+crt-static"));
        command.args(is_static.then_some("-Ctarget-feature=+crt-static"));
        process::stdout(command.envs(is_unstable.then_some(("RUSTC_BOOTSTRAP", name))))?;
        fs::create_dir_all(&place)?;
        // The rlib goes last, since it says that the rest is there.
        let mut built: Vec<_> =
            fs::read_dir(&output)?.flatten().map(|entry| entry.file_name()).collect();
        built.sort_by_key(|name| *name == *file);
        Ok(built.iter().try_for_each(|name| fs::rename(output.join(name), place.join(name)))?)
    }
}

//! The compiler that a workspace uses, and the recorder built with it.

use super::options::Options;
use super::shim;
use crate::cache;
use crate::error::{Doing, Error, Result};
use crate::support::{files, process};
use cargo_config2::Config;
use cargo_metadata::cargo_platform::Cfg;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use value_spectra::internal::RECORDER_SOURCE;

/// The source of the crate that stands in for libtest. The first file is its root.
const HARNESS_SOURCE: &[(&str, &str)] = &[
    ("lib.rs", include_str!("../../harness/lib.rs")),
    ("watch.rs", include_str!("../../harness/watch.rs")),
];

pub(crate) struct Toolchain {
    rustc: PathBuf,
    folder: PathBuf,
    /// What `rustc -vV` prints.
    pub version: String,
    /// The platform that tests are built for.
    pub platform: String,
    /// Cargo names that platform to the compiler.
    pub is_platform_named: bool,
    pub wrapper: Option<PathBuf>,
    /// The program, and its arguments, through which cargo runs tests.
    pub runner: Vec<std::ffi::OsString>,
    pub rustflags: Vec<String>,
    pub rustdocflags: Vec<String>,
}

impl Toolchain {
    /// The toolchain as cargo would find it from `folder`.
    pub fn find(folder: &Path, options: &Options) -> Result<Toolchain> {
        let failed = |error: cargo_config2::Error| {
            Error::Configuration(
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
                    error.source()
                })
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": "),
            )
        };
        let mut config = Config::load_with_cwd(folder).map_err(failed)?;
        let (rustc, wrapper) = (
            config.build.rustc.clone().unwrap_or("rustc".into()),
            config.build.rustc_wrapper.take(),
        );
        let version = process::text(Command::new(&rustc).current_dir(folder).arg("-vV"))?;
        let named =
            config.build_target_for_cli(&options.platform).map_err(failed)?.into_iter().next();
        let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default();
        let platform = named.clone().unwrap_or_else(|| host.to_owned());
        let target = config.target(platform.as_str()).map_err(failed)?;
        Ok(Toolchain {
            rustc,
            folder: folder.to_owned(),
            version,
            platform,
            is_platform_named: named.is_some(),
            wrapper,
            runner: target
                .runner
                .map(|runner| std::iter::once(runner.path.into()).chain(runner.args).collect())
                .unwrap_or_default(),
            rustflags: target.rustflags.map(|flags| flags.flags).unwrap_or_default(),
            rustdocflags: target.rustdocflags.map(|flags| flags.flags).unwrap_or_default(),
        })
    }

    fn rustc(&self) -> Command {
        let mut command = Command::new(&self.rustc);
        command.current_dir(&self.folder);
        command
    }

    /// The `cfg` options that hold for every crate.
    pub fn configuration(&self) -> Result<Vec<Cfg>> {
        let listing = process::text(
            self.rustc().args(["--print", "cfg", "--target", &self.platform]).args(&self.rustflags),
        )?;
        Ok(listing.lines().filter_map(|line| line.parse().ok()).collect())
    }

    /// Builds the recorder, unless that is done, and returns the folder that the wrapper needs.
    pub fn recorder(
        &self,
        recorders: &Path,
        specialized: bool,
        with_harness: bool,
    ) -> Result<PathBuf> {
        let key = cache::hash(&(RECORDER_SOURCE, HARNESS_SOURCE, &self.version, specialized));
        let folder = recorders.join(format!("{key:016x}"));
        fs::create_dir_all(&folder).doing("create", &folder)?;
        // Another repository's run may want the same build.
        let lock = folder.join("lock");
        let _lock = fs::File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .doing("lock", &lock)?;
        for platform in
            [shim::HOST].into_iter().chain(self.is_platform_named.then_some(self.platform.as_str()))
        {
            let mut flags = ["-Copt-level=3", "-Ccodegen-units=1", "--cfg=spectra_injected"]
                .map(str::to_owned)
                .to_vec();
            flags.extend(specialized.then(|| "--cfg=spectra_nightly".to_owned()));
            self.library(
                shim::RECORDER_CRATE,
                RECORDER_SOURCE,
                &folder,
                platform,
                &flags,
                specialized,
            )?;
            if with_harness {
                let flags = shim::recorder_flags(&folder.join(platform));
                self.library(shim::HARNESS_CRATE, HARNESS_SOURCE, &folder, platform, &flags, true)
                    .map_err(|error| match error {
                        Error::Command { output, .. } => Error::Harness(output),
                        other => other,
                    })?;
            }
        }
        // The folder's time says when it was last used, which decides when it is pruned.
        let mark = folder.join("used");
        files::remove(&mark)?;
        fs::write(&mark, "").doing("write", &mark)?;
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
                .and_then(|()| fs::write(&path, text))
                .doing("write", &path)?;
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
        fs::create_dir_all(&place)
            .and_then(|()| fs::rename(output.join(&file), place.join(&file)))
            .doing("write", &place)
    }
}

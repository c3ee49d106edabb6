//! Cargo's configuration, as cargo itself merges it from files, their includes and `--config`.

use crate::error::{Error, Result};
use crate::support::process;
use cargo_config2::{Config, ResolveOptions, TargetConfig};
use fs_err as fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub(super) struct Configuration {
    pub merged: Config,
    pub wrapper: Option<PathBuf>,
    /// The packages that a profile singles out, each as the user names it.
    pub overridden: Vec<String>,
    /// What cargo printed. A comment after each value names the file that it came from.
    listing: String,
    /// Where cargo runs.
    folder: PathBuf,
    /// Holds the merged values as one file.
    holder: TempDir,
}

fn unreadable(error: impl std::error::Error + 'static) -> Error {
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::Configuration(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
}

/// The keys of every `[profile.NAME.package]` in a manifest or a configuration.
pub(super) fn overridden_packages(settings: &toml::Table) -> Vec<String> {
    let profiles = settings.get("profile").and_then(toml::Value::as_table).into_iter().flatten();
    let packages = profiles.filter_map(|(_, profile)| profile.get("package")?.as_table());
    packages.flat_map(toml::Table::keys).cloned().collect()
}

impl Configuration {
    /// Asks `cargo`, which is to run in `folder` with the global `flags`.
    pub fn ask(mut cargo: Command, folder: &Path, flags: &[String]) -> Result<Configuration> {
        cargo.env("RUSTC_BOOTSTRAP", "1").args([
            "-Zunstable-options",
            "config",
            "get",
            "--show-origin",
        ]);
        let listing = process::text(cargo.args(flags)).map_err(|error| match error {
            Error::Command { output, .. } => Error::Configuration(output),
            other => other,
        })?;
        // The other tables may hold tokens.
        let mut values: toml::Table = listing.parse().map_err(unreadable)?;
        let overridden = overridden_packages(&values);
        values.retain(|key, _| matches!(key, "build" | "target"));
        let holder = tempfile::tempdir()?;
        fs::create_dir(holder.path().join(".cargo")).and_then(|()| {
            fs::write(holder.path().join(".cargo/config.toml"), values.to_string())
        })?;
        let merged = Config::load_with_options(&holder, ResolveOptions::default().cargo_home(None))
            .map_err(unreadable)?;
        let mut found = Configuration {
            merged,
            overridden,
            listing,
            folder: folder.to_owned(),
            holder,
            wrapper: None,
        };
        // The library runs the compiler to match `cfg` tables, which needs its true path and no wrapper.
        let build = &mut found.merged.build;
        let [rustc, wrapper, _] =
            [&mut build.rustc, &mut build.rustc_wrapper, &mut build.rustc_workspace_wrapper]
                .map(Option::take);
        [found.merged.build.rustc, found.wrapper] =
            [rustc, wrapper].map(|path| Some(found.program(&path?)));
        Ok(found)
    }

    /// Whether it speaks of warnings, as `build.warnings` does.
    pub fn names_warnings(&self) -> bool {
        self.listing.to_lowercase().contains("warnings")
    }

    /// The platform that tests are built for, if one is `named` or configured.
    pub fn platform(&self, named: &Option<String>) -> Result<Option<String>> {
        Ok(self.merged.build_target_for_cli(named).map_err(unreadable)?.into_iter().next())
    }

    pub fn target(&self, platform: &str) -> Result<TargetConfig> {
        self.merged.target(platform).map_err(unreadable)
    }

    /// A relative path starts above the `.cargo` folder whose file gave it.
    pub fn program(&self, path: &Path) -> PathBuf {
        let Ok(relative) = path.strip_prefix(&self.holder) else { return path.to_owned() };
        let origins = self.listing.lines().filter_map(|line| line.rsplit_once(" # "));
        let mut roots = origins
            .filter(|(value, _)| value.contains(&*relative.to_string_lossy()))
            .filter_map(|(_, file)| Path::new(file).parent()?.parent());
        roots.find(|root| root.join(relative).exists()).unwrap_or(&self.folder).join(relative)
    }
}

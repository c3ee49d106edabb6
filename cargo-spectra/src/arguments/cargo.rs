//! Cargo's own flags, with cargo's spelling and meaning.

use clap::Args;
use std::path::PathBuf;
use value_spectra_runner::Options;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cargo")]
pub struct CargoFlags {
    /// Test this package
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Test all packages in the workspace
    #[arg(long, alias = "all")]
    workspace: bool,
    /// Leave out this package
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    exclude: Vec<String>,
    /// Test the library
    #[arg(long)]
    lib: bool,
    /// Test this binary; with --inputs or --requests, run it
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Test all binaries
    #[arg(long)]
    bins: bool,
    /// Test this test target
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Test all targets that have `test = true` (the default)
    #[arg(long)]
    tests: bool,
    /// Test this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Test all examples
    #[arg(long)]
    examples: bool,
    /// Test this bench target
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Test all bench targets
    #[arg(long)]
    benches: bool,
    /// Test all targets but doctests
    #[arg(long)]
    all_targets: bool,
    /// Run doctests
    #[arg(long)]
    doc: bool,
    /// Features to turn on, separated by spaces or commas
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Do not turn on the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Ignore `rust-version` in packages
    #[arg(long)]
    ignore_rust_version: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// Override a value of cargo's configuration
    #[arg(long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Every test always runs
    #[arg(long, hide = true)]
    no_fail_fast: bool,
}

fn words(switches: &[(&str, bool)], values: &[(&str, &[String])]) -> Vec<String> {
    let switches =
        switches.iter().filter(|switch| switch.1).map(|switch| format!("--{}", switch.0));
    switches
        .chain(
            values.iter().flat_map(|(name, values)| {
                values.iter().map(move |value| format!("--{name}={value}"))
            }),
        )
        .collect()
}

impl CargoFlags {
    /// The binary to run, which must be the only target that is chosen.
    pub fn binary(&self) -> anyhow::Result<String> {
        anyhow::ensure!(
            self.options().targets.len() == 1 && self.bin.len() == 1 && !self.doc,
            "name one binary with `--bin`, and no other target"
        );
        Ok(self.bin[0].clone())
    }

    /// The flags that choose features and the profile.
    pub fn build_flags(&self) -> Vec<String> {
        words(
            &[
                ("all-features", self.all_features),
                ("no-default-features", self.no_default_features),
                ("release", self.release),
                ("ignore-rust-version", self.ignore_rust_version),
            ],
            &[("features", &self.features), ("profile", self.profile.as_slice())],
        )
    }

    pub fn options(&self) -> Options {
        let packages = words(
            &[("workspace", self.workspace)],
            &[("package", &self.package), ("exclude", &self.exclude)],
        );
        Options {
            cargo: [packages, self.build_flags()].concat(),
            cargo_global: words(
                &[("locked", self.locked), ("offline", self.offline), ("frozen", self.frozen)],
                &[("config", &self.config)],
            ),
            targets: words(
                &[
                    ("lib", self.lib),
                    ("bins", self.bins),
                    ("tests", self.tests),
                    ("examples", self.examples),
                    ("benches", self.benches),
                    ("all-targets", self.all_targets),
                ],
                &[
                    ("bin", &self.bin),
                    ("test", &self.test),
                    ("example", &self.example),
                    ("bench", &self.bench),
                ],
            ),
            doc: self.doc,
            platform: self.target.clone(),
            ..Options::default()
        }
    }
}

//! Published crates as temporary git repositories.

use anyhow::{Context, Result, ensure};
use spectra_tests::{Output, Repo, manifest};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use toml::Table;

// The crates that several tables measure.
pub const REGEX_SYNTAX: Published = Published::new("regex-syntax", "0.8.12");
pub const SEMVER: Published = Published::new("semver", "1.0.28");
pub const STRSIM: Published = Published::new("strsim", "0.11.1");

/// What only benchmarks need.
/// The last is a placeholder that does not compile.
const HARNESSES: [&str; 4] = ["criterion", "divan", "iai", "syn-test-suite"];

/// One version of a crate on crates.io.
#[derive(Clone, Copy)]
pub struct Published {
    pub name: &'static str,
    pub version: &'static str,
    /// The dev-dependencies that its tests need. The rest serve benchmarks, which are left out. A `*`
    /// stands for all but the harnesses of benchmarks.
    test_dependencies: &'static [&'static str],
}

impl Published {
    pub const fn new(name: &'static str, version: &'static str) -> Published {
        Published { name, version, test_dependencies: &[] }
    }

    pub const fn testing_with(self, test_dependencies: &'static [&'static str]) -> Published {
        Published { test_dependencies, ..self }
    }

    /// A repository whose one commit is this version.
    pub fn repository(&self) -> Result<Repo> {
        let repo = Repo::empty();
        self.lay(&repo, None)?;
        repo.commit();
        Ok(repo)
    }

    /// Makes this version the working tree. A `probe` takes the place of its integration tests.
    pub fn lay(&self, repo: &Repo, probe: Option<&str>) -> Result<()> {
        repo.git(&["rm", "-rqf", "--ignore-unmatch", "."]);
        let source = self.download()?;
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_dropped = matches!(&*name, "Cargo.lock" | "benches" | "examples")
                || name.starts_with("rust-toolchain")
                || (name == "tests" && probe.is_some());
            entry.depth() != 1 || !is_dropped
        };
        for entry in walkdir::WalkDir::new(&source).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let copy = repo.root.join(entry.path().strip_prefix(&source)?);
            match entry.file_type().is_dir() {
                true => fs::create_dir_all(copy)?,
                // A plain write gives a fresh time, so that cargo sees the change.
                false => fs::write(copy, fs::read(entry.path())?)?,
            }
        }

        let mut package: Table = fs::read_to_string(source.join("Cargo.toml"))?.parse()?;
        package.retain(|key, _| {
            !(matches!(key, "bench" | "example") || (key == "test" && probe.is_some()))
        });
        package.insert("workspace".to_owned(), Table::new().into());
        self.trim_dependencies(&mut package);
        if let Some(probe) = probe {
            package.insert("test".to_owned(), vec![toml::toml!(name = "probe")].into());
            repo.write("tests/probe.rs", probe);
        }
        repo.write("Cargo.toml", &package.to_string()).write(".gitignore", "/target\n");
        succeed(&mut cargo(repo, &["generate-lockfile"])).map(drop)
    }

    fn trim_dependencies(&self, table: &mut Table) {
        for (key, inner) in table.iter_mut() {
            match inner.as_table_mut() {
                Some(needed) if key == "dev-dependencies" => {
                    needed.retain(|name, _| {
                        self.test_dependencies.contains(&name)
                            || (self.test_dependencies == ["*"] && !HARNESSES.contains(&name))
                    });
                }
                Some(features) if key == "features" => {
                    let is_of_harness = |entry: &toml::Value| {
                        entry
                            .as_str()
                            .and_then(|entry| entry.split_once('/'))
                            .is_some_and(|entry| HARNESSES.contains(&entry.0))
                    };
                    let lists = features.iter_mut().filter_map(|feature| feature.1.as_array_mut());
                    lists.for_each(|list| list.retain(|entry| !is_of_harness(entry)));
                }
                Some(inner) => self.trim_dependencies(inner),
                None => {}
            }
        }
    }

    /// The folder in which cargo unpacked it.
    pub fn download(&self) -> Result<PathBuf> {
        let Published { name, version, .. } = *self;
        let holder = Repo::empty();
        let dependency = format!("[dependencies]\n{name} = \"{version}\"\n[workspace]\n");
        holder.write("Cargo.toml", &(manifest("holder") + &dependency)).write("src/lib.rs", "");
        // Only this takes a release that was yanked.
        succeed(&mut cargo(&holder, &["generate-lockfile"]))?;
        let locked =
            succeed(&mut cargo(&holder, &["tree", "--depth=1", "--prefix=none", "--format={p}"]))?
                .stdout;
        let newest = locked
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{name} v"))?.split(' ').next())
            .unwrap_or(version);
        succeed(&mut cargo(
            &holder,
            &["update", &format!("{name}@{newest}"), "--precise", version],
        ))?;
        let metadata = cargo_metadata::MetadataCommand::new().current_dir(&holder.root).exec()?;
        let package = metadata
            .packages
            .iter()
            .find(|package| package.name == name && package.version.to_string() == version);
        let folder = package.and_then(|package| package.manifest_path.parent());
        Ok(folder.with_context(|| format!("cargo did not fetch {name} {version}"))?.into())
    }
}

/// Plain cargo, in `repo`.
pub fn cargo(repo: &Repo, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(&repo.root).args(arguments).env_remove("CARGO_TARGET_DIR");
    command
}

pub fn succeed(command: &mut Command) -> Result<Output> {
    let output = spectra_tests::run(command);
    ensure!(output.code == Some(0), "{command:?} failed\n{}", output.stderr);
    Ok(output)
}

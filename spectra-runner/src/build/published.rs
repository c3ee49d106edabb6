//! A base version in which the selected packages are as they were last published.

use super::options::Options;
use super::site::Site;
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::{Error, Result};
use crate::support::process;
use cargo_metadata::{MetadataCommand, Package};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use toml::{Table, Value};

/// What a release's manifest lacks, or has only in part, since it serves development.
const OF_THE_WORKSPACE: [&str; 9] = [
    "workspace",
    "patch",
    "replace",
    "profile",
    "lints",
    "dev-dependencies",
    "test",
    "bench",
    "example",
];
/// The version stays too, since other members ask for it, and a program may print it.
const OF_THE_PACKAGE: [&str; 5] =
    ["version", "workspace", "autotests", "autobenches", "autoexamples"];

impl Project<'_> {
    /// `new`, with the files of a release in the place of each selected package that can be published. That is
    /// the one of this `version`, or else the newest that is not above the package's own.
    pub fn published(
        &self,
        new: &Snapshot,
        version: Option<&str>,
        options: &Options,
    ) -> Result<Snapshot> {
        let site = Site::lay(self, new, Slot::LightNew, options)?;
        let mut packages = options.selected(&site.metadata);
        packages.retain(|package| {
            package.publish.as_ref().is_none_or(|registries| !registries.is_empty())
        });
        if packages.is_empty() || (version.is_some() && packages.len() > 1) {
            return Err(Error::PublishedPackages(packages.len()));
        }
        let folder =
            |package: &Package| package.manifest_path.with_file_name("").into_std_path_buf();
        let (mut base, mut manifests, mut names) = (new.clone(), BTreeMap::new(), Vec::new());
        for &package in &packages {
            self.progress.status("Fetching", &format!("the published {}", package.name));
            let release = self.fetch(&site, package, version)?;
            let inside = site.scratch.locate(&folder(package)).unwrap_or_default();
            base.take_release(&inside, &folder(&release))?;
            let path_to = |name: &str| {
                let other = packages.iter().find(|other| other.name == name)?;
                Some(way_between(&folder(package), &folder(other)))
            };
            let [released, own] =
                [&release, package].map(|each| read(each.manifest_path.as_std_path()));
            manifests
                .insert(inside.join("Cargo.toml"), manifest(released?, own?, &path_to).to_string());
            names.push(format!("{} {}", release.name, release.version));
        }
        base.label = format!("the published {}", names.join(", "));
        self.with_texts(&base, &manifests)
    }

    /// Has cargo download a release, as the dependency of a package that stands in the store.
    fn fetch(&self, site: &Site, package: &Package, version: Option<&str>) -> Result<Package> {
        let requirement =
            version.map_or(format!("<={}", package.version), |version| format!("={version}"));
        let mut wanted = toml::toml!(version = (requirement.clone()) default-features = false);
        let registry = package.publish.iter().flatten().next().filter(|name| *name != "crates-io");
        wanted.extend(registry.map(|name| ("registry".to_owned(), name.clone().into())));
        let mut holder = toml::toml! { workspace = {} lib = { path = "lib.rs" } [package] name = "spectra-holder" };
        holder.insert(
            "dependencies".to_owned(),
            Table::from_iter([(package.name.to_string(), wanted.into())]).into(),
        );
        let folder = tempfile::tempdir_in(self.store.subfolder("runs")?)?;
        fs_err::write(folder.path().join("Cargo.toml"), holder.to_string())?;
        // The user's folder has the configuration of the registries. No lock file could be kept here.
        let flags = site.options.cargo_global.iter().filter(|flag| *flag != "--locked");
        let mut command = site.toolchain.cargo();
        command.current_dir(self.repository.root.join(&self.folder));
        command
            .args(["metadata", "--format-version=1"])
            .args(flags.map(|flag| flag.replace("--frozen", "--offline")));
        let listed =
            process::text(command.arg("--manifest-path").arg(folder.path().join("Cargo.toml")));
        let missing = |output| Error::NoRelease {
            package: package.name.to_string(),
            requirement: requirement.clone(),
            output,
        };
        let listed = listed.map_err(|error| match error {
            Error::Command { output, .. } => missing(output),
            other => other,
        })?;
        let all =
            MetadataCommand::parse(listed).map_err(|error| missing(error.to_string()))?.packages;
        // An older release may depend on a later one, which it then stands for.
        let is_wanted = |each: &Package| {
            each.name == package.name
                && requirement
                    .parse::<cargo_metadata::semver::VersionReq>()
                    .is_ok_and(|own| own.matches(&each.version))
        };
        all.into_iter()
            .filter(is_wanted)
            .max_by_key(|each| each.version.clone())
            .ok_or_else(|| missing(String::new()))
    }
}

fn read(manifest: &Path) -> Result<Table> {
    let parsed = fs_err::read_to_string(manifest)?.parse();
    parsed.map_err(|error: toml::de::Error| Error::Input {
        path: manifest.to_owned(),
        cause: error.to_string(),
    })
}

fn way_between(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|pair| pair.0 == pair.1).count();
    let up = from.iter().skip(shared).map(|_| "..".as_ref());
    Vec::from_iter(up.chain(to.iter().skip(shared)).map(OsStr::to_string_lossy)).join("/")
}

/// A `released` manifest, made to work in the place of the package's `own`. `path_to` leads to each other
/// package whose release is in the workspace too.
fn manifest(
    mut released: Table,
    mut own: Table,
    path_to: &dyn Fn(&str) -> Option<String>,
) -> Table {
    fn replace(keys: &[&str], table: &mut Table, own: &mut Table) {
        table.retain(|key, _| !keys.contains(&key));
        table.extend(keys.iter().filter_map(|&key| Some((key.to_owned(), own.remove(key)?))));
    }
    fn link(table: &mut Table, path_to: &dyn Fn(&str) -> Option<String>) {
        let lists = table.iter_mut().filter(|each| each.0.ends_with("dependencies"));
        for (name, entry) in lists.filter_map(|each| each.1.as_table_mut()).flatten() {
            let package = entry.get("package").and_then(Value::as_str).unwrap_or(name);
            if let (Some(path), Some(entry)) = (path_to(package), entry.as_table_mut()) {
                entry.retain(|key, _| !matches!(key, "version" | "registry-index"));
                entry.insert("path".to_owned(), path.into());
            }
        }
        let platforms = table.get_mut("target").and_then(Value::as_table_mut).into_iter().flatten();
        platforms.filter_map(|each| each.1.as_table_mut()).for_each(|inner| link(inner, path_to));
    }
    link(&mut released, path_to);
    replace(&OF_THE_WORKSPACE, &mut released, &mut own);
    if let [Some(package), Some(own)] =
        [&mut released, &mut own].map(|each| each.get_mut("package")?.as_table_mut())
    {
        replace(&OF_THE_PACKAGE, package, own);
    }
    released
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_keeps_its_dependencies_and_gets_the_workspaces_tests_and_members() {
        let released = toml::toml! {
            package = { name = "app", version = "1.0.0", autotests = false }
            dependencies = { log = { version = "0.3" }, core = { package = "app-core", version = "1" } }
        };
        let own = toml::toml! {
            package = { name = "app", version = "1.1.0" }
            dependencies = { log = "0.4" }
            dev-dependencies = { helper = { path = "helper" } }
        };
        let path_to = |name: &str| {
            (name == "app-core").then(|| way_between("/w/app".as_ref(), "/w/core".as_ref()))
        };
        let expected = toml::toml! {
            package = { name = "app", version = "1.1.0" }
            dependencies = { log = { version = "0.3" }, core = { package = "app-core", path = "../core" } }
            dev-dependencies = { helper = { path = "helper" } }
        };
        assert_eq!(manifest(released, own, &path_to), expected);
    }
}

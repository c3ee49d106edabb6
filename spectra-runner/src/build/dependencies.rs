//! The packages that a version depends on, as cargo resolves them.

use super::options::Options;
use super::site::Site;
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::{Error, Result};
use cargo_metadata::{Package, PackageId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A package that is no member of the workspace.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub(super) package: Package,
    /// The indexes of the dependencies that it uses itself.
    pub uses: Vec<usize>,
    /// The names by which the workspace's code uses it. A transitive dependency has none.
    pub aliases: BTreeSet<String>,
    /// Its folder in the repository, if it is vendored there or lies there.
    pub(super) inside: Option<PathBuf>,
}

/// The dependencies of one version.
#[derive(Clone, Debug)]
pub struct Dependencies {
    /// Sorted by name and version.
    pub all: Vec<Dependency>,
    /// The workspace's root, in the repository.
    pub(super) workspace: PathBuf,
}

impl Dependency {
    /// Its package's name.
    pub fn name(&self) -> &str {
        &self.package.name
    }

    /// Its name and version, as in `url@2.5.0`.
    pub fn spec(&self) -> String {
        format!("{}@{}", self.package.name, self.package.version)
    }

    fn commit(&self) -> Option<&str> {
        Some(self.package.source.as_ref()?.repr.split_once('#')?.1)
    }

    /// What `cargo update --precise` takes: a version, or a commit.
    pub fn precise(&self) -> String {
        self.commit().map_or_else(|| self.package.version.to_string(), str::to_owned)
    }

    /// Its version, for people.
    pub fn release(&self) -> String {
        self.commit().map_or_else(
            || self.precise(),
            |commit| format!("{} ({commit:.8})", self.package.version),
        )
    }

    /// Whether both are the same code.
    pub fn is_same_as(&self, other: &Dependency) -> bool {
        (self.spec(), &self.package.source) == (other.spec(), &other.package.source)
    }

    /// How far apart two versions of one package are. Compatible ones are nearest.
    pub fn distance(&self, other: &Dependency) -> (u64, u64) {
        let [own, others] = [self, other].map(|each| &each.package.version);
        (own.major.abs_diff(others.major), own.minor.abs_diff(others.minor))
    }

    /// The folder that cargo builds it from.
    pub fn folder(&self) -> &Path {
        self.package.manifest_path.as_std_path().parent().unwrap_or(Path::new(""))
    }

    /// The folder of its library's root file, and its edition; unless it is a procedural macro.
    pub fn library(&self) -> Option<(&Path, u16)> {
        let target = self
            .package
            .targets
            .iter()
            .find(|target| target.is_lib() || target.is_rlib() || target.is_dylib())?;
        Some((target.src_path.as_std_path().parent()?, target.edition.as_str().parse().ok()?))
    }

    /// The root file of its build script, or else of its procedural macro, from its own folder.
    pub fn generator(&self) -> Option<&Path> {
        let target = self
            .package
            .targets
            .iter()
            .filter(|target| target.is_custom_build() || target.is_proc_macro())
            .max_by_key(|target| target.is_proc_macro())?;
        target.src_path.as_std_path().strip_prefix(self.folder()).ok()
    }
}

impl Dependencies {
    /// `snapshot`, with these dependencies recorded, each under a name that pairs it with its other version.
    pub fn including<'d>(
        &self,
        snapshot: &Snapshot,
        chosen: impl IntoIterator<Item = (String, &'d Dependency)>,
    ) -> Result<Snapshot> {
        let mut whole = snapshot.clone();
        for (name, dependency) in chosen.into_iter().filter(|each| each.1.library().is_some()) {
            let package = &dependency.package;
            // A scratch tree is written over, so the files are taken from where it had them.
            if let Some(inside) = &dependency.inside {
                whole.include_own(package, &name, inside, &self.workspace);
            } else {
                whole.include(package, &name, &self.workspace)?;
            }
        }
        Ok(whole)
    }

    /// The versions of the package that the user calls `name`, each with a name of its own.
    pub fn named(&self, name: &str) -> Result<Vec<(String, &Dependency)>> {
        let is_meant = |each: &&Dependency| {
            each.name().replace('-', "_") == name.replace('-', "_") || each.spec() == name
        };
        let meant = Vec::from_iter(self.all.iter().filter(is_meant));
        match meant.first() {
            None => Err(Error::NoDependency(name.to_owned())),
            Some(first) if first.library().is_none() => {
                Err(Error::MacroDependency(name.to_owned()))
            }
            _ => Ok(meant
                .into_iter()
                .rev()
                .enumerate()
                .map(|(older, each)| (each.name().to_owned() + &"-older".repeat(older), each))
                .collect()),
        }
    }
}

impl Project<'_> {
    /// Asks cargo what `snapshot` depends on.
    pub fn dependencies(
        &self,
        snapshot: &Snapshot,
        slot: Slot,
        options: &Options,
    ) -> Result<Dependencies> {
        let site = Site::lay(self, snapshot, slot, options)?;
        let metadata = site.cargo().resolved()?;
        let mut packages = Vec::from_iter(
            metadata
                .packages
                .iter()
                .filter(|package| !metadata.workspace_members.contains(&package.id)),
        );
        packages.sort_by_key(|package| (&package.name, &package.version));
        let indexes: BTreeMap<&PackageId, usize> =
            packages.iter().map(|package| &package.id).zip(0..).collect();
        let dependency = |package: &Package| {
            let inside = package
                .manifest_path
                .parent()
                .and_then(|folder| site.scratch.locate(folder.as_std_path()));
            Dependency { package: package.clone(), uses: vec![], aliases: BTreeSet::new(), inside }
        };
        let mut all = Vec::from_iter(packages.into_iter().map(dependency));
        for node in metadata.resolve.iter().flat_map(|resolve| &resolve.nodes) {
            for (edge, &used) in
                node.deps.iter().filter_map(|edge| Some((edge, indexes.get(&edge.pkg)?)))
            {
                match indexes.get(&node.id) {
                    Some(&user) => all[user].uses.push(used),
                    None => _ = all[used].aliases.insert(edge.name.clone()),
                }
            }
        }
        Ok(Dependencies {
            all,
            workspace: site
                .scratch
                .locate(metadata.workspace_root.as_std_path())
                .unwrap_or_default(),
        })
    }
}

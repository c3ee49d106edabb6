//! A version, laid out where cargo can build it.

use super::cargo::Cargo;
use super::catalog::locked;
use super::configuration::overridden_packages;
use super::lints::Lints;
use super::options::Options;
use super::shim::{self, Redirects};
use super::strict::Strict;
use super::toolchain::Toolchain;
use crate::checkout::{Included, Project, Scratch, Slot, Snapshot};
use crate::error::Result;
use cargo_metadata::Metadata;
use cargo_metadata::cargo_platform::Cfg;
use std::path::PathBuf;
use std::sync::OnceLock;

pub(super) struct Site {
    pub scratch: Scratch,
    pub toolchain: Toolchain,
    /// Of the user's code: the workspace's members, and the other packages in the repository that they use.
    pub metadata: Metadata,
    /// The user's options, in the form that cargo takes them for this version.
    pub options: Options,
    /// Those of a build with the recorder in it.
    pub lints: Lints,
    /// The crates that such a build checks first, if those are on.
    pub strict: OnceLock<Strict>,
    place: Place,
    conditions: OnceLock<Vec<Cfg>>,
}

struct Place {
    folder: PathBuf,
    manifest: PathBuf,
    shims: PathBuf,
    label: String,
    slot: Slot,
    redirects: Redirects,
}

impl Place {
    fn cargo<'a>(
        &'a self,
        scratch: &'a Scratch,
        toolchain: &'a Toolchain,
        options: &'a Options,
    ) -> Cargo<'a> {
        let Place { folder, manifest, shims, label, slot, redirects } = self;
        Cargo {
            folder,
            manifest,
            scratch,
            shims,
            toolchain,
            options,
            label,
            redirects,
            is_ordered: *slot == Slot::Ordered,
            lints: Lints::Off,
            strict: None,
        }
    }
}

impl Site {
    pub fn lay(
        project: &Project<'_>,
        snapshot: &Snapshot,
        slot: Slot,
        options: &Options,
    ) -> Result<Site> {
        let shims = project.store.subfolder("bin")?;
        shim::install(&shims)?;
        let scratch = project.scratch(slot)?;
        scratch.lay(snapshot)?;
        project.repository.share_history(&scratch)?;
        let folder = scratch.tree.join(&project.folder);
        let folder =
            folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(&scratch.tree).to_owned();
        let toolchain =
            Toolchain::find(&folder, &project.repository.root.join(&project.folder), options)?;
        let manifest = scratch.tree.join(&project.manifest);
        let mut place = Place {
            folder,
            manifest,
            shims,
            label: snapshot.label.clone(),
            slot,
            redirects: Redirects::default(),
        };
        let mut metadata = place.cargo(&scratch, &toolchain, options).metadata()?;
        scratch.link_target(metadata.workspace_root.as_std_path())?;
        if may_use_other_packages(project, snapshot, &metadata) {
            // Where cargo cannot list them, it will not build them either, and then says why.
            let all = place.cargo(&scratch, &toolchain, options).resolved();
            let others = all.into_iter().flat_map(|all| all.packages).filter(|package| {
                package.source.is_none()
                    && !metadata.workspace_members.contains(&package.id)
                    && scratch.locate(package.manifest_path.as_std_path()).is_some()
            });
            metadata.packages.extend(Vec::from_iter(others));
        }
        let mut options = for_cargo(options, &metadata);
        place.redirects.workspace = metadata.workspace_root.clone().into();
        place.redirects.shadow =
            scratch.shadow.clone().map(|shadow| [scratch.tree.clone(), shadow]);
        for included in &snapshot.included {
            let Some((library, original)) = included.library(&scratch.tree) else { continue };
            place.redirects.roots.insert(original, library.src_path.clone().into());
            let mut package = included.package.clone();
            (package.targets, package.dependencies) = (vec![library], vec![]);
            metadata.packages.push(package);
            // Another profile has cargo build it again, and keep both builds.
            let spec = override_key(included, &metadata, &toolchain)?;
            options.cargo.extend(["dev", "release"].map(|profile| {
                format!("--config=profile.{profile}.package.'{spec}'.codegen-units=255")
            }));
        }
        Ok(Site {
            options,
            scratch,
            toolchain,
            metadata,
            lints: Lints::Off,
            strict: OnceLock::new(),
            place,
            conditions: OnceLock::new(),
        })
    }

    /// The `cfg` options that hold for every crate. The compiler is asked once.
    pub fn conditions(&self) -> Result<&[Cfg]> {
        if let Some(known) = self.conditions.get() {
            return Ok(known);
        }
        let found = self.toolchain.configuration()?;
        Ok(self.conditions.get_or_init(|| found))
    }

    pub fn cargo(&self) -> Cargo<'_> {
        Cargo {
            lints: self.lints,
            strict: self.strict.get(),
            ..self.place.cargo(&self.scratch, &self.toolchain, &self.options)
        }
    }
}

/// How a profile names `included`. Cargo refuses two keys that match one package, so the user's own serves.
fn override_key(included: &Included, metadata: &Metadata, toolchain: &Toolchain) -> Result<String> {
    let manifest = fs_err::read_to_string(metadata.workspace_root.join("Cargo.toml"))?;
    let mut keys = overridden_packages(&manifest.parse().unwrap_or_default());
    keys.extend(toolchain.overridden.clone());
    let (name, spec) = (included.package.name.as_str(), included.spec());
    let matches = |key: &String| {
        let key = key.replace(':', "@");
        key == name || key == spec || spec.starts_with(&format!("{key}."))
    };
    Ok(keys.into_iter().find(matches).unwrap_or(spec))
}

/// Whether a package in the repository may be used though it is no member, through a `path` or a
/// `[patch]`. Asking cargo takes a while, so it is only done then.
fn may_use_other_packages(project: &Project<'_>, snapshot: &Snapshot, members: &Metadata) -> bool {
    let is_other = |name: &str| members.packages.iter().all(|member| member.name != name);
    let mut dependencies = members.packages.iter().flat_map(|member| &member.dependencies);
    let lock =
        project.lock_file(snapshot).and_then(|path| snapshot.text(&path)).unwrap_or_default();
    let settings = snapshot.files.keys().filter(|path| {
        ["Cargo.toml", ".cargo/config.toml", ".cargo/config"].iter().any(|end| path.ends_with(end))
    });
    dependencies.any(|dependency| dependency.path.is_some() && is_other(&dependency.name))
        || locked(&lock).iter().any(|package| package.is_local() && is_other(&package.name))
        || settings.filter_map(|path| snapshot.text(path)).any(|text| text.contains("[patch"))
}

/// `cargo run` has no `--workspace`, so it is given the package that has the binary.
fn for_cargo(options: &Options, metadata: &Metadata) -> Options {
    let mut adapted = options.clone();
    let is_given = |flag: &str| options.cargo.iter().any(|given| given == flag);
    if let Some(binary) = options.binary.as_ref().filter(|_| is_given("--workspace")) {
        adapted.cargo.retain(|flag| flag != "--workspace" && !flag.starts_with("--exclude="));
        let owner = metadata.packages.iter().find(|package| {
            !is_given(&format!("--exclude={}", package.name))
                && package
                    .targets
                    .iter()
                    .any(|target| target.is_bin() && target.name == binary.name)
        });
        adapted.cargo.extend(owner.map(|package| format!("--package={}", package.name)));
    }
    adapted
}

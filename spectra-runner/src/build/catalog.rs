//! Lists the functions that a build compiled, and what it could not instrument.

use super::cargo::Built;
use super::degraded::Degraded;
use super::instrument::Sources;
use super::modules::Use;
use super::options::Options;
use cargo_metadata::Metadata;
use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use value_spectra::internal::{Catalog, Constant, Function};
use value_spectra_instrument::source::{Level, Unit};

/// The `cfg` options of each build of each target, by the target's root file.
type Configurations<'b> = HashMap<&'b Path, Vec<Vec<Cfg>>>;

pub(crate) fn list(
    label: &str,
    sources: &Sources<'_>,
    metadata: &Metadata,
    built: &Built,
    common: &[Cfg],
    degraded: &Degraded,
    options: &Options,
) -> Catalog {
    let configurations = configurations(built, common);
    let mut catalog = Catalog {
        label: label.to_owned(),
        dependencies: dependencies(metadata),
        included: sources.included(),
        names: (sources.files.values().flat_map(|file| &file.outline))
            .flat_map(|outline| outline.names.iter().map(|name| Catalog::name_hash(name)))
            .collect(),
        share: Some(options.partition.map_or([1, 1], |partition| [partition.share, partition.of])),
        knows_tasks: true,
        ..Catalog::default()
    };
    catalog.limits.extend(
        degraded.fallback.iter().map(|reason| {
            format!("generic values, closures and const fn are not recorded: {reason}")
        }),
    );
    // Two structs may have one name. A field is then private only if it is so in both.
    let mut is_private = BTreeMap::new();
    for (path, file) in &sources.files {
        let is_compiled = |conditions: &[String]| {
            file.uses.iter().any(|by| holds(by, conditions, &configurations))
        };
        if !is_compiled(&[]) {
            continue;
        }
        let name = &file.place.file;
        match (&file.outline, degraded.files.get(name)) {
            (Err(reason), _) | (_, Some(reason)) => {
                catalog.limits.push(format!("{name} is not recorded: {reason}"))
            }
            (Ok(outline), None) => {
                catalog.enums.extend(outline.enums.clone());
                catalog.arrays.extend(outline.arrays.clone());
                for (owner, field, is_own) in &outline.fields {
                    *is_private.entry((owner, field)).or_insert(true) &=
                        *is_own && !file.place.is_test;
                }
                let constants = outline.constants.iter().cloned();
                catalog.constants.extend(constants.map(|found| Constant {
                    name: found.name,
                    file: name.clone(),
                    line: found.line,
                    fingerprint: found.fingerprint,
                    constants: found.constants,
                    is_product: !found.is_test && !file.place.is_test,
                }));
            }
        }
        let units = sources.rewritten.get(path).into_iter().flat_map(|file| &file.units);
        let compiled = units.filter(|unit| unit.kind.is_called() && is_compiled(&unit.conditions));
        // The source may hold the very text that is to be redacted.
        let lines: Vec<_> = file.text.lines().filter(|_| options.redact.is_empty()).collect();
        catalog.functions.extend(compiled.map(|unit| {
            let lines = if unit.is_test && !options.has_observations() { &[] } else { &lines[..] };
            function(unit, name, lines, degraded)
        }));
    }
    for ((owner, field), _) in is_private.into_iter().filter(|each| each.1) {
        catalog.private_fields.entry(owner.clone()).or_default().insert(field.clone());
    }
    catalog
}

fn function(unit: &Unit, file: &str, lines: &[&str], degraded: &Degraded) -> Function {
    let seen = match unit.level {
        Level::Full => None,
        // Test code is there for the values that it receives, and those are still observed.
        Level::Certain if unit.is_test => None,
        Level::Certain => Some("some of its arguments are not read at exit"),
        Level::Result => Some("its arguments are not read at exit"),
        Level::PlainResult => {
            Some("its arguments are not read at exit, nor a result that a macro returns")
        }
        Level::Entry => Some("only its arguments are recorded"),
        Level::Off => Some("not recorded"),
    };
    let reason =
        unit.reason.as_ref().or(degraded.units.get(&unit.key).map(|lighter| &lighter.reason));
    Function {
        key: unit.key.clone(),
        path: unit.path.clone(),
        file: file.to_owned(),
        line: unit.line,
        last_line: unit.last_line,
        fingerprint: unit.fingerprint,
        parent: unit.parent.clone(),
        is_test: unit.is_test,
        is_recorded: unit.level != Level::Off,
        limit: seen.zip(reason).map(|(seen, reason)| format!("{seen}: {reason}")),
        constants: unit.constants.clone(),
        source: lines
            .get(unit.line.saturating_sub(1) as usize..unit.last_line as usize)
            .filter(|_| unit.parent.is_none())
            .unwrap_or_default()
            .join("\n"),
    }
}

fn configurations<'b>(built: &'b Built, common: &[Cfg]) -> Configurations<'b> {
    let mut configurations = Configurations::new();
    for artifact in &built.artifacts {
        let scripted = built
            .scripts
            .iter()
            .filter(|script| script.package_id == artifact.package_id)
            .flat_map(|script| script.cfgs.iter().cloned());
        let features = artifact.features.iter().map(|feature| format!("feature=\"{feature}\""));
        let flags = [
            ("test", artifact.profile.test || artifact.target.is_test()),
            ("debug_assertions", artifact.profile.debug_assertions),
        ];
        let own = scripted
            .chain(features)
            .chain(flags.iter().filter(|flag| flag.1).map(|flag| flag.0.to_owned()));
        let shared =
            common.iter().filter(|option| option.to_string() != "debug_assertions").cloned();
        configurations
            .entry(artifact.target.src_path.as_std_path())
            .or_default()
            .push(shared.chain(own.filter_map(|option| option.parse().ok())).collect());
    }
    configurations
}

/// Whether some build compiles what lies under `conditions`. One that cannot be read counts as true.
fn holds(by: &Use, conditions: &[String], configurations: &Configurations<'_>) -> bool {
    let conditions: Vec<CfgExpr> = by
        .conditions
        .iter()
        .chain(conditions)
        .filter_map(|condition| condition.parse().ok())
        .collect();
    configurations
        .get(by.target.as_path())
        .into_iter()
        .flatten()
        .any(|options| conditions.iter().all(|condition| condition.matches(options)))
}

/// A package in a lockfile.
#[derive(serde::Deserialize)]
pub(super) struct Locked {
    pub name: String,
    pub version: String,
    source: Option<String>,
}

impl Locked {
    /// Whether it lies at a path.
    pub fn is_local(&self) -> bool {
        self.source.is_none()
    }

    pub fn commit(&self) -> Option<&str> {
        Some(self.source.as_ref()?.split_once('#')?.1)
    }
}

pub(super) fn locked(lock: &str) -> Vec<Locked> {
    #[derive(serde::Deserialize)]
    struct Lock {
        package: Vec<Locked>,
    }
    toml::from_str::<Lock>(lock).map(|lock| lock.package).unwrap_or_default()
}

fn dependencies(metadata: &Metadata) -> Vec<(String, String)> {
    let lock =
        std::fs::read_to_string(metadata.workspace_root.join("Cargo.lock")).unwrap_or_default();
    let is_member = |package: &Locked| {
        metadata.workspace_packages().iter().any(|member| *member.name == package.name)
            && package.is_local()
    };
    let describe = |package: Locked| match package.commit() {
        Some(commit) => (package.name.clone(), format!("{} ({commit:.8})", package.version)),
        None => (package.name, package.version),
    };
    locked(&lock).into_iter().filter(|package| !is_member(package)).map(describe).collect()
}

//! Follows `mod` and `include!` from each target's root, to find the files of a workspace.

use crate::cache::hash;
use crate::checkout::{Scratch, Snapshot};
use crate::error::Result;
use crate::support::files::is_source;
use crate::support::parallel::{cores, in_parallel};
use cargo_metadata::{Metadata, Target};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use value_spectra_instrument::source::{Module, Outline, Place, outline};

/// Modules nested deeper than this include themselves.
const MAX_DEPTH: usize = 64;

/// A source file of the workspace.
pub(crate) struct File {
    pub text: String,
    pub place: Place,
    /// Its outline, or why it does not parse.
    pub outline: std::result::Result<Outline, String>,
    /// The ways in which it is reached.
    pub uses: Vec<Use>,
}

#[derive(Clone)]
pub(crate) struct Use {
    /// An index into the metadata's packages.
    pub package: usize,
    /// The root file of the target.
    pub target: PathBuf,
    /// The `#[cfg]` conditions on the way.
    pub conditions: Vec<String>,
}

/// A file to look at.
struct Visit {
    /// In the scratch tree, as the compiler spells it.
    path: PathBuf,
    /// Where the files of its modules lie.
    folder: PathBuf,
    place: Place,
    by: Use,
}

/// Outlines, by the hash of a file's text and edition.
pub(crate) type Outlines = HashMap<u64, std::result::Result<Outline, String>>;

/// The files of the targets that are `chosen`, by their path in the repository.
pub(crate) fn find(
    metadata: &Metadata,
    chosen: fn(&Target) -> bool,
    snapshot: &Snapshot,
    scratch: &Scratch,
    known: &mut Outlines,
) -> Result<BTreeMap<PathBuf, File>> {
    let targets = metadata
        .packages
        .iter()
        .enumerate()
        .flat_map(|(index, package)| package.targets.iter().map(move |target| (index, target)));
    let mut visits: Vec<_> = targets
        .filter(|(_, target)| chosen(target))
        .map(|(package, target)| root(package, target))
        .collect();
    let mut files = BTreeMap::<PathBuf, File>::new();
    for _ in 0..MAX_DEPTH {
        let read = |visit: Visit| {
            let path = scratch.locate(&visit.path).filter(|path| is_source(path))?;
            let text = snapshot.text(&path)?;
            Some((hash(&(&text, visit.place.edition)), path, text, visit))
        };
        let found: Vec<_> = visits.drain(..).filter_map(read).collect();
        let unknown: HashMap<_, _> = found
            .iter()
            .filter(|file| !known.contains_key(&file.0))
            .map(|file| (file.0, (&file.2, file.3.place.edition)))
            .collect();
        let parse = |&(key, (text, edition)): &(u64, (&String, u16))| {
            Result::Ok((key, outline(text, edition)))
        };
        known.extend(in_parallel(&unknown.into_iter().collect::<Vec<_>>(), cores(), parse)?);
        for (key, path, text, mut visit) in found {
            visit.place.file =
                workspace_path(&scratch.tree.join(&path), metadata.workspace_root.as_std_path());
            let file = files.entry(path).or_insert_with(|| File {
                text,
                place: visit.place.clone(),
                outline: known[&key].clone(),
                uses: vec![],
            });
            // A file that both the product and a test use is the product's.
            if file.place.is_test && !visit.place.is_test {
                file.place = visit.place.clone();
            }
            visits.extend(
                file.outline
                    .iter()
                    .flat_map(|outline| &outline.modules)
                    .flat_map(|module| children(&visit, module)),
            );
            file.uses.push(visit.by);
        }
    }
    Ok(files)
}

fn root(package: usize, target: &Target) -> Visit {
    let path = PathBuf::from(&target.src_path);
    let edition = target.edition.as_str().parse().unwrap_or(u16::MAX);
    let place = Place {
        file: String::new(),
        module: target.name.replace('-', "_"),
        edition,
        is_test: target.is_test() || target.is_bench(),
    };
    Visit {
        folder: parent(&path),
        by: Use { package, target: path.clone(), conditions: vec![] },
        path,
        place,
    }
}

/// The files that a `mod` may stand for, by the rules of the Rust reference.
fn children(visit: &Visit, module: &Module) -> Vec<Visit> {
    let beside = parent(&visit.path);
    let mut folder = visit.folder.clone();
    for (depth, (name, path)) in module.within.iter().enumerate() {
        folder = match path {
            Some(path) if depth == 0 => beside.join(path),
            _ => folder.join(path.as_ref().unwrap_or(name)),
        };
    }
    let base = if module.within.is_empty() || module.name.is_none() { &beside } else { &folder };
    let mut candidates: Vec<_> =
        module.paths.iter().map(|path| (base.join(path), parent(&base.join(path)))).collect();
    if let Some(name) = &module.name {
        candidates.extend(
            [folder.join(format!("{name}.rs")), folder.join(name).join("mod.rs")]
                .map(|path| (path, folder.join(name))),
        );
    }
    let names = module.within.iter().map(|outer| &outer.0).chain(&module.name);
    let module_path =
        names.fold(visit.place.module.clone(), |path, name| format!("{path}::{name}"));
    let place = Place {
        module: module_path,
        is_test: visit.place.is_test || module.is_test,
        ..visit.place.clone()
    };
    let by = Use {
        conditions: [&visit.by.conditions[..], &module.conditions].concat(),
        ..visit.by.clone()
    };
    candidates
        .into_iter()
        .filter(|(path, _)| *path != visit.path)
        .map(|(path, folder)| Visit { path, folder, place: place.clone(), by: by.clone() })
        .collect()
}

fn parent(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// `path` as seen from the workspace's root, with forward slashes.
fn workspace_path(path: &Path, workspace: &Path) -> String {
    let (up, inside) = workspace
        .ancestors()
        .enumerate()
        .find_map(|(up, folder)| Some((up, path.strip_prefix(folder).ok()?)))
        .unwrap_or((0, path));
    let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
    "../".repeat(up) + &parts.join("/")
}

//! What differs between two versions, for builds that record little else.

use super::modules::File;
use crate::checkout::Snapshot;
use crate::support::files::is_source;
use crate::support::parallel::{cores, in_parallel};
use cargo_metadata::Package;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use value_spectra_instrument::source::{FileEdit, Outline, Selection};

/// The edits to the source files of a repository.
#[derive(Debug)]
pub struct Edit {
    files: BTreeMap<PathBuf, FileEdit>,
    /// Outside the tests, it has only other bodies and new functions. Putting both versions in one
    /// build is then worth a try.
    pub(super) has_only_bodies: bool,
    /// Only prose, comments, tests and the files of a code host differ.
    pub is_beside_product: bool,
}

impl Edit {
    /// Nothing, if a file that differs does not parse.
    pub fn between(base: &Snapshot, new: &Snapshot) -> Option<Edit> {
        let (sources, others): (Vec<_>, Vec<_>) =
            base.differing_paths(new).partition(|path| is_source(path));
        let read = |&path: &&PathBuf| {
            let [before, now] = [base, new].map(|version| version.text(path).unwrap_or_default());
            FileEdit::between([&before, &now]).map(|edit| (path.clone(), edit)).ok_or(())
        };
        let files = BTreeMap::from_iter(in_parallel(&sources, cores(), read).ok()?);
        let is_of_tests = |path: &Path| path.iter().any(|part| part == "tests");
        let has_only_bodies = others.iter().all(|path| is_of_tests(path))
            && files.iter().all(|(path, edit)| edit.has_only_bodies || is_of_tests(path));
        let is_prose = |path: &Path| {
            path.extension().is_some_and(|ending| ending == "md") || path.starts_with(".github")
        };
        let is_beside_product = others.iter().all(|path| is_of_tests(path) || is_prose(path))
            && files.iter().all(|(path, edit)| !edit.has_product_code || is_of_tests(path));
        Some(Edit { files, has_only_bodies, is_beside_product })
    }

    /// What each of a version's `files` records.
    pub(super) fn selections(
        &self,
        files: &BTreeMap<PathBuf, File>,
        packages: &[Package],
    ) -> BTreeMap<PathBuf, Selection> {
        let items = self.changed_items(files);
        let callees = reaching_packages(files, packages, |path, _| {
            self.files.get(path).into_iter().flat_map(|edit| &edit.selection.callees).collect()
        });
        let unobserved = reaching_packages(files, packages, |_, file| {
            let Ok(Outline { unobserved, .. }) = &file.outline else { return vec![] };
            unobserved
                .in_tests
                .iter()
                .chain(unobserved.elsewhere.iter().filter(|_| file.place.is_test))
                .collect()
        });
        let selection = |(path, file): (&PathBuf, &File)| {
            // A file whose selection stays the same is not instrumented again.
            let names = &file.outline.as_ref().ok()?.names;
            let own = |all: &[BTreeSet<&String>]| {
                let packages = BTreeSet::from_iter(file.uses.iter().map(|by| by.package));
                names
                    .iter()
                    .filter(|name| packages.iter().any(|&at| all[at].contains(name)))
                    .cloned()
                    .collect()
            };
            let selection = Selection {
                edited: self
                    .files
                    .get(path)
                    .map(|edit| edit.selection.edited.clone())
                    .unwrap_or_default(),
                callees: own(&callees),
                unobserved: own(&unobserved),
                items: names.intersection(&items).cloned().collect(),
            };
            Some((path.clone(), selection))
        };
        files.iter().filter_map(selection).collect()
    }

    /// The names of the changed items, and of the constants and macros that are made of them.
    fn changed_items(&self, files: &BTreeMap<PathBuf, File>) -> BTreeSet<String> {
        let mut items =
            BTreeSet::from_iter(self.files.values().flat_map(|edit| edit.selection.items.clone()));
        let bare = |name: &str| name.trim_end_matches('!').to_owned();
        let mut known = 0;
        while known < items.len() {
            known = items.len();
            for constant in
                files.values().flat_map(|file| &file.outline).flat_map(|outline| &outline.constants)
            {
                if constant.constants.iter().any(|name| items.contains(&bare(name))) {
                    items.insert(bare(&constant.name));
                }
            }
        }
        items
    }
}

/// For each package, the `names` in its own files and in those of the packages that use it.
fn reaching_packages<'f>(
    files: &'f BTreeMap<PathBuf, File>,
    packages: &[Package],
    names: impl Fn(&Path, &'f File) -> Vec<&'f String>,
) -> Vec<BTreeSet<&'f String>> {
    let mut own = vec![BTreeSet::<&String>::new(); packages.len()];
    for (path, file) in files {
        let users = BTreeSet::from_iter(file.uses.iter().map(|by| by.package));
        users.into_iter().for_each(|package| own[package].extend(names(path, file)));
    }
    let reaching = |package: &Package| {
        let uses = |user: &Package| {
            user.id == package.id || user.dependencies.iter().any(|each| each.name == *package.name)
        };
        packages
            .iter()
            .zip(&own)
            .filter(|each| uses(each.0))
            .flat_map(|each| each.1)
            .copied()
            .collect()
    };
    packages.iter().map(reaching).collect()
}

//! The text and tokens of one version's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use value_spectra::internal::Catalog;
use value_spectra_instrument::experiment::Lexed;
use value_spectra_runner::{Build, Snapshot};

/// A source file of one version.
pub(crate) struct Source {
    /// As the catalog names it.
    pub name: String,
    /// In the repository.
    pub path: PathBuf,
    /// The path of its module. It is empty for a file that is no recorded source.
    pub module: String,
    pub edition: u16,
    pub lexed: Lexed,
}

impl Source {
    /// A file with this text, and no place of its own.
    #[cfg(test)]
    pub fn of_text(text: &str) -> Source {
        let ((name, path, module), lexed) = (Default::default(), Lexed::new(text.to_owned()));
        Source { name, path, module, edition: 2021, lexed }
    }
}

/// The sources of one version, each read when it is first asked for.
pub(crate) struct Sources<'a> {
    pub catalog: &'a Catalog,
    snapshot: &'a Snapshot,
    build: &'a Build,
    read: BTreeMap<String, Rc<Source>>,
}

impl<'a> Sources<'a> {
    pub fn new(snapshot: &'a Snapshot, build: &'a Build) -> Sources<'a> {
        Sources::unbuilt(snapshot, &build.catalog, build)
    }

    /// Of a version that was not built, whose files lie as those of `other` do.
    pub fn unbuilt(snapshot: &'a Snapshot, catalog: &'a Catalog, other: &'a Build) -> Sources<'a> {
        Sources { catalog, snapshot, build: other, read: BTreeMap::new() }
    }

    /// The name of each file that differs from that of the `base`, and whether it is a recorded
    /// source. Test code and vendored crates are left out.
    pub fn differing_from(&self, base: &Sources<'_>) -> Vec<(String, bool)> {
        let known = BTreeMap::from_iter(self.build.sources.iter().map(|each| (&each.1.path, each)));
        let is_vendored = |path: &Path| {
            path.ancestors().any(|folder| self.snapshot.has(&folder.join(".cargo-checksum.json")))
        };
        let own = self.snapshot.differing_paths(base.snapshot).filter(|path| !is_vendored(path));
        let named = own.filter_map(|path| match known.get(path) {
            Some((name, file)) => (!file.is_test).then(|| ((*name).clone(), true)),
            None => {
                Some((path.strip_prefix(&self.build.workspace).ok()?.to_str()?.to_owned(), false))
            }
        });
        named.collect()
    }

    pub fn get(&mut self, name: &str) -> Option<Rc<Source>> {
        if !self.read.contains_key(name) {
            let known = self.build.sources.get(name);
            let path =
                known.map_or_else(|| self.build.workspace.join(name), |file| file.path.clone());
            let (edition, lexed) =
                (known.map_or(2021, |file| file.edition), Lexed::new(self.snapshot.text(&path)?));
            let module = known.map(|file| file.module.clone()).unwrap_or_default();
            let source = Source { name: name.to_owned(), path, module, edition, lexed };
            self.read.insert(name.to_owned(), Rc::new(source));
        }
        self.read.get(name).cloned()
    }
}

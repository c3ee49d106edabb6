//! Instruments the files of a workspace, and remembers the results between runs.

use super::degraded::Degraded;
use super::modules::{self, File, Outlines};
use super::options::Options;
use crate::cache::hash;
use crate::checkout::{INCLUDED, Scratch, Snapshot};
use crate::error::Result;

use crate::support::parallel::{cores, in_parallel};
use cargo_metadata::{Metadata, Package, Target};
use fs_err as fs;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use value_spectra_instrument::source::{Knowledge, Level, Rewritten, Settings, rewrite};

/// What was parsed last time, by the hash of all that it depends on.
#[derive(Default, Serialize, Deserialize)]
struct Memo {
    outlines: Outlines,
    rewritten: HashMap<u64, Rewritten>,
}

/// The sources of one version.
pub(crate) struct Sources<'a> {
    pub files: BTreeMap<PathBuf, File>,
    /// The files that build scripts are made of. The product may share some.
    pub of_build_scripts: BTreeSet<PathBuf>,
    /// The files that are instrumented now.
    pub rewritten: BTreeMap<PathBuf, Rewritten>,
    /// Each edited function has the earlier version's body too, behind a switch.
    pub has_switches: bool,
    packages: &'a [Package],
    snapshot: &'a Snapshot,
    scratch: &'a Scratch,
    /// For each package.
    knowledge: Vec<Knowledge>,
    earlier: Memo,
    current: Memo,
}

impl<'a> Sources<'a> {
    /// `memos` are the files that [`Self::remember`] wrote, for either version.
    pub fn read(
        metadata: &'a Metadata,
        snapshot: &'a Snapshot,
        scratch: &'a Scratch,
        memos: &[PathBuf],
    ) -> Result<Sources<'a>> {
        let mut earlier: Memo = memos
            .iter()
            .find_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok())
            .unwrap_or_default();
        let mut find =
            |chosen| modules::find(metadata, chosen, snapshot, scratch, &mut earlier.outlines);
        let files = find(|target| !target.is_custom_build())?;
        let of_build_scripts = find(Target::is_custom_build)?.into_keys().collect();
        let knowledge = |package: usize| {
            let own =
                files.values().filter(|file| file.uses.iter().any(|by| by.package == package));
            Knowledge::new(&own.filter_map(|file| file.outline.as_ref().ok()).collect::<Vec<_>>())
        };
        let knowledge = (0..metadata.packages.len()).map(knowledge).collect();
        Ok(Sources {
            files,
            of_build_scripts,
            rewritten: BTreeMap::new(),
            has_switches: false,
            packages: &metadata.packages,
            snapshot,
            scratch,
            knowledge,
            earlier,
            current: Memo::default(),
        })
    }

    /// Instruments the files in memory.
    pub fn instrument(&mut self, degraded: &Degraded, options: &Options) -> Result<()> {
        let selections =
            options.edit.as_ref().map(|edit| edit.selections(&self.files, self.packages));
        let log = self.scratch.target.to_string_lossy();
        let redacted: Vec<_> = options.redact.iter().map(globset::Glob::compile_matcher).collect();
        let levels: BTreeMap<String, Level> =
            degraded.units.iter().map(|(key, unit)| (key.clone(), unit.level)).collect();
        let files: Vec<_> = self
            .files
            .iter()
            .filter(|(_, file)| {
                !options.is_bare
                    && file.outline.is_ok()
                    && !degraded.files.contains_key(&file.place.file)
            })
            .collect();
        let job = |&(path, file): &(&PathBuf, &File)| {
            let earlier =
                self.snapshot.earlier.as_ref().map(|base| base.text(path).unwrap_or_default());
            let earlier = earlier.filter(|text| {
                *text != file.text && !file.place.is_test && !file.place.file.starts_with(INCLUDED)
            });
            let settings = Settings {
                earlier: earlier.as_deref(),
                knowledge: &self.knowledge[file.uses[0].package],
                specialized: degraded.fallback.is_none(),
                annotated_only: options.annotated_only,
                observes_tests: options.has_observations() && degraded.fallback.is_none(),
                selection: selections.as_ref().map(|all| &all[path]),
                levels: &levels,
                redacts: &|value| redacted.iter().any(|glob| glob.is_match(value)),
            };
            let own_levels: Vec<_> = degraded
                .units
                .iter()
                .filter(|unit| unit.1.file == file.place.file)
                .map(|(key, unit)| (key, unit.level))
                .collect();
            let key = hash(&(
                &file.text,
                &earlier,
                &file.place,
                settings.knowledge,
                settings.specialized,
                settings.annotated_only,
                settings.observes_tests,
                settings.selection,
                self.has_switches && earlier.is_some(),
                own_levels,
                &options.redact,
            ));
            let known =
                self.current.rewritten.get(&key).or(self.earlier.rewritten.get(&key)).cloned();
            let anew = || {
                let own = rewrite(&file.text, &file.place, &settings).ok()?;
                let Some(earlier) = earlier.as_ref().filter(|_| self.has_switches) else {
                    return Some(own);
                };
                let base =
                    rewrite(earlier, &file.place, &Settings { earlier: None, ..settings }).ok()?;
                Some(own.switched(&base, &log))
            };
            Result::Ok(known.or_else(anew).map(|rewritten| (path.clone(), key, rewritten)))
        };
        let results: Vec<_> = in_parallel(&files, cores(), job)?.into_iter().flatten().collect();
        self.current.rewritten =
            results.iter().map(|(_, key, rewritten)| (*key, rewritten.clone())).collect();
        self.rewritten =
            results.into_iter().map(|(path, _, rewritten)| (path, rewritten)).collect();
        Ok(())
    }

    /// Writes the instrumented sources for the compiler.
    pub fn write(&self) -> Result<()> {
        let texts = self.files.iter().map(|(path, file)| {
            (path.as_path(), self.rewritten.get(path).map_or(&*file.text, |own| &own.text))
        });
        self.scratch.write_sources(self.snapshot, &texts.collect())
    }

    /// The folder and the `name@version` of each dependency that is among them.
    pub fn included(&self) -> Vec<(String, String)> {
        self.snapshot.included.iter().map(|each| (each.folder.clone(), each.spec())).collect()
    }

    /// Writes the sources as the user has them.
    pub fn restore(&self) -> Result<()> {
        self.scratch.write_sources(self.snapshot, &BTreeMap::new())
    }

    pub fn remember(mut self, memo: &Path) -> Result<()> {
        self.current.outlines = self
            .files
            .into_values()
            .map(|file| (hash(&(&file.text, file.place.edition)), file.outline))
            .collect();
        Ok(fs::write(memo, serde_json::to_vec(&self.current)?)?)
    }
}

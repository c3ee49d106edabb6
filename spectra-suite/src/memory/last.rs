//! The last comparison, kept for `show` and `accept`: its roots, and the calls that differ.

use serde::{Deserialize, Serialize};

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tempfile::TempDir;
use value_spectra::internal::{Archive, ArchiveWriter, Case, CaseId, Catalog, Malformed};
use value_spectra_compare::Comparison;
use value_spectra_compare::Reach;
use value_spectra_compare::internal::{Accepted, Comparer, Criteria, TestComparison};
use value_spectra_runner::{Doing, Result};

const FOLDER: &str = "last";
const SIDES: [&str; 2] = ["base.spectra", "new.spectra"];
const INDEX: &str = "roots.json";
const PUBLISHED: &str = "report.json";

/// A root of the last comparison.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct KeptRoot {
    pub function: String,
    pub tests: Vec<String>,
    pub accepts: Vec<Accepted>,
    /// Whether it failed the run.
    pub is_finding: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    roots: Vec<KeptRoot>,
    tests: Vec<(String, CaseId)>,
}

/// Collects a comparison while it runs. Until it is finished, the one before stays.
pub struct Keeper {
    writers: [ArchiveWriter; 2],
    folder: TempDir,
    place: PathBuf,
    fail_on: Reach,
    kept: Mutex<BTreeSet<CaseId>>,
}

impl Keeper {
    /// Starts a comparison that is to be kept in the folder `memory`.
    pub fn new(memory: &Path, fail_on: Reach) -> Result<Keeper> {
        let folder = tempfile::tempdir_in(memory).doing("create a folder in", memory)?;
        let [base, new] = SIDES.map(|name| ArchiveWriter::for_cache(&folder.path().join(name)));
        Ok(Keeper {
            writers: [base?, new?],
            folder,
            place: memory.join(FOLDER),
            fail_on,
            kept: Mutex::default(),
        })
    }

    /// One for another comparison of the same workspace.
    pub(crate) fn another(&self) -> Result<Keeper> {
        Keeper::new(self.place.parent().unwrap_or(&self.place), self.fail_on)
    }

    /// Becomes `later`, with those of its own tests that that lacks.
    pub(crate) fn give_way_to(&mut self, later: Keeper, catalogs: [&Catalog; 2]) -> Result<()> {
        let Keeper { writers, folder, .. } = std::mem::replace(self, later);
        let kept = self.kept.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (side, writer) in writers.into_iter().enumerate() {
            writer.finish(catalogs[side])?;
            let earlier = Archive::open(&folder.path().join(SIDES[side]))?;
            for id in earlier.ids().filter(|id| !kept.contains(id)) {
                earlier.case(id)?.iter().try_for_each(|case| self.writers[side].add(case))?;
            }
        }
        Ok(())
    }

    /// Keeps the calls of a test, if they show anything.
    pub fn add(&self, compared: &TestComparison, cases: [Option<&Case>; 2]) -> Result<()> {
        self.kept
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(compared.is_worth_keeping().then(|| compared.test.id.clone()));
        let kept = self.writers.iter().zip(cases).filter(|_| compared.is_worth_keeping());
        Ok(kept
            .filter_map(|(writer, case)| Some(writer.add(case?)))
            .collect::<std::result::Result<_, _>>()?)
    }

    /// Puts the comparison in the place of the one before.
    pub fn finish(self, catalogs: [&Catalog; 2], found: &Comparison) -> Result<()> {
        self.writers
            .into_iter()
            .zip(catalogs)
            .try_for_each(|(writer, catalog)| writer.finish(catalog))?;
        let roots = found.roots.iter().map(|root| KeptRoot {
            function: root.function.clone(),
            tests: root.tests.clone(),
            accepts: root.accepts.clone(),
            is_finding: root.reach >= self.fail_on,
        });
        let tests = found.all_tests().map(|test| (test.label.clone(), test.id.clone())).collect();
        let path = self.folder.path().join(INDEX);
        let index =
            serde_json::to_vec(&Index { roots: roots.collect(), tests }).doing("write", &path)?;
        fs::write(&path, index).doing("write", &path)?;
        // There is none at first. If it stays, the rename says why.
        _ = fs::remove_dir_all(&self.place);
        match fs::rename(self.folder.path(), &self.place) {
            // Another comparison ended in the same moment, and counts as the later.
            Err(error)
                if error.kind() == std::io::ErrorKind::DirectoryNotEmpty
                    && self.place.join(INDEX).exists() =>
            {
                Ok(())
            }
            moved => moved.doing("write", &self.place),
        }
    }
}

/// The report of the last comparison, for a command that asks the same again.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Published {
    pub text: String,
    /// For a CI runner.
    pub annotations: String,
    pub has_findings: bool,
}

impl Published {
    /// Keeps it, under `key`, until the next comparison.
    pub fn keep(&self, memory: &Path, key: u64) -> Result<()> {
        let path = memory.join(FOLDER).join(PUBLISHED);
        fs::write(&path, serde_json::to_vec(&(key, self)).doing("write", &path)?)
            .doing("write", &path)
    }

    /// The one that is kept, if it has this `key`.
    pub fn recall(memory: &Path, key: u64) -> Option<Published> {
        let kept: (u64, Published) =
            serde_json::from_slice(&fs::read(memory.join(FOLDER).join(PUBLISHED)).ok()?).ok()?;
        (kept.0 == key).then_some(kept.1)
    }
}

/// The last comparison in a workspace.
pub struct Last {
    /// Best first.
    pub roots: Vec<KeptRoot>,
    /// Every test, by how roots refer to it.
    pub tests: Vec<(String, CaseId)>,
    /// The tests that showed something, on the base version and on the new one.
    pub archives: [Archive; 2],
}

impl Last {
    /// Reads it from the folder `memory`, if there has been one.
    pub fn open(memory: &Path) -> Result<Option<Last>> {
        let (folder, path) = (memory.join(FOLDER), memory.join(FOLDER).join(INDEX));
        if !path.exists() {
            return Ok(None);
        }
        let Index { roots, tests } =
            serde_json::from_slice(&fs::read(&path).doing("read", &path)?).doing("read", &path)?;
        let [base, new] = SIDES.map(|name| Archive::open(&folder.join(name)));
        Ok(Some(Last { roots, tests, archives: [base?, new?] }))
    }

    /// The functions whose deviating calls are marked in the test with this label.
    fn marked(&self, label: &str) -> Vec<&str> {
        // Roots that only make other calls are many, and matter only where there is no other.
        let own = self.roots.iter().filter(|root| root.tests.iter().any(|test| test == label));
        let has_finding = own.clone().any(|root| root.is_finding);
        // An experiment may have moved a root away from the calls that deviate.
        own.filter(|root| root.is_finding || !has_finding)
            .flat_map(|root| &root.accepts)
            .map(|each| each.function.as_str())
            .collect()
    }

    /// Reads the aligned trees of a test, if both were kept, with the functions to mark in them.
    pub fn read<T>(
        &self,
        (label, test): &(String, CaseId),
        criteria: &Criteria,
        read: impl FnOnce(&Comparer<'_>, [&Case; 2], &[&str]) -> std::result::Result<T, Malformed>,
    ) -> Result<Option<T>> {
        let [base, new] = &self.archives;
        // A root stays marked after it is accepted.
        let criteria = Criteria { tolerance: criteria.tolerance.clone(), ..Criteria::default() };
        let comparer = Comparer::new(&base.catalog, &new.catalog, &criteria);
        let cases = base.case(test)?.zip(new.case(test)?);
        Ok(cases
            .map(|(base, new)| read(&comparer, [&base, &new], &self.marked(label)))
            .transpose()?)
    }
}

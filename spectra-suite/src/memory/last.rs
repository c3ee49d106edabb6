//! The last comparison, kept for `report`, `show` and `accept`: its result, and the calls that differ.

use fs_err as fs;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tempfile::TempDir;
use value_spectra::internal::{Archive, ArchiveWriter, Case, CaseId, Catalog, Malformed};
use value_spectra_compare::internal::{Comparer, Criteria, TestComparison};
use value_spectra_compare::{Comparison, Reach, Root};
use value_spectra_runner::Result;

const FOLDER: &str = "last";
const SIDES: [&str; 2] = ["base.spectra", "new.spectra"];
const RESULT: &str = "comparison.json";
/// An empty file that says that a later comparison has begun.
const OUTDATED: &str = "outdated";

/// Collects a comparison while it runs. Until it is finished, the one before stays.
pub struct LastWriter {
    writers: [ArchiveWriter; 2],
    folder: TempDir,
    place: PathBuf,
    pub(crate) fail_on: Reach,
    kept: Mutex<BTreeSet<CaseId>>,
}

impl LastWriter {
    /// Starts a comparison that is to be kept in the folder `memory`.
    pub fn new(memory: &Path, fail_on: Reach) -> Result<LastWriter> {
        let folder = tempfile::tempdir_in(memory)?;
        // There is no earlier comparison at first.
        _ = fs::write(memory.join(FOLDER).join(OUTDATED), "");
        let [base, new] = SIDES.map(|name| ArchiveWriter::for_cache(&folder.path().join(name)));
        Ok(LastWriter {
            writers: [base?, new?],
            folder,
            place: memory.join(FOLDER),
            fail_on,
            kept: Mutex::default(),
        })
    }

    /// One for another comparison of the same workspace.
    pub(crate) fn another(&self) -> Result<LastWriter> {
        LastWriter::new(self.place.parent().unwrap_or(&self.place), self.fail_on)
    }

    /// Becomes `later`, with those of its own tests that that lacks.
    pub(crate) fn give_way_to(&mut self, later: LastWriter, catalogs: [&Catalog; 2]) -> Result<()> {
        let LastWriter { writers, folder, .. } = std::mem::replace(self, later);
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
        fs::write(self.folder.path().join(RESULT), serde_json::to_vec(&(self.fail_on, found))?)?;
        // There is none at first. If it stays, the rename says why.
        _ = fs::remove_dir_all(&self.place);
        match fs::rename(self.folder.path(), &self.place) {
            // Another comparison ended in the same moment, and counts as the later.
            Err(error)
                if error.kind() == std::io::ErrorKind::DirectoryNotEmpty
                    && self.place.join(RESULT).exists() =>
            {
                Ok(())
            }
            moved => Ok(moved?),
        }
    }
}

/// The last comparison in a workspace.
pub struct Last {
    /// What it found.
    pub comparison: Comparison,
    /// The least reach that failed it.
    pub fail_on: Reach,
    /// A later comparison has begun, and has not ended with a result.
    pub is_outdated: bool,
    /// The tests that showed something, on the base version and on the new one.
    pub archives: [Archive; 2],
}

impl Last {
    /// Reads it from the folder `memory`, if this version of the program has made one.
    pub fn open(memory: &Path) -> Result<Option<Last>> {
        let folder = memory.join(FOLDER);
        let json = fs::read(folder.join(RESULT)).unwrap_or_default();
        let Ok((fail_on, comparison)) = serde_json::from_slice(&json) else { return Ok(None) };
        let [base, new] = SIDES.map(|name| Archive::open(&folder.join(name)));
        let is_outdated = folder.join(OUTDATED).exists();
        Ok(Some(Last { comparison, fail_on, is_outdated, archives: [base?, new?] }))
    }

    /// The functions whose deviating calls are marked in the test with this label.
    fn marked(&self, label: &str) -> Vec<&str> {
        // Roots that only make other calls are many, and matter only where there is no other.
        let own =
            self.comparison.roots.iter().filter(|root| root.tests.iter().any(|test| test == label));
        let fails = |root: &Root| root.fails(self.fail_on);
        let has_finding = own.clone().any(fails);
        // An experiment may have moved a root away from the calls that deviate.
        own.filter(|root| fails(root) || !has_finding)
            .flat_map(|root| &root.accepts)
            .map(|each| each.function.as_str())
            .collect()
    }

    /// Reads the aligned trees of a test, if both were kept, with the functions to mark in them.
    pub fn read<T>(
        &self,
        label: &str,
        id: &CaseId,
        criteria: &Criteria,
        read: impl FnOnce(&Comparer<'_>, [&Case; 2], &[&str]) -> std::result::Result<T, Malformed>,
    ) -> Result<Option<T>> {
        let [base, new] = &self.archives;
        // A root stays marked after it is accepted.
        let criteria = Criteria { tolerance: criteria.tolerance.clone(), ..Criteria::default() };
        let comparer = Comparer::new(&base.catalog, &new.catalog, &criteria);
        let cases = base.case(id)?.zip(new.case(id)?);
        Ok(cases
            .map(|(base, new)| read(&comparer, [&base, &new], &self.marked(label)))
            .transpose()?)
    }
}

//! A recording in memory.

use super::case::Case;
use super::catalog::Catalog;
use super::error::Error;
use super::file::{Archive, ArchiveWriter};
use super::spectrum::Execution;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

/// The calls that some code made, with their values.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    pub(crate) catalog: Catalog,
    pub(crate) cases: Vec<Case>,
}

impl Recording {
    /// Reads what [`save`](Self::save) or `cargo spectra record` wrote.
    ///
    /// # Errors
    /// Where the file is missing, foreign, newer, truncated or damaged. The error says which.
    pub fn load(path: impl AsRef<Path>) -> Result<Recording, Error> {
        let archive = Archive::open(path.as_ref())?;
        let cases: Vec<Case> = archive
            .ids()
            .filter_map(|id| archive.case(id).transpose())
            .collect::<Result<_, _>>()?;
        for run in cases.iter().flat_map(|case| &case.runs) {
            run.tree().map_err(|error| archive.damaged(error.0))?;
        }
        Ok(Recording { catalog: archive.catalog, cases })
    }

    /// Writes the recording. A file at `path` is replaced whole, or not at all.
    ///
    /// # Errors
    /// Where the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let writer = ArchiveWriter::create(path.as_ref())?;
        self.cases.iter().try_for_each(|case| writer.add(case))?;
        writer.finish(&self.catalog)
    }

    /// Writes it as a baseline that people can read.
    #[doc(hidden)]
    pub fn save_text(&self, path: &Path) -> Result<(), Error> {
        super::file::save_text(&self.catalog, self.cases.iter().cloned().map(Ok), path)
    }

    /// The hit spectrum: each distinct execution.
    pub fn hit(&self) -> BTreeSet<Execution> {
        self.trace().into_iter().collect()
    }

    /// The count spectrum: each distinct execution, with how often it occurred.
    pub fn count(&self) -> BTreeMap<Execution, u64> {
        let mut counts = BTreeMap::new();
        self.trace().into_iter().for_each(|execution| *counts.entry(execution).or_default() += 1);
        counts
    }

    /// The trace spectrum: the executions in the order in which they began, thread by thread.
    pub fn trace(&self) -> Vec<Execution> {
        let functions: HashMap<_, _> = self
            .catalog
            .functions
            .iter()
            .map(|function| (function.key.as_str(), function))
            .collect();
        let mut trace = Vec::new();
        for case in &self.cases {
            let tree = case.first().tree().expect("a recording is checked when it is loaded");
            for id in 0..tree.calls.len() as u32 {
                if let Some(function) = functions
                    .get(tree.site(id).key.as_str())
                    .filter(|function| function.is_product())
                {
                    trace.push(Execution::new(function, &tree, id));
                }
            }
        }
        trace
    }

    /// The paths of the functions that could have been recorded, and were never called.
    pub fn uncalled(&self) -> Vec<&str> {
        let called: BTreeSet<_> = self.cases.iter().flat_map(|case| &case.first().called).collect();
        let functions = self
            .catalog
            .functions
            .iter()
            .filter(|function| function.is_product() && function.is_recorded);
        functions
            .filter(|function| !called.contains(&function.key))
            .map(|function| function.path.as_str())
            .collect()
    }

    /// How many values a budget left out. They are unknown, and never count as equal or different.
    ///
    /// An argument or result whose long values have taken 64 KB is from then on only
    /// captured in the calls whose number is a power of two.
    pub fn skipped(&self) -> u64 {
        self.cases.iter().fold(0, |sum, case| case.first().capture.skipped.saturating_add(sum))
    }

    /// `case` must be one whose calls can be read.
    #[doc(hidden)]
    pub fn of_case(catalog: Catalog, case: Case) -> Recording {
        Recording { catalog, cases: vec![case] }
    }

    #[doc(hidden)]
    pub fn parts(&self) -> (&Catalog, &[Case]) {
        (&self.catalog, &self.cases)
    }
}

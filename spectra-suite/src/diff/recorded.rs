//! A stored recording of the base, with all but its calls at hand.

use std::collections::BTreeMap;
use std::path::Path;
use value_spectra::internal::{Archive, Case, CaseId};
use value_spectra_runner::Result;

pub(super) struct Recorded {
    pub archive: Archive,
    /// Each of its cases, with their calls forgotten.
    pub outlines: BTreeMap<CaseId, Case>,
}

impl Recorded {
    pub fn open(path: &Path) -> Result<Recorded> {
        let archive = Archive::open(path)?;
        let mut outlines = BTreeMap::new();
        for id in archive.ids() {
            outlines.extend(archive.outline(id)?.map(|case| (id.clone(), case)));
        }
        Ok(Recorded { archive, outlines })
    }

    /// The case to compare with `new`. It has its calls only where they may differ, since unpacking
    /// them takes about as long as a short test does.
    pub fn counterpart(&self, id: &CaseId, new: Option<&Case>) -> Result<Option<Case>> {
        if let (Some(outline), Some(new)) = (self.outlines.get(id), new)
            && let ([base], [new]) = (&*outline.runs, &*new.runs)
            && base.is_same_as(new)
        {
            return Ok(Some(outline.clone()));
        }
        Ok(self.archive.case(id)?)
    }
}

//! What did not compile when fully wrapped, as it is remembered between runs.

use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use value_spectra_instrument::source::Level;

/// What did not compile when fully wrapped. Both versions share it, and it lasts between runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Degraded {
    /// By key.
    pub units: BTreeMap<String, Lighter>,
    /// The files that are left as written, each with the reason.
    pub files: BTreeMap<String, String>,
    /// Why the recorder is built without specialization.
    pub fallback: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lighter {
    pub file: String,
    pub level: Level,
    /// The compiler's first complaint.
    pub reason: String,
}

/// Both versions may be building at once.
static FILE: Mutex<()> = Mutex::new(());

impl Degraded {
    /// What earlier builds learnt, if anything.
    pub fn read(path: &Path) -> Degraded {
        let _turn = FILE.lock();
        Degraded::parse(path)
    }

    fn parse(path: &Path) -> Degraded {
        fs_err::read(path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    pub fn add_to(&self, path: &Path) -> Result<()> {
        let _turn = FILE.lock();
        let (mut all, own) = (Degraded::parse(path), self.clone());
        match own.fallback.is_some().cmp(&all.fallback.is_some()) {
            // What failed with one recorder says nothing of the other.
            Ordering::Greater => all = own,
            Ordering::Less => {}
            Ordering::Equal => {
                all.units.extend(own.units);
                all.files.extend(own.files);
            }
        }
        Ok(fs_err::write(path, serde_json::to_vec(&all)?)?)
    }
}

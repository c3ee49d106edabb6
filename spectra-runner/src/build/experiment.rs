//! Builds a version in which some sources have another text. What fails is the caller's to mend,
//! and nothing is remembered of it.

use super::options::Options;
use super::site::Site;
use super::version::{Assembly, Build};
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The places that one compile error names, its own first: each a path in the repository and a line.
pub type Complaint = Vec<(PathBuf, u32)>;

impl Project<'_> {
    /// Builds `snapshot` with `texts` in place of its own, over the build that `slot` has.
    pub fn experiment(
        &self,
        snapshot: &Snapshot,
        texts: &BTreeMap<PathBuf, String>,
        slot: Slot,
        options: &Options,
    ) -> Result<std::result::Result<Build, Vec<Complaint>>> {
        let mixed = self.with_texts(snapshot, texts)?;
        let site = Site::lay(self, &mixed, slot, options)?;
        let mut assembly = Assembly::start(self, &site, &mixed, slot)?;
        let (built, recorder) =
            assembly.compilation.once(&mut assembly.sources, &mut assembly.degraded)?;
        if built.succeeded {
            return assembly.finish(&built, &recorder).map(Ok);
        }
        let locator = assembly.compilation.locator(&assembly.sources);
        Ok(Err(built.errors.iter().map(|error| locator.lines(error)).collect()))
    }
}

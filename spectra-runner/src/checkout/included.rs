//! A dependency whose sources are copied into a version, so that they can be recorded. Cargo still
//! resolves the original; only the compiler is handed the copy.

use cargo_metadata::Package;
use std::path::{Path, PathBuf};

/// Where the copies stand, from the workspace's root. Nothing of cargo's looks for packages there.
pub(crate) const INCLUDED: &str = ".cargo/spectra-dependencies";

/// A dependency that is recorded.
#[derive(Clone, Debug)]
pub(crate) struct Included {
    /// As cargo knows it.
    pub package: Package,
    /// The folder of its manifest: from the workspace's root, and in the repository.
    pub folder: String,
    pub path: PathBuf,
}

impl Included {
    /// Its name and version, as cargo takes them.
    pub fn spec(&self) -> String {
        format!("{}@{}", self.package.name, self.package.version)
    }

    /// Its library, with the root file in `tree`; and the root file that cargo knows.
    pub fn library(&self, tree: &Path) -> Option<(cargo_metadata::Target, PathBuf)> {
        let mut target = self
            .package
            .targets
            .iter()
            .find(|target| target.is_lib() || target.is_rlib() || target.is_dylib())?
            .clone();
        let original = target.src_path.clone().into_std_path_buf();
        target.src_path = tree
            .join(&self.path)
            .join(target.src_path.strip_prefix(self.package.manifest_path.parent()?).ok()?)
            .try_into()
            .ok()?;
        Some((target, original))
    }
}

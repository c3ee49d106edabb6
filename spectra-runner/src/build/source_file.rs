//! What a build knows of each file that it compiled.

use super::instrument::Sources;
use cargo_metadata::Metadata;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use value_spectra::internal::CaseId;

/// A source file of a build.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// In the repository.
    pub path: PathBuf,
    /// Its crate's edition, as a year.
    pub edition: u16,
    /// The path of its module, from the crate's name.
    pub module: String,
    /// All of it is test code.
    pub is_test: bool,
    /// The first target that uses it, named as a test in it would be.
    pub target: CaseId,
    /// The number that each probe in it notes, and the bytes that the probe stands for.
    pub probes: Vec<(u64, Range<usize>)>,
}

/// By each file's name in the catalog.
pub(super) fn list(sources: &Sources<'_>, metadata: &Metadata) -> BTreeMap<String, SourceFile> {
    let described = sources.files.iter().filter_map(|(path, file)| {
        let by = file.uses.first()?;
        let package = &metadata.packages[by.package];
        let target = package.targets.iter().find(|target| target.src_path == by.target)?;
        let units = sources.rewritten.get(path).into_iter().flat_map(|rewritten| &rewritten.units);
        let described = SourceFile {
            path: path.clone(),
            edition: file.place.edition,
            module: file.place.module.clone(),
            is_test: file.place.is_test,
            target: CaseId {
                package: package.name.to_string(),
                target: target.name.clone(),
                kind: super::targets::kind(target).to_owned(),
                name: String::new(),
            },
            probes: units.flat_map(|unit| unit.probes.clone()).collect(),
        };
        Some((file.place.file.clone(), described))
    });
    described.collect()
}

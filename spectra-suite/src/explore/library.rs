//! The files of a package, what its library makes public, and where tests of that can stand.

use super::seed::Host;
use crate::diff::Pass;
use std::path::Path;
use value_spectra::internal::CaseId;
use value_spectra_instrument::explore::{Api, ApiFile};
use value_spectra_runner::SourceFile;

/// The test program that is added to a package which has none to spare.
const OWN_TARGET: &str = "explored";
/// What a test needs of `std`, in a crate that does without.
const STD_IMPORTS: &str = "extern crate std;\nuse std::{borrow::ToOwned, boxed::Box, format, string::*, vec, vec::Vec};\n";

/// The `chosen` files of the new version, each with its text.
pub(super) fn files(
    pass: &Pass,
    chosen: impl Fn(&SourceFile) -> bool,
) -> Vec<(&SourceFile, String)> {
    let own = pass.new.sources.values().filter(|file| chosen(file));
    own.filter_map(|file| Some((file, pass.versions[1].text(&file.path)?))).collect()
}

pub(super) fn library<'p>(pass: &'p Pass, package: &str) -> Vec<(&'p SourceFile, String)> {
    files(pass, |file| file.target.package == package && file.target.kind == "lib" && !file.is_test)
}

/// What the library with these `files` makes public in one version.
pub(super) fn api(pass: &Pass, files: &[(&SourceFile, String)], version: usize) -> Api {
    let texts = Vec::from_iter(
        files.iter().filter_map(|(file, _)| Some((file, pass.versions[version].text(&file.path)?))),
    );
    Api::read(&Vec::from_iter(texts.iter().map(|(file, text)| ApiFile {
        text,
        edition: file.edition,
        module: &file.module,
    })))
}

/// The first file of each target, with its name.
pub(super) fn roots(pass: &Pass) -> impl Iterator<Item = (&String, &SourceFile)> {
    pass.new.sources.iter().filter(|(_, file)| !file.module.contains("::"))
}

/// The folder of the package that has `file`.
pub(super) fn package_folder<'f>(pass: &Pass, file: &'f SourceFile) -> Option<&'f Path> {
    file.path.ancestors().find(|folder| pass.versions[1].has(&folder.join("Cargo.toml")))
}

/// The imports that give a unit test of `target` what other tests have anyway.
pub(super) fn std_imports(pass: &Pass, target: &CaseId) -> &'static str {
    let is_own =
        |file: &SourceFile| CaseId { name: String::new(), ..target.clone() } == file.target;
    let root = roots(pass).find(|(_, file)| is_own(file) && file.edition > 2015);
    let text = root.and_then(|(_, file)| pass.versions[1].text(&file.path)).unwrap_or_default();
    let lacks_std = text.lines().any(|line| line.starts_with("#![") && line.contains("no_std"));
    if lacks_std { STD_IMPORTS } else { "" }
}

/// An integration test of the package that has the file `root` of this `name`: the smallest that was
/// built, or else a new one, unless cargo would not find that.
pub(super) fn integration_test(pass: &Pass, name: &str, root: &SourceFile) -> Option<Host> {
    let is_built = |file: &SourceFile| {
        pass.new.tests.iter().any(|test| {
            CaseId { name: String::new(), ..test.id.clone() } == file.target
                && test.shares_process_with(test)
        })
    };
    let spare = roots(pass).filter(|(_, file)| {
        file.target.package == root.target.package
            && file.target.kind == "test"
            && is_built(file)
            && pass.versions[0].has(&file.path)
    });
    if let Some((name, file)) =
        spare.min_by_key(|(_, file)| pass.versions[1].text(&file.path).map(|text| text.len()))
    {
        return Some(Host::of(name, file));
    }
    let package = package_folder(pass, root)?;
    let manifest = pass.versions[1].text(&package.join("Cargo.toml"))?;
    if manifest.lines().any(|line| line.replace(' ', "").starts_with("autotests=false")) {
        return None;
    }
    let depth = root.path.strip_prefix(package).ok()?.iter().count();
    let (own, steps) = (format!("tests/{OWN_TARGET}.rs"), Vec::from_iter(name.split('/')));
    Some(Host {
        file: [&steps[..steps.len().saturating_sub(depth)], &[&own]].concat().join("/"),
        path: package.join(own),
        target: CaseId {
            target: OWN_TARGET.to_owned(),
            kind: "test".to_owned(),
            ..root.target.clone()
        },
    })
}

/// Where the scripts of a package's library go, and the imports that they need there.
pub(super) fn host(pass: &Pass, package: &str) -> Option<(Host, String)> {
    let (name, root) = roots(pass)
        .find(|(_, file)| file.target.package == package && file.target.kind == "lib")?;
    let inside = || {
        let imports = format!("{}use crate as {};\n", std_imports(pass, &root.target), root.module);
        (Host::of(name, root), imports)
    };
    Some(integration_test(pass, name, root).map_or_else(inside, |host| (host, String::new())))
}

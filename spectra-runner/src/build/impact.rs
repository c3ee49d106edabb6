//! Which functions an edit touched, or why calls cannot trace it.

use super::purposes::Purpose;
use super::version::Build;
use crate::checkout::Snapshot;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use value_spectra::internal::Catalog;
use value_spectra_instrument::source::{Bone, Reached, skeleton};

/// By these, a test starts a process that is not recorded.
const ESCAPES: [&str; 2] = ["env_clear", "fork"];

/// What differs between two versions.
#[derive(Debug)]
pub enum Impact {
    /// Only a test that calls one of these functions of the base can change. These are their keys.
    Functions(BTreeSet<String>),
    /// Any test can, for this reason.
    Everything(String),
}

impl Build {
    /// What changed from `base`, whose functions are `catalog`, to `new`, of which this is the build.
    pub fn impact(&self, [base, new]: [&Snapshot; 2], catalog: &Catalog) -> Impact {
        let mut changed =
            base.differing_paths(new).filter(|path| !path.ends_with(".config/spectra.toml"));
        if let Some(reason) = changed.find_map(|path| self.untraceable([base, new], path)) {
            return Impact::Everything(reason);
        }
        if let Some(word) = ESCAPES.iter().find(|word| base.mentions(word)) {
            return Impact::Everything(format!(
                "a source names {word}, so a test may start a process that is not recorded"
            ));
        }
        let now: BTreeMap<_, _> = self
            .catalog
            .functions
            .iter()
            .map(|function| (&function.key, function.fingerprint))
            .collect();
        let edited = catalog
            .functions
            .iter()
            .filter(|function| now.get(&function.key) != Some(&function.fingerprint));
        match edited.clone().find(|function| !function.is_recorded && function.parent.is_none()) {
            Some(function) => {
                Impact::Everything(format!("{} changed, and is not instrumented", function.path))
            }
            None => Impact::Functions(edited.map(|function| function.key.clone()).collect()),
        }
    }

    fn untraceable(&self, versions: [&Snapshot; 2], path: &Path) -> Option<String> {
        let name = path.display();
        let edition = match self.purposes.get(path) {
            Some(Purpose::Traced(edition)) => *edition,
            Some(Purpose::Unrecorded) => {
                return Some(format!("{name} changed, and is not instrumented"));
            }
            Some(Purpose::Building) => {
                return Some(format!("{name} changed, and runs during the build"));
            }
            None if path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock") => {
                return Some(format!("{name} changed, and with it perhaps a dependency"));
            }
            None => {
                return Some(format!("{name} changed, and a build script or a test may read it"));
            }
        };
        let bones =
            |version: &Snapshot| skeleton(&version.text(path).unwrap_or_default(), edition).ok();
        let [Some(before), Some(after)] = versions.map(bones) else {
            return Some(format!("{name} changed, and does not parse"));
        };
        let bone = changed_bone(&before, &after, &|word| versions[0].mentions(word))?;
        Some(format!("{} changed in {name}", bone.description))
    }
}

/// The first item whose change no recorded call would show.
fn changed_bone<'b>(
    before: &'b [Bone],
    after: &'b [Bone],
    is_mentioned: &dyn Fn(&str) -> bool,
) -> Option<&'b Bone> {
    let [old, new] = [before, after]
        .map(|bones| bones.iter().filter(|bone| bone.function.is_none()).collect::<Vec<_>>());
    let unmatched =
        new.iter().find(|bone| !old.contains(bone)).or(old.iter().find(|bone| !new.contains(bone)));
    // The order of macros decides which one a name means.
    let moved = new.iter().zip(&old).find(|(new, old)| new != old).map(|pair| pair.0);
    let is_untraceable = |bone: &&Bone| match &bone.function {
        None => false,
        Some(_) if before.iter().any(|old| old.function.is_some() && old.path == bone.path) => true,
        Some((name, reached)) => {
            *reached == Reached::Anyhow || (*reached == Reached::ByName && is_mentioned(name))
        }
    };
    unmatched
        .or(moved)
        .copied()
        .or_else(|| after.iter().filter(|bone| !before.contains(bone)).find(is_untraceable))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "
        use std::fmt; const LIMIT: u8 = 1; /** Help. */ struct Meter(u8);
        macro_rules! twice { ($n:expr) => { $n * 2 } }
        const fn half(n: u8) -> u8 { n / 2 }
        /** Says. */ fn plain(n: u8) -> u8 { const NEAR: u8 = 3; n.min(NEAR) }
        fn holder() { impl Clone for Meter { fn clone(&self) -> Self { Meter(0) } } }
        impl Iterator for Meter { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
        #[test] fn checks() {}";

    fn changed(from: &str, to: &str) -> Option<String> {
        assert_eq!(BASE.matches(from).count(), 1, "{from}");
        let [before, after] =
            [BASE, &BASE.replace(from, to)].map(|source| skeleton(source, 2021).unwrap());
        changed_bone(&before, &after, &|word| BASE.contains(word))
            .map(|bone| bone.description.clone())
    }

    #[test]
    fn calls_trace_bodies_comments_and_new_names() {
        for (from, to) in [
            ("n.min", "n.max"),
            ("= 3", "= 4"),
            ("Says.", "Tells."),
            ("Meter(0)", "Meter(1)"),
            ("#[test]", "fn brand_new() {} #[test] fn min() {} #[test]"),
        ] {
            assert_eq!(changed(from, to), None, "{to}");
        }
    }

    #[test]
    fn anything_else_widens_the_selection() {
        for (from, to, description) in [
            ("= 1", "= 2", "the constant LIMIT"),
            ("Meter(u8)", "Meter(u16)", "the type Meter"),
            ("Help.", "A derive may read this.", "the type Meter"),
            ("* 2", "* 3", "the macro twice"),
            ("/ 2", "/ 3", "the const fn half"),
            ("std::fmt", "std::io", "an import"),
            ("plain(n: u8)", "plain(n: u16)", "the signature of plain"),
            ("impl Clone", "impl Other", "the impl <Meter as Other>"),
            ("type Item", "fn count(self) -> usize { 1 } type Item", "the signature of count"),
            ("#[test]", "fn min() {} #[test]", "the signature of min"),
            ("#[test]", "#[ctor] fn early() {} #[test]", "the signature of early"),
            ("#[test]", "#[test] #[should_panic]", "the signature of checks"),
        ] {
            assert_eq!(changed(from, to).as_deref(), Some(description));
        }
    }
}

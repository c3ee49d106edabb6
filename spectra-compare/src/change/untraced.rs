//! Finds a change that no call of an edited function would show: to a type, an import, a signature or
//! a file that is no recorded source.

use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Catalog, Item};

/// A phrase on the first such change.
pub(super) fn changed_item(base: &Catalog, new: &Catalog) -> Option<String> {
    let mut files = BTreeMap::<&str, [Vec<&Item>; 2]>::new();
    for (side, catalog) in [base, new].into_iter().enumerate() {
        catalog.items.iter().for_each(|item| files.entry(&item.file).or_default()[side].push(item));
    }
    let Item { file, description, .. } =
        files.values().find_map(|[before, now]| changed_in_file(before, now, base))?;
    Some(match description.is_empty() {
        true => format!("{file} changed, and a build or a test may read it"),
        false => format!("{description} changed in {file}"),
    })
}

fn changed_in_file<'c>(before: &[&'c Item], now: &[&'c Item], base: &Catalog) -> Option<&'c Item> {
    // The order of macros decides which one a name means, so that counts too.
    let [old, new] = [before, now]
        .map(|items| Vec::from_iter(items.iter().copied().filter(|item| item.function.is_none())));
    if old != new {
        let [had, has] =
            [&old, &new].map(|all| BTreeSet::from_iter(all.iter().map(|item| item.fingerprint)));
        let added = new.iter().find(|item| !had.contains(&item.fingerprint));
        let removed = old.iter().find(|item| !has.contains(&item.fingerprint));
        return added.or(removed).or(new.first()).copied();
    }
    let known = BTreeSet::from_iter(before.iter().map(|item| (&item.function, item.fingerprint)));
    let mut others = now.iter().filter(|item| !known.contains(&(&item.function, item.fingerprint)));
    // A new function can only take over a call that already has its name.
    let may_take_calls = |item: &&&Item| {
        let name = item.function.as_deref().and_then(|path| path.rsplit("::").next());
        before.iter().any(|old| old.function == item.function)
            || (!item.is_test && name.is_some_and(|name| base.may_name(name)))
    };
    others.find(may_take_calls).copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra_instrument::source::outline;

    const BASE: &str = "
        //! Measures.
        use std::fmt; const LIMIT: u8 = 1; /** Help. */ #[derive(Debug, Parser)] struct Meter(u8);
        /** Plain. */ #[derive(Clone, Debug)] #[repr(u8)] enum Sign { /** Less. */ Minus }
        macro_rules! twice { ($n:expr) => { $n * 2 } }
        const fn half(n: u8) -> u8 { n / 2 }
        /** Says. */ fn plain(n: u8) -> u8 { const NEAR: u8 = 3; n.min(NEAR) }
        fn holder() { impl Clone for Meter { fn clone(&self) -> Self { Meter(0) } } }
        impl Iterator for Meter { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
        #[test] fn checks() {}";

    fn catalog(source: &str) -> Catalog {
        let outline = outline(source, 2021).unwrap();
        let items = outline.declarations.into_iter().map(|found| Item {
            file: "lib.rs".into(),
            description: found.description,
            function: found.function,
            is_test: found.is_test,
            fingerprint: found.fingerprint,
        });
        let names = outline.names.iter().map(|name| Catalog::name_hash(name)).collect();
        Catalog { items: items.collect(), names, ..Catalog::default() }
    }

    fn changed(from: &str, to: &str) -> Option<String> {
        assert_eq!(BASE.matches(from).count(), 1, "{from}");
        changed_item(&catalog(BASE), &catalog(&BASE.replace(from, to)))
    }

    #[test]
    fn calls_trace_bodies_comments_and_new_names() {
        for (from, to) in [
            ("n.min", "n.max"),
            ("= 3", "= 4"),
            ("Says.", "Tells."),
            ("Measures.", "Counts."),
            ("Plain.", "Simple."),
            ("Less.", "Below."),
            ("Meter(0)", "Meter(1)"),
            ("#[test]", "fn brand_new() {} #[test] fn min() {} #[test]"),
        ] {
            assert_eq!(changed(from, to), None, "{to}");
        }
    }

    #[test]
    fn anything_else_may_reach_any_test() {
        for (from, to, description) in [
            ("= 1", "= 2", "the constant LIMIT"),
            ("Meter(u8)", "Meter(u16)", "the type Meter"),
            ("Help.", "A derive may read this.", "the type Meter"),
            ("repr(u8)", "repr(u16)", "the type Sign"),
            ("//! Measures.", "#![no_std]", "an attribute of the file"),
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
            assert_eq!(changed(from, to), Some(format!("{description} changed in lib.rs")));
        }
    }

    #[test]
    fn so_may_a_file_that_is_edited_added_or_removed() {
        let with = |fingerprints: &[u64]| {
            let file =
                |&fingerprint| Item { file: "rate.txt".into(), fingerprint, ..Item::default() };
            Catalog { items: fingerprints.iter().map(file).collect(), ..Catalog::default() }
        };
        let pairs: [[&[u64]; 2]; 4] = [[&[1], &[1]], [&[1], &[2]], [&[], &[1]], [&[1], &[]]];
        let has_changed = pairs.map(|[base, new]| changed_item(&with(base), &with(new)).is_some());
        assert_eq!(has_changed, [false, true, true, true]);
    }
}

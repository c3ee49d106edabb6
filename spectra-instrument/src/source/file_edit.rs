//! Finds what an edit to one file selects for recording.

use super::declarations::{Declaration, declarations};
use super::selection::{Selection, owner_in, words};
use super::settings::Settings;
use super::syntax::with_syntax;
use super::unit::{Kind, Unit};
use super::walker::{Rewritten, walk};
use std::collections::BTreeSet;

/// What differs between two texts of one file.
#[derive(Clone, Debug, Default)]
pub struct FileEdit {
    /// The edited functions, all that they may call, and the other items that differ.
    pub selection: Selection,
    /// The product has only other bodies and new functions, so one build may hold both versions.
    pub has_only_bodies: bool,
    /// More differs than comments, layout and test code.
    pub has_product_code: bool,
}

/// What is known of one text, with nothing of the product wrapped.
struct Parsed {
    rewritten: Rewritten,
    declarations: Vec<Declaration>,
}

impl Parsed {
    /// No package is known yet. Code of any edition parses as the latest or as the first.
    fn new(source: &str) -> Option<Parsed> {
        [2024, 2015].into_iter().find_map(|edition| {
            let nothing = Selection::default();
            let (place, settings) = Settings::standalone(edition, Some(&nothing));
            let read = |file: &syn::File| Parsed {
                rewritten: walk(source, file, &place, &settings),
                declarations: declarations(file),
            };
            with_syntax(source, edition, read).ok()
        })
    }

    fn functions(&self) -> impl Iterator<Item = &Unit> {
        self.rewritten.units.iter().filter(|unit| unit.kind == Kind::Function)
    }

    fn functions_not_in<'p>(&'p self, other: &Parsed) -> impl Iterator<Item = &'p Unit> {
        let known =
            BTreeSet::from_iter(other.functions().map(|unit| (unit.key.clone(), unit.fingerprint)));
        self.functions().filter(move |unit| !known.contains(&(unit.key.clone(), unit.fingerprint)))
    }

    fn declarations_not_in(&self, other: &Parsed) -> Vec<&Declaration> {
        let known = BTreeSet::from_iter(
            other.declarations.iter().map(|each| (&each.function, each.fingerprint)),
        );
        self.declarations
            .iter()
            .filter(|each| !known.contains(&(&each.function, each.fingerprint)))
            .collect()
    }

    /// Two bodies seldom give one and the same `impl Trait`.
    fn has_unnamed_result(&self, function: &Unit) -> bool {
        let signature = &self.rewritten.text[function.bytes.start..function.body.start];
        signature.split_once("->").is_some_and(|split| words(split.1).any(|word| word == "impl"))
    }
}

impl FileEdit {
    /// From the base's text to the new one, unless one does not parse.
    pub fn between(texts: [&str; 2]) -> Option<FileEdit> {
        let [base, new] = [Parsed::new(texts[0])?, Parsed::new(texts[1])?];
        let mut edit = FileEdit { has_only_bodies: true, ..FileEdit::default() };
        for (own, other, text) in [(&base, &new, texts[0]), (&new, &base, texts[1])] {
            let lines = Vec::from_iter(text.lines());
            for function in own.functions_not_in(other) {
                let code =
                    lines.iter().take(function.last_line as usize).skip(function.line as usize - 1);
                let code = code.filter(|line| !line.trim_start().starts_with("//"));
                edit.selection.callees.extend(code.flat_map(|line| words(line)).map(str::to_owned));
                edit.selection.callees.extend(owner_in(&function.path).map(str::to_owned));
                edit.selection.edited.insert(function.fingerprint);
                edit.has_product_code |= !function.is_test;
                let is_shared = other.functions().any(|each| each.key == function.key);
                edit.has_only_bodies &= !(is_shared && own.has_unnamed_result(function));
            }
        }
        let [gone, added] = [base.declarations_not_in(&new), new.declarations_not_in(&base)];
        edit.has_only_bodies &= gone.iter().all(|each| each.is_test_code)
            && added.iter().all(|each| each.is_test_code || each.function.is_some());
        edit.has_product_code |= gone.iter().chain(&added).any(|each| !each.is_test_code);
        // One `use` may bring in many names, of which most are as before.
        let paths = |parsed: &Parsed| {
            BTreeSet::from_iter(parsed.declarations.iter().flat_map(|each| each.imports.clone()))
        };
        let (before, now) = (paths(&base), paths(&new));
        let imported = before.symmetric_difference(&now).filter_map(|path| words(path).last());
        let declared = gone
            .iter()
            .chain(&added)
            .filter(|each| !each.is_test)
            .filter_map(|each| each.name.as_deref());
        edit.selection.items = imported.chain(declared).map(str::to_owned).collect();
        Some(edit)
    }
}

#[cfg(test)]
mod tests {
    use super::super::unit::Level;
    use super::*;

    const BASE: &str = "
        use a::{near, far}; const LIMIT: u8 = 1;
        fn edited() -> u8 { callee(1) }
        fn callee(n: u8) -> u8 { deeper(n) }
        fn deeper(n: u8) -> u8 { near(n) }
        fn limited() -> u8 { far(LIMIT) }
        impl One { fn new() {} fn get(&self) -> u8 { 1 } fn put(&self, n: u8) -> u8 { n } }
        impl Two { fn new() {} }
        fn items() -> impl Copy { 7 }
        #[cfg(test)] mod tests { use b::c; #[test] fn checks() {} }";

    /// The functions that are recorded after an edit, and whether it has only bodies.
    fn after(from: &str, to: &str) -> (String, bool) {
        let new = BASE.replace(from, to);
        let FileEdit { selection, has_only_bodies, .. } = FileEdit::between([BASE, &new]).unwrap();
        let (place, settings) = Settings::standalone(2021, Some(&selection));
        let units = super::super::rewrite(&new, &place, &settings).unwrap().units;
        let recorded = units.iter().filter(|unit| unit.level != Level::Off && !unit.is_test);
        (Vec::from_iter(recorded.map(|unit| &unit.path[2..])).join(" "), has_only_bodies)
    }

    #[test]
    fn comments_and_tests_are_no_product_code() {
        let has_product_code = |(from, to)| {
            FileEdit::between([BASE, &BASE.replace(from, to)]).unwrap().has_product_code
        };
        let others = [
            ("fn edited", "/** Says. */ fn edited"),
            ("checks() {}", "checks() { 1; }"),
            ("b::c", "b::d"),
        ];
        assert_eq!(others.map(has_product_code), [false; 3]);
        let code = [("{ 7 }", "{ 8 }"), ("= 1", "= 2"), ("near, far", "near")];
        assert_eq!(code.map(has_product_code), [true; 3]);
    }

    #[test]
    fn an_edit_selects_its_functions_their_callees_and_the_users_of_its_items() {
        for (from, to, recorded, has_only_bodies) in [
            ("callee(1)", "callee(2)", "edited callee", true),
            ("fn edited", "/** Says. */ fn edited", "", true),
            ("fn edited", "fn fresh() { 5; } fn edited", "fresh edited callee", true),
            ("use b::c", "use b::d", "", true),
            ("callee(1)", "One::new().put(a.get())", "edited callee One::new One::put", true),
            ("= 1", "= 2", "limited", false),
            ("a::{near, far}", "{a::far, z::near}", "deeper", false),
            ("deeper(n: u8)", "deeper<T>(n: u8)", "callee deeper", false),
            ("{ 7 }", "{ 8 }", "items", false),
        ] {
            assert_eq!(after(from, to), (recorded.to_owned(), has_only_bodies), "{to}");
        }
    }
}

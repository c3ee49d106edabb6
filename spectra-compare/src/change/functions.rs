//! Which function of the base version is which of the new one. Line numbers play no part.

use super::adapted::is_only_adapted;
use super::causes::{changed_constants, changed_dependencies};
use super::untraced::changed_item;
use crate::side::{BASE, NEW, Side};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use value_spectra::internal::{Catalog, Function};

/// A function of either version. One that both have has one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(usize);

/// What differs between the code of two versions.
pub(crate) struct CodeChange<'c> {
    pub catalogs: [&'c Catalog; 2],
    /// Each function as each side has it.
    functions: Vec<[Option<&'c Function>; 2]>,
    by_key: [FxHashMap<&'c str, FunctionId>; 2],
    changed_constants: FxHashMap<&'c str, &'c str>,
    /// Those of them that changed through an edit of test code.
    changed_test_constants: FxHashMap<&'c str, &'c str>,
    pub changed_dependencies: Vec<String>,
    /// A phrase on a change that can reach a test without a recorded call of an edited function, if
    /// there is one. Any function may then behave in another way.
    pub untraced: Option<String>,
}

impl<'c> CodeChange<'c> {
    pub fn new(base: &'c Catalog, new: &'c Catalog) -> CodeChange<'c> {
        let mut known = CodeChange {
            catalogs: [base, new],
            functions: vec![],
            by_key: Default::default(),
            changed_constants: changed_constants(base, new, |_| true),
            changed_test_constants: changed_constants(base, new, |each| !each.is_product),
            changed_dependencies: changed_dependencies(base, new),
            untraced: None,
        };
        let functions = |catalog: &'c Catalog| {
            catalog.functions.iter().filter(|function| function.parent.is_none()).collect()
        };
        let mut left = [functions(base), functions(new)];
        known.pair(&mut left, true, |_, _, function| Some((&function.file, &function.path)));
        known.pair(&mut left, false, |_, _, function| Some(&function.path));
        known.pair(&mut left, false, |_, _, function| {
            Some((function.is_test, function.path.rsplitn(3, "::").take(2).collect::<Vec<_>>()))
        });
        known.pair(&mut left, false, |_, _, function| Some((function.is_test, function.name())));
        // A renamed function keeps its body.
        known.pair(&mut left, false, |_, _, function| {
            (function.fingerprint != 0).then_some((function.is_test, function.fingerprint))
        });
        known.keep_apart(left);

        let closures = |catalog: &'c Catalog| {
            catalog.functions.iter().filter(|function| function.parent.is_some()).collect()
        };
        let mut left = [closures(base), closures(new)];
        let owner =
            |known: &Self, side, closure: &Function| known.id(side, closure.parent.as_ref()?);
        known.pair(&mut left, true, |known, side, closure| {
            Some((owner(known, side, closure)?, closure.fingerprint))
        });
        known.pair(&mut left, true, owner);
        known.keep_apart(left);

        let dependency =
            known.changed_dependencies.first().map(|phrase| format!("it uses {phrase}"));
        known.untraced =
            dependency.or_else(|| changed_item(base, new)).or_else(|| known.unrecorded_edit());
        known
    }

    fn unrecorded_edit(&self) -> Option<String> {
        let edited = self.ids().filter(|&id| self.is_edited(id));
        let mut versions = edited.filter_map(|id| self.versions(id)[BASE]);
        let function =
            versions.find(|function| !function.is_recorded && function.parent.is_none())?;
        Some(format!("{} changed, and is not instrumented", function.path))
    }

    /// Pairs the functions whose `label` is equal and unique; or, `in_order`, equally frequent.
    fn pair<L: Eq + Hash>(
        &mut self,
        left: &mut [Vec<&'c Function>; 2],
        in_order: bool,
        label: impl Fn(&Self, Side, &'c Function) -> Option<L>,
    ) {
        let mut groups = FxHashMap::<L, [Vec<&Function>; 2]>::default();
        for side in [BASE, NEW] {
            for &function in &left[side] {
                if let Some(label) = label(self, side, function) {
                    groups.entry(label).or_default()[side].push(function);
                }
            }
        }
        for [base, new] in groups
            .into_values()
            .filter(|[base, new]| base.len() == new.len() && (in_order || base.len() == 1))
        {
            base.into_iter().zip(new).for_each(|(base, new)| self.add([Some(base), Some(new)]));
        }
        for side in [BASE, NEW] {
            left[side].retain(|function| !self.by_key[side].contains_key(function.key.as_str()));
        }
    }

    fn keep_apart(&mut self, [base, new]: [Vec<&'c Function>; 2]) {
        base.into_iter().for_each(|function| self.add([Some(function), None]));
        new.into_iter().for_each(|function| self.add([None, Some(function)]));
    }

    fn add(&mut self, versions: [Option<&'c Function>; 2]) {
        for (keys, function) in self.by_key.iter_mut().zip(versions) {
            keys.extend(
                function.map(|function| (function.key.as_str(), FunctionId(self.functions.len()))),
            );
        }
        self.functions.push(versions);
    }

    pub fn id(&self, side: Side, key: &str) -> Option<FunctionId> {
        self.by_key[side].get(key).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId)
    }

    /// Its text in each version. One that is not known is empty.
    pub fn sources(&self, id: FunctionId) -> [String; 2] {
        self.versions(id)
            .map(|version| version.map(|function| function.source.clone()).unwrap_or_default())
    }

    pub fn versions(&self, id: FunctionId) -> [Option<&'c Function>; 2] {
        self.functions[id.0]
    }

    /// The function as the new version has it, or else as the base does.
    pub fn function(&self, id: FunctionId) -> &'c Function {
        let [base, new] = self.versions(id);
        new.or(base).expect("a function is in at least one version")
    }

    /// Whether both versions record it, and in the same way.
    pub fn is_shared(&self, id: FunctionId) -> bool {
        self.versions(id).iter().all(|version| version.is_some_and(|function| function.is_recorded))
            && !self.is_async_in_one(id)
    }

    /// The call of an `async fn` ends with its future, and that of a function which returns a future
    /// before that has begun. So such calls cannot be compared.
    pub fn is_async_in_one(&self, id: FunctionId) -> bool {
        let is_async = |version: Option<&Function>| {
            let (line, name) = (version?.source.lines().next()?, version?.name());
            let before =
                line.split_once(&format!("fn {name}"))?.0.rsplit(['{', '}', ';']).next()?;
            Some(before.split_whitespace().any(|word| word == "async"))
        };
        self.is_edited(id)
            && matches!(self.versions(id).map(is_async), [Some(base), Some(new)] if base != new)
    }

    /// The function that defines a closure. Any other function is its own.
    pub fn owner(&self, id: FunctionId) -> FunctionId {
        let side = if self.versions(id)[NEW].is_some() { NEW } else { BASE };
        self.function(id).parent.as_ref().and_then(|parent| self.id(side, parent)).unwrap_or(id)
    }

    /// Whether its source is known to differ.
    pub fn is_edited(&self, id: FunctionId) -> bool {
        let [base, new] =
            self.versions(id).map(|version| version.map(|function| function.fingerprint));
        base != new && base != Some(0) && new != Some(0)
    }

    /// Whether its source differs, or that of a constant it names, or is not known.
    pub fn may_have_changed(&self, id: FunctionId) -> bool {
        self.is_edited(id)
            || self.versions(id).iter().flatten().any(|function| function.fingerprint == 0)
            || self.edited_constants(id).next().is_some()
    }

    /// Whether it is test code that was edited, or that names an edited constant of the tests. One of
    /// the product's is a change for the test to see.
    pub fn is_edited_test(&self, id: FunctionId) -> bool {
        let Function { is_test, constants, .. } = self.function(id);
        let has_changed = |name: &String| self.changed_test_constants.contains_key(name.as_str());
        *is_test && (self.is_edited(id) || constants.iter().any(has_changed))
    }

    /// Whether test code gives the product the same input on both versions, as far as its text tells.
    pub fn does_the_same(&self, id: FunctionId) -> bool {
        let id = self.owner(id);
        let sources = self.versions(id).map(|version| version.map_or("", |each| &each.source));
        !self.is_edited(id) || is_only_adapted(sources, self.catalogs)
    }

    /// Whether a file differs that is no recorded source.
    pub fn has_other_data(&self) -> bool {
        let [base, new] = self
            .catalogs
            .map(|catalog| catalog.items.iter().filter(|item| item.description.is_empty()));
        !base.eq(new)
    }

    pub fn edited_constants(&self, id: FunctionId) -> impl Iterator<Item = &'c str> {
        self.function(id)
            .constants
            .iter()
            .filter_map(|name| self.changed_constants.get(name.as_str()).copied())
    }

    /// Whether the `Debug` or `Display` of the type with this name was edited.
    pub fn is_formatting_edited(&self, type_name: &str) -> bool {
        let owner = format!("::<{type_name}");
        let formats =
            |function: &Function| function.name() == "fmt" && function.path.contains(&owner);
        self.ids().any(|id| self.is_edited(id) && formats(self.function(id)))
    }

    /// Whether one variant of an enum seems to have been renamed to the other.
    pub fn is_renamed_variant(&self, type_name: &str, variants: [&str; 2]) -> bool {
        let lacks = |side: Side, variant: &str| {
            self.catalogs[side]
                .enums
                .get(type_name)
                .is_some_and(|all| !all.iter().any(|known| known == variant))
        };
        lacks(NEW, variants[BASE]) && lacks(BASE, variants[NEW])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn catalog(functions: &[(&str, &str, u64)]) -> Catalog {
        let function = |&(file, path, fingerprint): &(&str, &str, u64)| Function {
            key: format!("{file} {path}"),
            path: path.to_owned(),
            file: file.to_owned(),
            fingerprint,
            is_recorded: true,
            ..Function::default()
        };
        Catalog { functions: functions.iter().map(function).collect(), ..Catalog::default() }
    }

    #[test]
    fn a_function_is_known_after_a_move_or_a_rename_but_not_after_a_rewrite_too() {
        let base =
            catalog(&[("a", "app::moved", 1), ("a", "app::named", 2), ("a", "app::gone", 3)]);
        let new =
            catalog(&[("b", "app::b::moved", 7), ("a", "app::renamed", 2), ("a", "app::fresh", 4)]);
        let functions = CodeChange::new(&base, &new);
        let found = new.functions.iter().map(|function| {
            let id = functions.id(NEW, &function.key).unwrap();
            (functions.versions(id)[BASE].map(Function::name), functions.is_edited(id))
        });
        assert_eq!(
            Vec::from_iter(found),
            [(Some("moved"), true), (Some("named"), false), (None, true)]
        );
    }

    #[test]
    fn two_functions_that_could_both_be_it_stay_apart() {
        let base = catalog(&[("a", "app::a::run", 1)]);
        let new = catalog(&[("b", "app::b::run", 1), ("c", "app::c::run", 1)]);
        let functions = CodeChange::new(&base, &new);
        assert!(!functions.is_shared(functions.id(BASE, "a app::a::run").unwrap()));
    }
}

//! The changes that are wanted: those that the edit's own tests declare, and those that the user has accepted.

use super::comparison::Comparison;
use super::root::Root;
use super::test::{Doubt, Test};
use crate::filter::{Accepted, Filter};
use crate::locate::Reach;
use std::collections::BTreeSet;
use value_spectra::internal::digest;

/// Users store it, so every release must compute the same. Layout plays no part.
fn stamp<'t>(texts: impl IntoIterator<Item = &'t String>) -> u32 {
    let words = texts.into_iter().flat_map(|text| text.split_whitespace());
    digest(String::from_iter(words).as_bytes()) as u32
}

impl Root {
    /// Whether it is declared, and has every edit of `other`, which other tests have shown.
    #[doc(hidden)]
    pub fn declares(&self, other: &Root) -> bool {
        self.declaration.is_some()
            && self.is_same_place(other)
            && other.edits.iter().all(|edit| self.edits.contains(edit))
    }

    /// Has it declared, if one of `others` [declares](Self::declares) it.
    #[doc(hidden)]
    pub fn take_declaration(&mut self, others: &[Root]) {
        if self.declaration.is_none()
            && let Some(other) = others.iter().find(|other| other.declares(self))
        {
            self.declaration.clone_from(&other.declaration);
        }
    }

    /// A hash of the edit that causes it, or else of what it does. An acceptance holds for as long as that stays.
    fn stamp(&self) -> u32 {
        let ([before, now], is_own) = (&self.source, |file: &str, line| {
            file == self.file
                && (self.line..self.line + self.source[1].lines().count() as u32).contains(&line)
        });
        let elsewhere = self.edits.iter().filter(|edit| !is_own(&edit.file, edit.lines[0]));
        let mut texts = Vec::from_iter(
            elsewhere.flat_map(|edit| edit.removed.iter().chain(&edit.added)).cloned(),
        );
        texts.extend((before != now).then(|| now.clone()));
        texts.extend(self.upgrade.iter().map(|upgrade| upgrade.to.clone()));
        if texts.is_empty() {
            let all = BTreeSet::from_iter(self.accepts.iter().flat_map(|each| &each.behaviours));
            texts.extend(all.into_iter().map(u32::to_string));
        }
        stamp(&texts)
    }

    /// What to store so that it is accepted.
    #[doc(hidden)]
    pub fn acceptance(&self) -> Vec<Accepted> {
        let own =
            Accepted { function: self.function.clone(), behaviours: BTreeSet::new(), edit: None };
        let lacks_own = self.accepts.iter().all(|each| each.function != self.function);
        let all = lacks_own.then_some(own).into_iter().chain(self.accepts.iter().cloned());
        all.map(|each| Accepted { edit: Some(self.stamp()), ..each }).collect()
    }
}

impl Test {
    /// What to store so that its other output is accepted, where no root explains that.
    pub fn acceptance(&self) -> Accepted {
        let printed = self.printed.iter().map(|lines| &lines[1]);
        let edit = Some(stamp(printed.chain(self.outputs.iter().map(|output| &output.new))));
        Accepted { function: self.label.clone(), behaviours: BTreeSet::new(), edit }
    }
}

impl Comparison {
    /// Declares the roots that no experiment has tested, where a test that asks for a change can hardly mean
    /// another: it shows no other root, or only such tests show this one.
    #[doc(hidden)]
    pub fn declare_untested_roots(&mut self) {
        let asking = BTreeSet::from_iter(
            self.tests.iter().filter(|test| test.asks_for_change()).map(|test| &test.label),
        );
        for at in 0..self.roots.len() {
            let (root, showing) = (&self.roots[at], |label: &String| {
                self.roots
                    .iter()
                    .filter(|each| each.reach > Reach::Structural && each.tests.contains(label))
                    .count()
            });
            if root.edits.is_empty() && root.declaration.is_none() && root.reach > Reach::Structural
            {
                let own = Vec::from_iter(root.tests.iter().filter(|label| asking.contains(label)));
                let is_meant =
                    |label: &&String| own.len() == root.tests.len() || showing(label) == 1;
                let tests = own.iter().copied().filter(is_meant).cloned().collect();
                self.roots[at].declare(tests);
            }
        }
    }

    /// Takes in the declared roots of `other`, which ran other tests of the same edit, and their tests.
    #[doc(hidden)]
    pub fn take_declared(&mut self, Comparison { mut roots, mut tests, .. }: Comparison) {
        roots.retain(|root| root.declaration.is_some());
        self.roots.iter_mut().for_each(|root| root.take_declaration(&roots));
        tests.retain(|test| roots.iter().any(|root| root.tests.contains(&test.label)));
        self.tests.extend(tests);
        self.no_difference.retain(|place| roots.iter().all(|root| root.function != place.function));
        self.roots = Root::each_once([std::mem::take(&mut self.roots), roots].concat());
    }

    /// Lets the declared roots pass, and the tests that show nothing else.
    #[doc(hidden)]
    pub fn excuse_declared(&mut self) {
        self.roots
            .iter_mut()
            .flat_map(|root| &mut root.declaration)
            .for_each(|own| own.excuses = true);
        let excused = BTreeSet::from_iter(
            self.roots.iter().filter(|root| root.is_excused()).flat_map(|root| &root.tests),
        );
        for test in &mut self.tests {
            test.is_intended = test.asks_for_change() || excused.contains(&test.label);
        }
    }

    /// The tests that are findings, and that no root explains.
    #[doc(hidden)]
    pub fn unexplained(&self) -> impl Iterator<Item = &Test> {
        let roots =
            self.roots.iter().filter(|root| root.reach > Reach::Structural && !root.is_contained());
        let failing = BTreeSet::from_iter(
            roots.filter(|root| !root.is_excused()).flat_map(|root| &root.tests),
        );
        self.tests.iter().filter(move |test| test.is_finding() && !failing.contains(&test.label))
    }

    /// Takes out the roots and outputs that `filter` accepts whole. The run was as it would be without it, so
    /// what `accept` was shown cannot come back in other words.
    #[doc(hidden)]
    pub fn set_accepted_aside(&mut self, filter: &Filter) {
        let whole = || filter.accepted.iter().filter(|each| each.edit.is_some());
        let edit_of = |wanted: &Accepted| {
            whole()
                .find(|each| (&each.function, each.edit) == (&wanted.function, wanted.edit))?
                .edit
        };
        // A run without experiments may name another root for the same values.
        let by_values = |root: &Root| {
            let covering = root
                .accepts
                .iter()
                .map(|own| whole().find(|each| each.covers(&own.function, &own.behaviours)));
            covering.collect::<Option<Vec<_>>>()?.first()?.edit
        };
        let (mut used, mut set_aside) = (Vec::new(), BTreeSet::new());
        self.roots.retain(|root| {
            let own = root.acceptance().into_iter().find(|each| each.function == root.function);
            let edit = own.and_then(|own| edit_of(&own)).or_else(|| by_values(root));
            used.extend(edit.map(|edit| (edit, root.tests.len())));
            set_aside.extend(root.tests.iter().filter(|_| edit.is_some()).cloned());
            edit.is_none()
        });
        for test in self.tests.iter().filter(|test| test.is_finding()) {
            if let Some(edit) = edit_of(&test.acceptance()) {
                used.push((edit, 1));
                set_aside.insert(test.label.clone());
            }
        }
        for (accepted, uses) in
            filter.accepted.iter().zip(self.filter_uses.iter_mut().skip(filter.ignore.len()))
        {
            *uses += used
                .iter()
                .filter(|each| Some(each.0) == accepted.edit)
                .map(|each| each.1)
                .sum::<usize>();
        }
        let shown = self
            .roots
            .iter()
            .filter(|root| root.reach > Reach::Structural)
            .flat_map(|root| &root.tests);
        shown.for_each(|label| _ = set_aside.remove(label));
        for test in self.tests.iter_mut().filter(|test| set_aside.contains(&test.label)) {
            (test.deviated, test.doubt) = (false, Some(Doubt::SetAside));
        }
        // A search's tests fail on the new version by design.
        self.lead_tests.retain(|test| !set_aside.contains(&test.label));
        self.explored
            .iter_mut()
            .for_each(|own| own.tests.retain(|test| !set_aside.contains(&test.label)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::Function;

    #[test]
    fn an_acceptance_holds_for_one_edit_in_any_layout() {
        let stamp = |now: &str| {
            let source = ["fn f() { 3 }", now].map(str::to_owned);
            Root { source, ..Root::at(&Function::default()) }.stamp()
        };
        assert_eq!(stamp("fn f() { 4 }"), stamp("fn f() {\r\n    4\r\n}"));
        assert_ne!(stamp("fn f() { 4 }"), stamp("fn f() { 5 }"));
    }
}

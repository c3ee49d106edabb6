//! Explains each test by causes, one symptom after another, and each root by its tests.

use super::lab::Lab;
use super::roots::Reading;
use super::search::{Search, undoing};
use super::witness::Witness;
use crate::edits::{Part, Undone};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::Case;
use value_spectra_compare::internal::{Comparer, Symptom};
use value_spectra_compare::{Certainty, Reach, Root};
use value_spectra_runner::Result;

/// A cause, as it is reported.
pub(super) struct Found {
    pub edits: Undone,
    pub roots: Vec<Root>,
    /// Its tests end or print as wrongly without it, so it is not what the user came for.
    pub is_aside: Option<bool>,
    /// The label of its test, if that also ran edits which could not be undone. It may need any of them.
    pub unchecked_in: Option<String>,
}

/// What became of one test.
#[derive(Clone, Default)]
struct Explained {
    /// The causes of what it sees, in the order in which it does.
    causes: Vec<usize>,
    /// With those undone, it sees no deviation.
    is_quiet: bool,
}

pub(super) struct Causes<'s, 'a> {
    pub lab: &'s mut Lab<'a>,
    pub comparer: &'s Comparer<'s>,
    pub reading: Reading<'s>,
    pub found: Vec<Found>,
    /// The tests whose finding does not show in a confined run.
    pub lost: BTreeSet<String>,
    /// Each part whose edits can all be undone, with a test whose finding stays even so.
    pub cleared: BTreeSet<(String, usize)>,
    /// What watching names in a test that still deviates with all its known causes undone.
    pub remaining: Vec<Root>,
    tests: BTreeMap<String, Explained>,
}

/// The parts in which watching places the deviations of these roots.
pub(super) fn candidates<'r>(
    parts: &[Part],
    roots: impl Iterator<Item = &'r Root> + Clone,
) -> Vec<usize> {
    let is_candidate = |part: &Part, root: &Root| {
        let is_named = part.path().is_some_and(|path| root.shared_caller.as_ref() == Some(&path));
        let is_read = root.owes.iter().any(|cause| cause.split(',').next() == Some(&part.name));
        let panics = root.panic.as_ref().is_some_and(|panic| part.holds(&panic.file, panic.line));
        part.holds(&root.file, root.line) || is_named || is_read || panics
    };
    (0..parts.len())
        .filter(|&index| roots.clone().any(|root| is_candidate(&parts[index], root)))
        .collect()
}

impl<'s, 'a> Causes<'s, 'a> {
    pub fn new(lab: &'s mut Lab<'a>, comparer: &'s Comparer<'s>, reading: Reading<'s>) -> Self {
        Causes {
            lab,
            comparer,
            reading,
            found: vec![],
            lost: BTreeSet::new(),
            cleared: BTreeSet::new(),
            remaining: vec![],
            tests: BTreeMap::new(),
        }
    }

    fn undone(&self, causes: &[usize]) -> Undone {
        causes.iter().flat_map(|&cause| self.found[cause].edits.iter().copied()).collect()
    }

    fn run(&mut self, witness: &Witness, causes: &[usize]) -> Result<Option<Case>> {
        let variants = undoing(self.lab.parts, &self.undone(causes));
        self.lab.run(&witness.id, &witness.attempts[1], &variants)
    }

    /// The causes of all that the test with this `label` sees.
    pub fn of_test(&mut self, label: &str, witness: &Witness) -> Result<Vec<usize>> {
        if !self.tests.contains_key(label) {
            let explained = self.explain(label, witness)?;
            self.tests.insert(label.to_owned(), explained);
        }
        Ok(self.tests[label].causes.clone())
    }

    fn explain(&mut self, label: &str, witness: &Witness) -> Result<Explained> {
        // Going back and forth between builds for each test would take too long.
        let needs_build = |&cause: &usize| {
            self.found[cause].edits.iter().any(|edit| !self.lab.parts[edit.0].takes_switch)
        };
        if let [cause] = Vec::from_iter((0..self.found.len()).filter(needs_build))[..]
            && self.reading.observed.iter().any(|root| {
                root.reach == Reach::Observable && root.tests.iter().any(|test| test == label)
            })
            && let Some(cured) = self.run(witness, &[cause])?
            && self.comparer.first_symptom([&witness.base, &cured])?.is_none()
        {
            return Ok(Explained { causes: vec![cause], is_quiet: true });
        }
        let (mut causes, mut earlier) = (Vec::<usize>::new(), None::<Symptom>);
        while let Some(control) = self.run(witness, &causes)? {
            if causes.is_empty() && control.first().outcome != witness.outcome {
                self.lost.insert(label.to_owned());
                break;
            }
            let symptom = self.comparer.first_symptom([&witness.base, &control])?;
            if let Some((&last, earlier)) = causes.last().zip(earlier) {
                let is_aside =
                    symptom.as_ref().is_some_and(|symptom| symptom.has_ends_of(&earlier));
                *self.found[last].is_aside.get_or_insert(true) &= is_aside;
            }
            let Some(symptom) = symptom else { return Ok(Explained { causes, is_quiet: true }) };
            let Some(cause) =
                self.cause(label, witness, &causes, (&control, &symptom), Reach::Observable)?
            else {
                break;
            };
            causes.push(cause);
            earlier = Some(symptom);
        }
        Ok(Explained { causes, is_quiet: false })
    }

    /// A known cause of the symptom, or else a new one. The causes `kept` stay undone.
    fn cause(
        &mut self,
        label: &str,
        witness: &Witness,
        kept: &[usize],
        (control, symptom): (&Case, &Symptom),
        reach: Reach,
    ) -> Result<Option<usize>> {
        let (undone, observed) = (self.undone(kept), self.reading.observed);
        let own = observed.iter().filter(|root| {
            root.reach > Reach::Structural && root.tests.iter().any(|test| test == label)
        });
        // An earlier cause may have hidden the next from watching.
        let mut uncovered = vec![];
        if !kept.is_empty() && reach == Reach::Observable {
            uncovered = self
                .comparer
                .suite(vec![self.comparer.test(Some(&witness.base), Some(control))?])
                .roots;
            uncovered.retain(|root| root.reach == Reach::Observable);
        }
        let candidates = candidates(self.lab.parts, own.clone().chain(&uncovered));
        let panic = own.clone().find_map(|root| root.panic.as_ref());
        let mut search = Search::new(self.lab, self.comparer, witness, &undone, (control, symptom));
        for (index, known) in self.found.iter().enumerate().filter(|known| !kept.contains(&known.0))
        {
            if search.attempt(&known.edits)?.is_some() {
                return Ok(Some(index));
            }
        }
        // A rewrite can have many masked deviations, and a wide search for each would take too long.
        let mut cause = search.run(&candidates, reach == Reach::Observable || own.count() == 1)?;
        let cleared = search.cleared.clone();
        // A harmless edit may change the same value as the fault does. How the test ends tells them apart.
        let is_in_one_part = |edits: &Undone| {
            edits.iter().all(|edit| Some(edit.0) == edits.first().map(|first| first.0))
        };
        if reach == Reach::Observable
            && !cause.as_ref().is_some_and(|cause| is_in_one_part(&cause.edits))
            && let Some(ends) = self.comparer.symptom_of_ends([&witness.base, control])?
        {
            let mut search =
                Search::new(search.lab, self.comparer, witness, &undone, (control, &ends));
            cause = match cause {
                Some(all) if search.attempt(&all.edits)?.is_some() => search
                    .among(all.edits.clone())?
                    .filter(|some| some.edits != all.edits)
                    .or(Some(all)),
                Some(all) => Some(all),
                None => search.run(&candidates, true)?,
            };
        }
        let Some(mut cause) = cause else {
            self.cleared.extend(cleared.into_iter().map(|part| (label.to_owned(), part)));
            uncovered.iter_mut().for_each(|root| root.tests = vec![label.to_owned()]);
            self.remaining.extend(uncovered.into_iter().take(1));
            return Ok(None);
        };
        let mut search = Search::new(self.lab, self.comparer, witness, &undone, (control, symptom));
        // Where new code was bypassed, that is the other half already.
        let is_whole = cause.bypassed.iter().all(|&part| search.lab.parts[part].function.is_none());
        if reach == Reach::Observable && is_whole {
            cause = search.with_partner(cause, panic)?;
        }
        self.found.push(Found {
            roots: self.reading.roots(&cause, (control, panic), reach)?,
            unchecked_in: (search.has_left_edits && cause.partner.is_empty())
                .then(|| label.to_owned()),
            edits: cause.edits,
            is_aside: None,
        });
        Ok(Some(self.found.len() - 1))
    }

    /// Whether undoing a cause breaks one of these `tests`, which pass on the new version.
    pub fn breaks_any(&mut self, cause: usize, tests: &[&Witness]) -> Result<bool> {
        for witness in tests {
            if self.run(witness, &[cause])?.is_some_and(|case| case.first().outcome.is_failure())
                && self.run(witness, &[])?.is_some_and(|case| !case.first().outcome.is_failure())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The edits of each confirmed cause that the test with this `label` sees.
    pub fn confirmed(&self, label: &str) -> impl Iterator<Item = &Undone> {
        let causes = self.tests.get(label).into_iter().flat_map(|explained| &explained.causes);
        causes.map(|&cause| &self.found[cause]).filter_map(|found| {
            let is_confirmed = |root: &Root| root.certainty == Certainty::Confirmed;
            found.roots.iter().all(is_confirmed).then_some(&found.edits)
        })
    }

    /// Each cause, with the label of each test that sees it.
    pub fn seen_by_tests(&self) -> impl Iterator<Item = (usize, String)> {
        self.tests.iter().flat_map(|(label, explained)| {
            explained.causes.iter().map(move |&cause| (cause, label.clone()))
        })
    }

    /// The cause that accounts for what `root` shows in one test, if any does.
    pub fn of_root(
        &mut self,
        root: &Root,
        label: &str,
        witness: &Witness,
    ) -> Result<Option<usize>> {
        let causes = self.of_test(label, witness)?;
        let is_own =
            |&&cause: &&usize| self.found[cause].roots.iter().any(|own| own.is_same_place(root));
        if let Some(&own) = causes.iter().find(is_own) {
            return Ok(Some(own));
        }
        let is_quiet = self.tests[label].is_quiet;
        if (root.reach == Reach::Observable && !is_quiet) || self.lost.contains(label) {
            return Ok(None);
        }
        let Some(control) = self.run(witness, &causes)? else { return Ok(None) };
        match self.comparer.symptom_in([&witness.base, &control], &root.function)? {
            Some(symptom) => {
                // Experiments do not ask types to print themselves, which may be all that shows it.
                let reach = if causes.is_empty() { root.reach } else { Reach::Masked };
                self.cause(label, witness, &causes, (&control, &symptom), reach)
            }
            None => Ok(causes.first().copied()),
        }
    }
}

//! Takes one test at a time through the stages, so that memory does not grow with the suite.

use crate::change::{CodeChange, FunctionId};
use crate::criteria::Criteria;
use crate::explain::{
    self, Comparison, Difference, Doubt, Explained, Folding, Root, Row, Test, TestComparison,
    Visitor,
};
use crate::locate::{Deviation, Ends, Located, Reach, Search, Spectrum, locate, observed};
use crate::pairing::{Paired, pair};
use crate::side::{BASE, NEW, Side};
use crate::threads::with_deep_stack;
use crate::thresholds::MAX_ALTERNATIVES;
use crate::values::{States, compare_sums, digest_places, printed_difference};
use value_spectra::internal::{Case, Catalog, Function, Malformed, Observation, Sums};

/// Compares the tests of two versions. Each method fails where recorded calls cannot be read.
pub struct Comparer<'c> {
    pub(super) code: CodeChange<'c>,
    pub(super) criteria: &'c Criteria,
}

impl<'c> Comparer<'c> {
    /// Matches the functions of two versions.
    pub fn new(base: &'c Catalog, new: &'c Catalog, criteria: &'c Criteria) -> Comparer<'c> {
        Comparer { code: CodeChange::new(base, new), criteria }
    }

    /// A phrase on a change that can reach a test without a recorded call of an edited function.
    pub fn untraced_change(&self) -> Option<&str> {
        self.code.untraced.as_deref()
    }

    /// Compares one test, which at least one version has.
    pub fn test(
        &self,
        base: Option<&Case>,
        new: Option<&Case>,
    ) -> Result<TestComparison, Malformed> {
        let compared = TestComparison::of_outcomes(&self.code, base, new);
        let (Some(base), Some(new)) = (base, new) else { return Ok(compared) };
        let runs = [base.first(), new.first()];
        if !runs.iter().all(|run| run.outcome.ran())
            || runs[BASE].is_same_as(runs[NEW])
            || compared.test.flaky
        {
            return Ok(compared);
        }
        #[cfg(feature = "outputs")]
        if !runs[NEW].outputs.is_empty() {
            let outputs = explain::Outputs::of_cases([base, new], self.criteria);
            let mut compared = self.test_with_outputs([base, new], outputs.differences)?;
            let doubts = [
                (!outputs.used_filters.is_empty(), Doubt::SetAside),
                (!outputs.noise.is_empty(), Doubt::Noise),
            ];
            let doubt = doubts.into_iter().find(|each| each.0).map(|each| each.1);
            compared.test.doubt = compared.test.doubt.or(doubt);
            compared.used_filters.extend(outputs.used_filters);
            return Ok(TestComparison { noisy_outputs: outputs.noise, ..compared });
        }
        self.test_with_outputs([base, new], vec![])
    }

    /// Compares the calls of a test that ran on both versions, and whose `outputs` differ so.
    pub fn test_with_outputs(
        &self,
        cases: [&Case; 2],
        outputs: Vec<Difference>,
    ) -> Result<TestComparison, Malformed> {
        let mut compared =
            TestComparison::of_outcomes(&self.code, Some(cases[BASE]), Some(cases[NEW]));
        let test = &mut compared.test;
        if !test.edited && test.base == test.new {
            test.printed = printed_difference(cases);
        }
        test.outputs = outputs;
        let filter = &self.criteria.filter;
        self.with_states(cases, |states| {
            let (located, ends) = self.locate(states, &mut compared.test);
            let Located {
                mut deviations, spectra_differ, focus, uncompared, has_loose_end, ..
            } = located;
            let used = filter.apply(states.paired, &compared.test.id.name, &mut deviations);
            let explain = |deviation| {
                Explained::new(
                    states,
                    deviation,
                    &compared.test.outputs,
                    compared.test.panic.as_ref(),
                )
            };
            let deviations: Vec<_> = deviations.iter().filter_map(explain).collect();

            let is_set_aside = if ends.outputs.is_some() {
                filter.covers_outputs(&used)
            } else {
                !used.is_empty()
            };
            compared.test.deviated = deviations.iter().any(|found| found.reach > Reach::Structural)
                || ends.outcome_differs
                || ((ends.output_differs || spectra_differ) && !is_set_aside);
            let noise = states.noise.take();
            let [base, new] = states.paired.trees().map(|calls| &calls.tree.observations);
            let hashes =
                |all: &[Observation]| Vec::from_iter(all.iter().map(|each| each.state.hash));
            let has_loose_end = has_loose_end || hashes(base) != hashes(new);
            let has_other_output = cases[BASE].first().stdout != cases[NEW].first().stdout;
            let doubts = [
                (!used.is_empty(), Doubt::SetAside),
                (compared.test.edited && (has_loose_end || has_other_output), Doubt::Edited),
                (!noise.is_empty() || has_other_output, Doubt::Noise),
                (has_loose_end || !uncompared.is_empty(), Doubt::Incomparable),
            ];
            let doubt = doubts.into_iter().find(|each| each.0).map(|each| each.1);
            compared.test.doubt = doubt.or(compared.test.doubt);
            TestComparison {
                uncompared,
                focus,
                needs_more_seeds: states.needs_more_seeds.get(),
                deviations,
                used_filters: used,
                noise,
                ..compared
            }
        })
    }

    /// Whether a test that shows no deviation could have one in what a budget left out.
    pub fn may_hide_deviation(&self, compared: &TestComparison) -> bool {
        !compared.unseen.is_empty() && compared.test.is_compared() && !compared.test.deviated
    }

    /// Whether a test deviates in a function that has not changed, or in none at all.
    pub fn blames_unchanged_code(&self, compared: &TestComparison) -> bool {
        let mut likeliest = compared.deviations.iter().map(|deviation| &deviation.evidence[0]);
        compared.likeliest_roots().next().is_none()
            || likeliest
                .any(|each| each.root.owes.is_empty() && !self.code.may_have_changed(each.function))
    }

    /// For each version, the keys of the functions whose every call should be summed. `*` stands for
    /// all, and `+` for the first calls of all others.
    pub fn watched(&self, compared: &TestComparison) -> [Vec<String>; 2] {
        let keys = |side| {
            let keys = compared.unseen.iter().filter_map(move |&id| self.key(side, id));
            keys.chain(compared.is_cut.then(|| "+".to_owned()))
        };
        [BASE, NEW].map(|side| {
            if self.code.untraced.is_some() { vec!["*".to_owned()] } else { keys(side).collect() }
        })
    }

    /// The same, before it is known which functions a test calls.
    pub fn watched_in_any_test(&self) -> [Vec<String>; 2] {
        let changed = self
            .code
            .ids()
            .filter(|&id| self.code.may_have_changed(id) && !self.code.function(id).is_test);
        let changed = Vec::from_iter(changed);
        [BASE, NEW].map(|side| match self.code.untraced {
            Some(_) => vec!["*".to_owned()],
            None => changed.iter().filter_map(|&id| self.key(side, id)).collect(),
        })
    }

    /// Notes in `compared` what `sums` show to be equal. Where any differ, returns for each version
    /// the keys and buckets of the calls to record.
    pub fn lifted(
        &self,
        compared: &mut TestComparison,
        sums: [&Sums; 2],
    ) -> Option<[Vec<(String, u64)>; 2]> {
        let unseen = compare_sums(&self.code, sums);
        unseen.equal.iter().for_each(|id| _ = compared.unseen.remove(id));
        let keyed = |side| {
            unseen
                .lifted
                .iter()
                .filter_map(|(&id, &buckets)| Some((self.key(side, id)?, buckets)))
                .collect()
        };
        (!unseen.lifted.is_empty()).then(|| [BASE, NEW].map(keyed))
    }

    fn key(&self, side: Side, id: FunctionId) -> Option<String> {
        Some(self.code.versions(id)[side]?.key.clone())
    }

    /// The functions whose code may differ, as each version has them, with the edited constants that
    /// each names.
    pub fn changed_functions(
        &self,
    ) -> impl Iterator<Item = ([Option<&'c Function>; 2], Vec<&'c str>)> {
        let changed = self.code.ids().filter(|&id| self.code.may_have_changed(id));
        changed.map(|id| (self.code.versions(id), self.code.edited_constants(id).collect()))
    }

    /// After roots were made or moved: joins those in one function, gives each its source and the panic of
    /// its first test, and no longer lists its function as showing no difference.
    pub fn tidy_roots(&self, Comparison { roots, tests, no_difference, .. }: &mut Comparison) {
        *roots = Root::each_once(std::mem::take(roots));
        for root in roots {
            root.alternatives.truncate(MAX_ALTERNATIVES);
            if root.reach > Reach::Structural {
                no_difference.retain(|place| (&root.file, root.line) != (&place.file, place.line));
            }
            let function =
                self.code.catalogs[NEW].functions.iter().find(|function| root.is_in(function));
            if let Some(id) = function.and_then(|function| self.code.id(NEW, &function.key)) {
                root.source = self.code.sources(id);
            }
            let first = tests.iter().find(|test| test.label == root.tests[0]);
            root.panic = root.panic.take().or_else(|| first?.panic.clone());
        }
    }

    /// Joins the comparisons of all tests.
    pub fn suite(&self, tests: Vec<TestComparison>) -> Comparison {
        explain::suite(&self.code, &self.criteria.filter, tests)
    }

    /// The aligned trees of one test, in which the deviating calls of the functions `roots` are marked.
    pub fn view(
        &self,
        cases: [&Case; 2],
        roots: &[&str],
        folding: &Folding,
    ) -> Result<Vec<Row>, Malformed> {
        self.with_states(cases, |states| {
            explain::view(states, &self.deviations(cases, states), roots, folding)
        })
    }

    /// As [`Self::view`], for every call, with `width` bytes of each value.
    pub fn walk(
        &self,
        cases: [&Case; 2],
        roots: &[&str],
        width: usize,
        visitor: &mut Visitor<'_>,
    ) -> Result<(), Malformed> {
        self.with_states(cases, |states| {
            explain::walk(states, &self.deviations(cases, states), roots, width, visitor)
        })
    }

    pub(super) fn deviations<'t>(
        &self,
        cases: [&Case; 2],
        states: &States<'t>,
    ) -> Vec<Deviation<'t>> {
        let mut test =
            TestComparison::of_outcomes(&self.code, Some(cases[BASE]), Some(cases[NEW])).test;
        self.locate(states, &mut test).0.deviations
    }

    /// Where nothing else shows `test` a difference, the first that its own code receives becomes its
    /// output.
    fn locate<'t>(&self, states: &States<'t>, test: &mut Test) -> (Located<'t>, Ends) {
        let (first_ends, search) = (ends(test), self.search());
        let located = locate(states, first_ends, search);
        let is_shown = first_ends.output_differs
            || located.deviations.iter().any(|found| found.reach == Reach::Observable);
        if !is_shown
            && search.spectrum == Spectrum::Tree
            && let Some(first) = observed(states, located.other_input).first()
        {
            test.outputs = Difference::all(&first.changes);
            let ends = Ends { observed_in: first.frame, ..ends(test) };
            return (locate(states, ends, search), ends);
        }
        (located, first_ends)
    }

    pub(super) fn search(&self) -> Search {
        let Criteria { spectrum, rules, ref filter, .. } = *self.criteria;
        Search { spectrum, rules, keeps_repeats: !filter.ignore.is_empty() }
    }

    pub(super) fn with_states<T: Send>(
        &self,
        cases: [&Case; 2],
        action: impl FnOnce(&States<'_>) -> T + Send,
    ) -> Result<T, Malformed> {
        let run = cases[NEW].first();
        let is_program = !run.outputs.is_empty() || run.windows.is_some();
        with_deep_stack(|| {
            let paired: Paired<'_> = pair(cases, &self.code)?;
            Ok(action(&States::new(&paired, &self.criteria.tolerance, is_program)))
        })
    }
}

pub(super) fn ends(test: &Test) -> Ends {
    let places = test.outputs.iter().map(|output| (output.path.as_str(), output.whole));
    let outputs = (!test.outputs.is_empty()).then(|| digest_places(places));
    let outcome_differs = test.base != test.new;
    let output_differs = outcome_differs || test.printed.is_some() || outputs.is_some();
    Ends { outcome_differs, output_differs, outputs, observed_in: None, is_edited: test.edited }
}

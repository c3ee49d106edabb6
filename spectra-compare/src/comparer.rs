//! Takes one test at a time through the stages, so that memory does not grow with the suite.

use crate::criteria::Criteria;
use crate::explain::{self, Comparison, Difference, Explained, Folding, Row, Test, TestComparison};
use crate::locate::{Ends, Located, Reach, Search, locate};
use crate::pairing::{Functions, Paired, pair};
use crate::side::{BASE, NEW};
use crate::threads::with_deep_stack;
use crate::values::{States, digest_places, printed_difference};
use value_spectra::internal::{Case, Catalog, Malformed};

/// Compares the tests of two versions. Each method fails where recorded calls cannot be read.
pub struct Comparer<'c> {
    functions: Functions<'c>,
    criteria: &'c Criteria,
}

impl<'c> Comparer<'c> {
    /// Matches the functions of two versions.
    pub fn new(base: &'c Catalog, new: &'c Catalog, criteria: &'c Criteria) -> Comparer<'c> {
        Comparer { functions: Functions::new(base, new), criteria }
    }

    /// Compares one test, which at least one version has.
    pub fn test(
        &self,
        base: Option<&Case>,
        new: Option<&Case>,
    ) -> Result<TestComparison, Malformed> {
        let compared = TestComparison::of_outcomes(&self.functions, base, new);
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
            TestComparison::of_outcomes(&self.functions, Some(cases[BASE]), Some(cases[NEW]));
        let test = &mut compared.test;
        if !test.edited && test.base == test.new {
            test.printed = printed_difference(cases);
        }
        test.outputs = outputs;
        let (ends, filter) = (ends(test), &self.criteria.filter);
        self.with_states(cases, |states| {
            let Located { mut deviations, spectra_differ, focus } =
                locate(states, ends, self.search());
            let used = filter.apply(states.paired, &compared.test.name, &mut deviations);
            let explain =
                |deviation| Explained::new(states.paired, deviation, &compared.test.outputs);
            let deviations: Vec<_> = deviations.iter().filter_map(explain).collect();

            let is_set_aside = if ends.outputs.is_some() {
                filter.covers_outputs(&used)
            } else {
                !used.is_empty()
            };
            compared.test.deviated = deviations.iter().any(|found| found.reach > Reach::Structural)
                || ends.outcome_differs
                || ((ends.output_differs || spectra_differ) && !is_set_aside);
            TestComparison {
                focus,
                deviations,
                used_filters: used,
                noise: states.noise.take(),
                ..compared
            }
        })
    }

    /// Joins the comparisons of all tests.
    pub fn suite(&self, tests: Vec<TestComparison>) -> Comparison {
        explain::suite(&self.functions, &self.criteria.filter, tests)
    }

    /// The aligned trees of one test, in which the deviating calls of the functions `roots` are marked.
    pub fn view(
        &self,
        cases: [&Case; 2],
        roots: &[&str],
        folding: &Folding,
    ) -> Result<Vec<Row>, Malformed> {
        let test =
            TestComparison::of_outcomes(&self.functions, Some(cases[BASE]), Some(cases[NEW])).test;
        self.with_states(cases, |states| {
            explain::view(
                states,
                &locate(states, ends(&test), self.search()).deviations,
                roots,
                folding,
            )
        })
    }

    fn search(&self) -> Search {
        let Criteria { spectrum, rules, ref filter, .. } = *self.criteria;
        Search { spectrum, rules, keeps_repeats: !filter.ignore.is_empty() }
    }

    fn with_states<T: Send>(
        &self,
        cases: [&Case; 2],
        action: impl FnOnce(&States<'_>) -> T + Send,
    ) -> Result<T, Malformed> {
        let run = cases[NEW].first();
        let is_program = !run.outputs.is_empty() || run.windows.is_some();
        with_deep_stack(|| {
            let paired: Paired<'_> = pair(cases, &self.functions)?;
            Ok(action(&States::new(&paired, &self.criteria.tolerance, is_program)))
        })
    }
}

fn ends(test: &Test) -> Ends {
    let places = test.outputs.iter().map(|output| (output.path.as_str(), output.whole));
    let outputs = (!test.outputs.is_empty()).then(|| digest_places(places));
    let outcome_differs = test.base != test.new;
    let output_differs = outcome_differs || test.printed.is_some() || outputs.is_some();
    Ends { outcome_differs, output_differs, outputs, is_edited: test.edited }
}

//! What one test shows, which is all that is kept of it in memory.

use super::evidence::Explained;
use super::panic::Panic;
use super::root::Root;
use super::test::{Doubt, Test};
use crate::change::{CodeChange, FunctionId};
use crate::filter::Used;
use crate::locate::{Focus, Reach};
use crate::side::NEW;
use crate::values::{Lack, Noise};
use std::collections::BTreeSet;
use value_spectra::internal::{Capture, Case, OBSERVATION, Outcome};

/// The comparison of one test.
#[derive(Clone, Debug)]
pub struct TestComparison {
    /// The test.
    pub test: Test,
    /// Where a budget may hide the true root.
    pub focus: Option<Focus>,
    /// A value with a random part may prove to have changed, if both versions run under more seeds.
    pub needs_more_seeds: bool,
    pub(crate) deviations: Vec<Explained>,
    pub(crate) noise: Noise,
    /// The paths in its outputs that are noise.
    pub(crate) noisy_outputs: BTreeSet<String>,
    pub(crate) used_filters: Used,
    pub(crate) called: Vec<FunctionId>,
    /// The functions that may differ, and of which a budget may have left out a call or a value.
    pub(crate) unseen: BTreeSet<FunctionId>,
    /// Those with a call that could not be compared for another reason.
    pub(crate) uncompared: BTreeSet<FunctionId>,
    /// A budget left out more than some functions' later calls, so it may hide what any has passed on.
    pub(crate) is_cut: bool,
    pub(crate) capture: Capture,
}

impl TestComparison {
    /// The doubt about its test, where no further run looks at what a budget has left out.
    pub fn doubt(&self) -> Option<Doubt> {
        self.test.doubt.or((!self.unseen.is_empty()).then_some(Doubt::Budget))
    }

    /// What is known before its calls are compared.
    pub(crate) fn of_outcomes(
        code: &CodeChange<'_>,
        base: Option<&Case>,
        new: Option<&Case>,
    ) -> TestComparison {
        let id = new.or(base).map(|case| case.id.clone()).unwrap_or_default();
        let outcome =
            |case: Option<&Case>| case.map_or(Outcome::Absent, |case| case.first().outcome);
        let keys = new.iter().flat_map(|case| &case.first().called);
        let called: Vec<_> = keys.filter_map(|key| code.id(NEW, key)).collect();
        let cut_short = new.filter(|case| case.first().is_cut_short).map(|_| {
            "recording stopped at its size limit, so later calls were not compared".to_owned()
        });
        // Only what test code receives can show a change outside the recorded functions.
        let is_lightened =
            |&id: &FunctionId| code.function(id).is_test && code.function(id).limit.is_some();
        let skipped = new.and_then(|case| case.first().skipped_functions()).unwrap_or_default();
        let doubt = code.untraced.as_ref().and(match () {
            _ if skipped.contains(OBSERVATION) => Some(Doubt::Budget),
            _ => called.iter().any(is_lightened).then_some(Doubt::Incomparable),
        });
        let test = Test {
            base: outcome(base),
            new: outcome(new),
            deviated: false,
            flaky: base.into_iter().chain(new).any(Case::is_flaky),
            known_flake: false,
            added: base.is_none(),
            newly_flaky: false,
            has_new_text_on_base: false,
            may_expect_more: false,
            is_intended: false,
            doubt,
            reached_product: called.iter().any(|&id| code.function(id).is_product()),
            edited: base.is_some() && called.iter().any(|&id| code.is_edited_test(id)),
            note: new
                .into_iter()
                .chain(base)
                .find_map(|case| case.first().note.clone())
                .or(cut_short),
            label: id.name.clone(),
            id,
            printed: None,
            outputs: vec![],
            panic: Panic::new_in(
                [base, new].map(|case| case.map_or("", |case| &case.first().stderr)),
                code.catalogs[NEW],
            ),
            failure: new
                .filter(|case| case.first().outcome.is_failure())
                .map(|case| case.first().stderr.clone())
                .unwrap_or_default(),
        };
        let lack = base
            .zip(new)
            .map_or(Lack::Nothing, |(base, new)| Lack::of([base.first(), new.first()]));
        let is_unseen = |&id: &FunctionId| {
            let function = code.function(id);
            let may_differ = code.untraced.is_some() || code.may_have_changed(id);
            !function.is_test && may_differ && lack.may_touch(&function.key)
        };
        TestComparison {
            unseen: called.iter().copied().filter(is_unseen).collect(),
            uncompared: BTreeSet::new(),
            is_cut: lack == Lack::Anything,
            test,
            focus: None,
            needs_more_seeds: false,
            deviations: vec![],
            noise: Noise::new(),
            noisy_outputs: BTreeSet::new(),
            used_filters: Used::new(),
            called,
            capture: new.map(|case| case.first().capture).unwrap_or_default(),
        }
    }

    /// Withdraws what it found, since its recorded runs say nothing of the edit.
    pub fn withdraw(&mut self) {
        (self.test.deviated, self.test.printed, self.deviations) = (false, None, vec![]);
    }

    /// Lets go of the values, of which other tests have shown enough.
    pub fn abridge(&mut self) {
        self.test.outputs.truncate(1);
        self.test.outputs.shrink_to_fit();
        self.test.failure = String::new();
        for evidence in self.deviations.iter_mut().flat_map(|deviation| &mut deviation.evidence) {
            let root = &mut evidence.root;
            (root.input, root.differences, root.via, root.spread) = Default::default();
            (root.arguments, root.test_call, root.other_inputs) = Default::default();
            evidence.is_abridged = true;
        }
    }

    /// The likeliest root of each deviation that is more than structural.
    pub fn likeliest_roots(&self) -> impl Iterator<Item = &Root> {
        let deviations =
            self.deviations.iter().filter(|deviation| deviation.reach > Reach::Structural);
        deviations.map(|deviation| &deviation.evidence[0].root)
    }

    /// Whether its calls show anything, even if the user has set that aside.
    pub fn is_worth_keeping(&self) -> bool {
        self.test.deviated
            || self.test.flaky
            || !self.deviations.is_empty()
            || !self.used_filters.is_empty()
    }
}

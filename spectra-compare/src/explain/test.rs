//! What one test shows, which is all that is kept of it in memory.

use super::difference::Difference;
use super::evidence::Explained;
use super::panic::Panic;
use super::root::Root;
use crate::filter::Used;
use crate::locate::{Focus, Reach};
use crate::pairing::{FunctionId, Functions};
use crate::side::NEW;
use crate::values::{Lack, Noise};
use serde::Serialize;
use std::collections::BTreeSet;
use value_spectra::internal::{Capture, Case, CaseId, Outcome};

/// One test, on both versions.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Test {
    pub package: String,
    pub target: String,
    pub name: String,
    pub base: Outcome,
    pub new: Outcome,
    /// Something observable or masked differs.
    pub deviated: bool,
    /// It passed and failed on one version.
    pub flaky: bool,
    /// An earlier command saw it do so.
    pub known_flake: bool,
    /// Its own code differs between the versions.
    pub edited: bool,
    /// Only the new version has it, though it may have run on the base too.
    pub added: bool,
    /// The edit cannot reach it, so its run on the base stands for both versions.
    pub reused: bool,
    /// The base ran the new version's text of it.
    #[serde(skip)]
    pub is_lent: bool,
    /// What a reader should know of how it was recorded.
    pub note: Option<String>,
    /// For an input, what differs in the program's status, output and files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Difference>,
    /// It fails on both versions here, and passes under cargo alone.
    #[serde(skip)]
    pub passes_plainly: bool,
    /// It called a function of the product, with the recorder running.
    #[serde(skip)]
    pub reached_product: bool,
    /// Its name in a recording.
    #[serde(skip)]
    pub id: CaseId,
    /// How roots refer to it.
    #[serde(skip)]
    pub label: String,
    /// The first line that it prints differently, base first.
    #[serde(skip)]
    pub printed: Option<[String; 2]>,
    /// What it wrote to standard error when it failed on the new version.
    #[serde(skip)]
    pub failure: String,
    /// Where the product's code panics in the new version, and not in the base.
    #[serde(skip)]
    pub panic: Option<Panic>,
}

/// What became of a test. The order is that of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Group {
    NewlyFailing,
    NewlyPassing,
    Deviating,
    Flaky,
    StillFailing,
    Added,
    Removed,
    Unchanged,
    Skipped,
}

impl Test {
    /// What became of it.
    pub fn group(&self) -> Group {
        match (self.base, self.new) {
            _ if self.flaky => Group::Flaky,
            _ if self.newly_fails() => Group::NewlyFailing,
            (_, Outcome::Absent) => Group::Removed,
            (_, new) if !new.ran() => Group::Skipped,
            (_, new) if new.is_failure() => Group::StillFailing,
            (base, _) if base.is_failure() => Group::NewlyPassing,
            (base, _) if !base.ran() => Group::Added,
            _ if self.deviated => Group::Deviating,
            _ if self.added => Group::Added,
            _ => Group::Unchanged,
        }
    }

    /// Whether its two runs vouch for anything. A program may rightly refuse an input.
    pub fn is_compared(&self) -> bool {
        let checks_nothing =
            self.base.is_failure() && self.new.is_failure() && self.id.kind != "input";
        self.base.ran()
            && self.new.ran()
            && !self.flaky
            && (self.deviated || (self.reached_product && !checks_nothing))
    }

    /// It is a finding even without a root.
    pub fn is_finding(&self) -> bool {
        self.newly_fails()
            || (self.deviated && (self.printed.is_some() || !self.outputs.is_empty()))
    }

    /// It fails on the new version, reliably, and the base's own test did not.
    pub fn newly_fails(&self) -> bool {
        self.new.is_failure() && (self.is_lent || !self.base.is_failure()) && !self.flaky
    }
}

/// The comparison of one test.
#[derive(Clone, Debug)]
pub struct TestComparison {
    /// The test.
    pub test: Test,
    /// Where a budget may hide the true root.
    pub focus: Option<Focus>,
    pub(crate) deviations: Vec<Explained>,
    pub(crate) noise: Noise,
    /// The paths in its outputs that are noise.
    pub(crate) noisy_outputs: BTreeSet<String>,
    pub(crate) used_filters: Used,
    pub(crate) called: Vec<FunctionId>,
    /// The changed functions of which a budget may have left out a call or a value.
    pub(crate) unseen: BTreeSet<FunctionId>,
    /// Those with a call that could not be compared for another reason.
    pub(crate) uncompared: BTreeSet<FunctionId>,
    /// A budget left something out, on either version.
    pub(crate) is_incomplete: bool,
    /// That was more than some functions' later calls, so it may hide what any has passed on.
    pub(crate) is_cut: bool,
    pub(crate) capture: Capture,
}

impl TestComparison {
    /// What is known before its calls are compared.
    pub(crate) fn of_outcomes(
        functions: &Functions<'_>,
        base: Option<&Case>,
        new: Option<&Case>,
    ) -> TestComparison {
        let id = new.or(base).map(|case| case.id.clone()).unwrap_or_default();
        let outcome =
            |case: Option<&Case>| case.map_or(Outcome::Absent, |case| case.first().outcome);
        // Another seed gives a property test other input, on which it may rightly end otherwise.
        let is_flaky = |case: &Case| {
            let first = case.first();
            case.runs.iter().any(|run| {
                run.seed == first.seed && run.outcome.is_failure() != first.outcome.is_failure()
            })
        };
        let keys = new.iter().flat_map(|case| &case.first().called);
        let called: Vec<_> = keys.filter_map(|key| functions.id(NEW, key)).collect();
        let is_edited_test = |&id: &FunctionId| {
            functions.function(id).is_test
                && functions.versions(id).iter().flatten().all(|version| version.fingerprint != 0)
                && functions.may_have_changed(id)
        };
        let cut_short = new.filter(|case| case.first().is_cut_short).map(|_| {
            "recording stopped at its size limit, so later calls were not compared".to_owned()
        });
        let test = Test {
            package: id.package.clone(),
            target: id.target.clone(),
            name: id.name.clone(),
            base: outcome(base),
            new: outcome(new),
            deviated: false,
            flaky: base.into_iter().chain(new).any(is_flaky),
            known_flake: false,
            added: base.is_none(),
            is_lent: false,
            reused: false,
            passes_plainly: false,
            reached_product: called.iter().any(|&id| functions.function(id).is_product()),
            edited: base.is_some() && called.iter().any(is_edited_test),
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
                functions.catalogs[NEW],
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
            let function = functions.function(id);
            !function.is_test && functions.may_have_changed(id) && lack.may_touch(&function.key)
        };
        TestComparison {
            unseen: called.iter().copied().filter(is_unseen).collect(),
            uncompared: BTreeSet::new(),
            is_incomplete: lack != Lack::Nothing,
            is_cut: lack == Lack::Anything,
            test,
            focus: None,
            deviations: vec![],
            noise: Noise::new(),
            noisy_outputs: BTreeSet::new(),
            used_filters: Used::new(),
            called,
            capture: new.map(|case| case.first().capture).unwrap_or_default(),
        }
    }

    /// Withdraws what it found, since the test passes and fails by itself.
    pub fn call_flaky(&mut self) {
        (self.test.flaky, self.test.deviated, self.deviations) = (true, false, vec![]);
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

//! What one test shows, which is all that is kept of it in memory.

use crate::finding::Finding;
use crate::identity::FunctionId;
use crate::result::Test;
use crate::root::{Reach, Root};
use std::collections::BTreeSet;
use value_spectra::internal::Capture;

/// The call on each side that should get a larger budget, as the recorder names it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Focus {
    pub base: String,
    pub new: String,
}

/// What one test shows.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The test.
    pub test: Test,
    /// Where a budget may hide the true root.
    pub focus: Option<Focus>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) noise: BTreeSet<(FunctionId, String)>,
    /// The paths in its outputs that are noise.
    pub(crate) noisy_outputs: BTreeSet<String>,
    pub(crate) used_rules: BTreeSet<usize>,
    pub(crate) called: Vec<FunctionId>,
    pub(crate) capture: Capture,
}

impl Verdict {
    /// Withdraws what it found, since the test passes and fails by itself.
    pub fn call_flaky(&mut self) {
        (self.test.flaky, self.test.deviated, self.findings) = (true, false, vec![]);
    }

    /// Lets go of the values, of which other tests have shown enough.
    pub fn abridge(&mut self) {
        self.test.outputs.truncate(1);
        self.test.outputs.shrink_to_fit();
        self.test.failure = String::new();
        for suspect in self.findings.iter_mut().flat_map(|finding| &mut finding.suspects) {
            let root = &mut suspect.root;
            (root.input, root.differences, root.via, root.spread) = Default::default();
            suspect.is_abridged = true;
        }
    }

    /// The likeliest root of each deviation that is more than structural.
    pub fn suspects(&self) -> impl Iterator<Item = &Root> {
        let findings = self.findings.iter().filter(|finding| finding.reach > Reach::Structural);
        findings.map(|finding| &finding.suspects[0].root)
    }

    /// Whether its calls show anything, even if a rule set it aside.
    pub fn is_worth_keeping(&self) -> bool {
        self.test.deviated
            || self.test.flaky
            || !self.findings.is_empty()
            || !self.used_rules.is_empty()
    }
}

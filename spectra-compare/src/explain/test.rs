//! One test on both versions, and the one verdict on it.

use super::difference::Difference;
use super::panic::Panic;
use serde::{Deserialize, Serialize};
use value_spectra::internal::{CaseId, Outcome};

/// One test, on both versions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    /// Its name in a recording.
    pub id: CaseId,
    /// How roots refer to it.
    pub label: String,
    /// How it ended on the base version.
    pub base: Outcome,
    /// How it ended on the new version.
    pub new: Outcome,
    /// Something observable or masked differs.
    pub deviated: bool,
    /// It passes and fails by itself, so how it ends says nothing of the edit.
    pub flaky: bool,
    /// It always passes on the base, and both passes and fails on the new version.
    pub newly_flaky: bool,
    /// An earlier command saw it pass and fail on one version.
    pub known_flake: bool,
    /// Its own code differs between the versions.
    pub edited: bool,
    /// Only the new version has it, though it may have run on the base too.
    pub added: bool,
    /// The base ran the new version's text of it, so a failure there is not the base's own.
    pub has_new_text_on_base: bool,
    /// The base was given new test code or data that it may use, such as a snapshot.
    #[serde(default)]
    pub may_expect_more: bool,
    /// All that differs in it comes from changes that tests ask for.
    #[serde(default)]
    pub is_intended: bool,
    /// It called a function of the product, with the recorder running; or, where only the edit is
    /// recorded, any call of that would have been seen.
    pub reached_product: bool,
    /// Why some of what it did could not be compared.
    pub doubt: Option<Doubt>,
    /// What a reader should know of how it ran.
    pub note: Option<String>,
    /// For an input, what differs in the program's status, output and files.
    pub outputs: Vec<Difference>,
    /// The first line that it prints differently, base first.
    pub printed: Option<[String; 2]>,
    /// What it said when it failed on the new version.
    pub failure: String,
    /// Where the product's code panics in the new version, and not in the base.
    pub panic: Option<Panic>,
}

/// Whether a test behaves on the new version as on the base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// All that was recorded is equal, and nothing was set aside or left out that an edit could touch.
    Same,
    /// It ends in another way, or some value or output differs.
    Differs,
    /// No difference was found, but one cannot be ruled out.
    Unknown(Doubt),
}

/// Why a verdict is unknown. It displays as a clause on the test. From `SetAside` on, the rest of the
/// test was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the clauses say what each is")]
pub enum Doubt {
    NotRun,
    Removed,
    NoBase,
    Flaky,
    FailsOnBoth,
    PassesOnlyUnderCargo,
    NothingRecorded,
    SetAside,
    Edited,
    Noise,
    Budget,
    Incomparable,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Doubt::NotRun => "it is ignored, or was not selected",
            Doubt::Removed => "the new version does not have it",
            Doubt::NoBase => "it did not run on the base",
            Doubt::Flaky => "it passes and fails by itself",
            Doubt::FailsOnBoth => "it fails on both versions",
            Doubt::PassesOnlyUnderCargo => {
                "it passes under `cargo test`, but not as spectra runs it, so its values were not compared"
            }
            Doubt::NothingRecorded => "it calls nothing that is recorded",
            Doubt::SetAside => "what differs in it is ignored or accepted",
            Doubt::Edited => "its own code was edited, and does other things",
            Doubt::Noise => "some of its values vary between runs, and were set aside",
            Doubt::Budget => "a budget left out calls or values that the edit may have changed",
            Doubt::Incomparable => "some of its calls could not be compared",
        })
    }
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
    /// The verdict. Whatever keeps a difference from being seen makes it unknown, and never the same.
    pub fn verdict(&self) -> Verdict {
        let fails_on_both = self.base.is_failure() && self.new.is_failure() && !self.is_input();
        Verdict::Unknown(match (self.base, self.new) {
            _ if self.deviated || self.newly_fails() => return Verdict::Differs,
            _ if self.flaky => Doubt::Flaky,
            (_, Outcome::Absent) => Doubt::Removed,
            (_, new) if !new.ran() => Doubt::NotRun,
            _ if self.doubt == Some(Doubt::PassesOnlyUnderCargo) => Doubt::PassesOnlyUnderCargo,
            (base, _) if !base.ran() => Doubt::NoBase,
            _ if fails_on_both => Doubt::FailsOnBoth,
            _ if let Some(doubt) = self.doubt => doubt,
            _ if !self.reached_product => Doubt::NothingRecorded,
            _ => return Verdict::Same,
        })
    }

    /// Whether it is a program's run on an input, which the program may rightly refuse.
    pub fn is_input(&self) -> bool {
        self.id.kind == "input"
    }

    /// What became of it.
    pub fn group(&self) -> Group {
        match (self.base, self.new) {
            _ if self.flaky => Group::Flaky,
            _ if self.newly_fails() => Group::NewlyFailing,
            (_, Outcome::Absent) => Group::Removed,
            (_, new) if !new.ran() => Group::Skipped,
            (_, new) if new.is_failure() => Group::StillFailing,
            (base, _) if base.is_failure() => Group::NewlyPassing,
            _ if self.deviated => Group::Deviating,
            (Outcome::Skipped, _) => Group::Skipped,
            (base, _) if self.added || !base.ran() => Group::Added,
            _ => Group::Unchanged,
        }
    }

    /// Whether the calls of its two runs were compared, wholly or in part.
    pub fn is_compared(&self) -> bool {
        match self.verdict() {
            Verdict::Same => true,
            Verdict::Differs => self.base.ran() && (self.deviated || self.reached_product),
            Verdict::Unknown(doubt) => doubt >= Doubt::SetAside && self.reached_product,
        }
    }

    /// It is a finding even without a root.
    pub fn is_finding(&self) -> bool {
        self.newly_fails()
            || (self.deviated
                && !self.is_intended
                && (self.printed.is_some() || !self.outputs.is_empty()))
    }

    /// As the edit has written it, it fails on the base, and passes now.
    pub fn asks_for_change(&self) -> bool {
        self.may_expect_more && self.base.is_failure() && self.new == Outcome::Passed && !self.flaky
    }

    /// It fails on the new version, always or sometimes, and the base's own test did not.
    pub fn newly_fails(&self) -> bool {
        self.new.is_failure()
            && (self.has_new_text_on_base || !self.base.is_failure())
            && !self.flaky
    }
}

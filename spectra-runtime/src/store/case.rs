//! One test's part of a recording.

use super::error::Malformed;
use super::journal::strands::Placing;
use super::journal::streams::{Capture, Journal, Stream};
use super::journal::tree::Tree;
use super::journal::windows::Window;
use crate::recorder::access::{PRINTED, WITHHELD};
use crate::recorder::hash::{digest, mix};
use crate::recorder::site;
use crate::recorder::wire::lack;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Names a test.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CaseId {
    /// The package's name.
    pub package: String,
    /// The target's name.
    pub target: String,
    /// The target's kind, such as `lib` or `bin`. Two targets can share a name.
    pub kind: String,
    /// The test's name in its target.
    pub name: String,
}

impl std::fmt::Display for CaseId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}::{}::{}", self.package, self.target, self.name)
    }
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Outcome {
    Passed,
    Failed,
    Crashed,
    Timeout,
    Ignored,
    /// Not selected.
    Skipped,
    /// This version has no such test.
    Absent,
}

impl Outcome {
    /// Whether the test ran and did not pass.
    pub fn is_failure(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::Crashed | Outcome::Timeout)
    }

    /// Whether the test was started.
    pub fn ran(self) -> bool {
        self == Outcome::Passed || self.is_failure()
    }
}

/// A test, and its runs on one version.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// Which test.
    pub id: CaseId,
    /// Never empty. The first is the one compared; the others show what is noise.
    pub runs: Vec<Run>,
}

impl Case {
    /// A test of which only the `outcome` is known.
    pub fn unrecorded(id: CaseId, outcome: Outcome) -> Case {
        Case { id, runs: vec![Run::new(outcome, Journal::default())] }
    }

    /// Whether it has passed and failed with one seed. Another seed gives a property test other input,
    /// on which it may rightly end otherwise.
    pub fn is_flaky(&self) -> bool {
        let first = self.first();
        let mut alike = self.runs.iter().filter(|run| run.seed == first.seed);
        alike.any(|run| run.outcome.is_failure() != first.outcome.is_failure())
    }

    /// The run that is compared.
    pub fn first(&self) -> &Run {
        &self.runs[0]
    }
}

/// One run of a test.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// What its random numbers came from.
    pub seed: Option<u64>,
    /// How long it took.
    pub millis: u64,
    /// What the test printed, without the harness's lines.
    pub stdout: String,
    /// The end of its standard error, if it failed or panicked. It is shown, never compared.
    pub stderr: String,
    /// For a program's run on an input: its status, its output and the files that it wrote, by name.
    pub outputs: BTreeMap<String, String>,
    /// For a service: the requests whose calls count. The rest of its life is left out of the tree.
    pub windows: Option<Vec<Window>>,
    /// What a reader should know of how it was recorded.
    pub note: Option<String>,
    /// The tests that ran before it in its process, since it does not pass alone.
    pub after: Vec<String>,
    /// How much was captured.
    pub capture: Capture,
    /// Recording stopped before the test did.
    pub is_cut_short: bool,
    /// Runs with equal digests made the same calls with the same values.
    pub digest: u64,
    /// The keys of the functions that it called, sorted.
    pub called: Vec<String>,
    pub(super) streams: Arc<Vec<Stream>>,
    /// Those of another run, in which values printed themselves.
    pub(super) printed: Arc<Vec<Stream>>,
}

impl Run {
    /// A run that made the calls in `journal`.
    pub fn new(outcome: Outcome, journal: Journal) -> Run {
        let streams = &journal.streams;
        // Shapes and type names share the list with sites. They match no function's key.
        let sites =
            streams.iter().flat_map(Stream::names).filter(|name| name.starts_with(['p', 'd', 't']));
        let mut called: Vec<_> = sites.map(|name| site::key(name).to_owned()).collect();
        called.sort_unstable();
        called.dedup();
        Run {
            outcome,
            seed: None,
            millis: 0,
            stdout: String::new(),
            stderr: String::new(),
            outputs: BTreeMap::new(),
            windows: None,
            note: None,
            after: vec![],
            capture: journal.capture,
            is_cut_short: journal.is_cut_short,
            digest: streams.iter().fold(0, |all, stream| {
                mix(mix(all, digest(&stream.names)), digest(&stream.events))
            }),
            called,
            streams: journal.streams.into(),
            printed: Arc::default(),
        }
    }

    /// Whether `other` ended, printed and called exactly as this run did.
    pub fn is_same_as(&self, other: &Run) -> bool {
        (self.outcome, self.digest, &self.stdout, &self.outputs)
            == (other.outcome, other.digest, &other.stdout, &other.outputs)
    }

    /// Whether it has values that a bold run would read.
    pub fn has_withheld(&self) -> bool {
        self.streams.iter().flat_map(Stream::names).any(|name| name == WITHHELD)
    }

    /// Whether a budget left anything out.
    pub fn is_incomplete(&self) -> bool {
        self.capture.skipped > 0 || self.is_cut_short
    }

    /// The keys of the functions of which a budget skipped calls or values. None where that is not
    /// all that is missing, or where the recorder did not say.
    pub fn skipped_functions(&self) -> Option<BTreeSet<&str>> {
        if !self.is_incomplete() {
            return Some(BTreeSet::new());
        }
        let names = || self.streams.iter().flat_map(Stream::names);
        let keys = BTreeSet::from_iter(names().filter_map(|name| name.strip_prefix(lack::SKIPPED)));
        let is_cut = self.is_cut_short || names().any(|name| name == lack::CUT);
        (!is_cut && !keys.is_empty()).then_some(keys)
    }

    /// Lets go of its calls, where nothing will read them. Its digest still stands for them.
    pub fn forget_calls(&mut self) {
        (self.streams, self.printed) = Default::default();
    }

    /// Takes from `other`, in which values printed themselves, the text of each value that both have.
    pub fn learn_texts(&mut self, other: Run) {
        if other.streams.iter().flat_map(Stream::names).any(|name| name == PRINTED) {
            self.printed = other.streams;
        }
    }

    /// Whether any of its values has a text of its own.
    pub fn has_texts(&self) -> bool {
        !self.printed.is_empty()
    }

    /// Its calls.
    ///
    /// # Errors
    /// Where the bytes do not follow the format.
    pub fn tree(&self) -> Result<Tree, Malformed> {
        self.read(Placing::WhereMade)
    }

    /// The same, with each task where it was first polled. That is the only place that a text
    /// baseline or an older recording has for it.
    ///
    /// # Errors
    /// Where its calls cannot be read.
    pub fn tree_as_polled(&self) -> Result<Tree, Malformed> {
        self.read(Placing::WherePolled)
    }

    fn read(&self, placing: Placing) -> Result<Tree, Malformed> {
        let mut tree = Tree::read(self.streams.clone(), self.windows.as_deref(), placing)?;
        if self.has_texts() {
            tree.printed = Some(Box::new(Tree::read(self.printed.clone(), None, placing)?));
        }
        Ok(tree)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(skipped: u64, names: &[&str]) -> Run {
        let counted = |name: &&str| [&[name.len() as u8], name.as_bytes()].concat();
        let streams =
            vec![Stream { names: names.iter().flat_map(counted).collect(), ..Stream::default() }];
        let capture = Capture { skipped, ..Capture::default() };
        Run::new(Outcome::Passed, Journal { streams, capture, is_cut_short: false })
    }

    #[test]
    fn a_function_counts_as_whole_only_where_the_recorder_says_what_it_skipped() {
        assert_eq!(run(0, &["p1a =n"]).skipped_functions(), Some([].into()));
        let told = ["p1a =n", "p2b =n", "<skipped> 2b"];
        assert_eq!(run(9, &told).skipped_functions(), Some(["2b"].into()));
        assert_eq!(run(9, &told).called, ["1a", "2b"]);
        assert_eq!(run(9, &told[..2]).skipped_functions(), None);
        assert_eq!(run(9, &["<skipped> 2b", "<cut>"]).skipped_functions(), None);
        assert_eq!(Run { is_cut_short: true, ..run(9, &told) }.skipped_functions(), None);
    }
}

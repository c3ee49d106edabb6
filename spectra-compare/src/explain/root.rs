//! A place to report, with its evidence.

use super::difference::{Difference, Text};
use super::example::Example;
use super::lead::Lead;
use super::panic::Panic;
use crate::filter::Accepted;
use crate::locate::{Kind, Reach};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use value_spectra::internal::Function;

/// How sure a root is. Greater is surer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Certainty {
    /// It is the likeliest candidate. [`Root::alternatives`] has the others.
    Suspected,
    /// Its whole input was compared and equal, its result differs, and no callee explains that.
    Observed,
    /// The finding is gone with its edits undone, and stays with the others undone. Only `cargo spectra diff` can say so.
    Confirmed,
}

/// An edit that an experiment undid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Edit {
    pub file: String,
    pub lines: [u32; 2],
    /// The text of its lines in the base version, and in the new one.
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// What points at some lines of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Clue {
    /// With this change, the test ends and prints as on the base. If it `is_whole`, it sees no deviation.
    /// `inputs` has the number of varied inputs that then behave as on the base, and of all that were tried.
    Repair { line: u32, from: String, to: String, is_whole: bool, inputs: Option<[usize; 2]> },
    /// The finding first shows in this commit, where those lines cause it.
    Commit { hash: String, subject: String },
    /// A local first takes another value there.
    Local(Difference),
    /// They ran in the call that deviates, and in no other.
    OnlyHere,
    /// None does: with all its edits undone, the test still deviates.
    Cleared,
    /// They are the last edited lines that ran before the wrong value showed.
    Last,
}

/// A test that passes on the base, and fails on the new version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reproducer {
    /// The file at whose end it belongs, from the workspace's root.
    pub file: String,
    /// Its text.
    pub source: String,
}

/// The edit's own tests ask for a root's change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    /// The labels of those that fail without it.
    pub tests: Vec<String>,
    /// It is why the root does not fail the run.
    pub excuses: bool,
}

/// The upgrade without which a root is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Upgrade {
    pub name: String,
    pub from: String,
    pub to: String,
    /// What undoes it, as lines for a shell. They were run, and the finding was gone.
    pub undo: Vec<String>,
}

/// Another function, whose values show a root's effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Seen {
    pub function: String,
    pub differences: Vec<Difference>,
}

/// Of the calls that show a root, the one with the least is reported. An earlier field counts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clutter {
    /// Reversed, since the call that gets furthest is the best to show.
    reach: Reverse<Reach>,
    is_unseen_by_test: bool,
    shows_end_of_panic: bool,
    is_alike_at_exit: bool,
    length_of_values: usize,
}

/// The part of a caller to look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The last call that both versions made alike, unless the stretch starts at the caller's entry.
    pub after: Option<String>,
    /// The call that differs.
    pub call: String,
}

/// A function where behaviour first changed.
///
/// It displays as a few lines of plain text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Root {
    /// Its path, from the name of its crate.
    pub function: String,
    /// Its file in the new version.
    pub file: String,
    /// A line within it.
    pub line: u32,
    /// What showed it.
    pub kind: Kind,
    /// How far it got.
    pub reach: Reach,
    /// The tests that show it. The values are those of the first.
    pub tests: Vec<String>,
    /// The names and values of its entry state.
    pub input: Vec<(String, String)>,
    /// What differs: at its exit, or for a follower, at the entry of [`Stretch::call`].
    pub differences: Vec<Difference>,
    /// For a follower, where in the function to look.
    pub stretch: Option<Stretch>,
    /// The calls that led to it, outermost first.
    pub via: Vec<String>,
    /// The functions whose results it went on to change, nearest first.
    pub spread: Vec<String>,
    /// For a function that only the new version has, the nearest caller that both have.
    pub shared_caller: Option<String>,
    /// Other roots that would explain the same evidence.
    pub alternatives: Vec<String>,
    /// For an unedited function, what it may owe its change to: an edited constant, type or dependency.
    pub owes: Vec<String>,
    /// Its text in the base version and in the new one. Each is empty where it is not known.
    #[doc(hidden)]
    pub source: [String; 2],
    /// How the deviation spread: pairs of a function and a caller whose result it changed.
    #[doc(hidden)]
    pub spread_edges: Vec<(String, String)>,
    /// What to store so that it is accepted: each deviation that it stands for.
    #[doc(hidden)]
    pub accepts: Vec<Accepted>,
    /// How sure it is.
    pub certainty: Certainty,
    /// The first and the last line to look at, where they are known.
    pub lines: Option<[u32; 2]>,
    /// The fewest edits without which it is gone.
    #[doc(hidden)]
    pub edits: Vec<Edit>,
    /// Other edits without which it is gone too.
    #[doc(hidden)]
    #[serde(default)]
    pub partners: Vec<Edit>,
    /// The destructors that its first test only runs on the base.
    #[doc(hidden)]
    #[serde(default)]
    pub lost_calls: Vec<String>,
    /// The test that showed what undoing those edits does.
    #[doc(hidden)]
    pub undone_in: Option<String>,
    /// Why those lines, unless they are the edits' own.
    #[doc(hidden)]
    pub clue: Option<Clue>,
    /// Where the new version panics.
    #[doc(hidden)]
    pub panic: Option<Panic>,
    /// Where it shows, if the function's own values cannot be compared.
    #[doc(hidden)]
    pub seen_in: Option<Seen>,
    /// Inside a dependency, its `name@version`. [`Self::file`] is then relative to that package.
    #[doc(hidden)]
    pub package: Option<String>,
    /// The upgrade that causes it.
    #[doc(hidden)]
    pub upgrade: Option<Upgrade>,
    /// The call into the dependency that shows it.
    #[doc(hidden)]
    pub call: Option<Example>,
    /// The call that its first test made, where that is of another function.
    #[doc(hidden)]
    pub test_call: Option<Example>,
    /// [`Self::input`], with more of each value.
    #[doc(hidden)]
    #[serde(with = "super::difference::both_forms")]
    pub arguments: Vec<(String, Text)>,
    /// Its calls that differ on other inputs, the shortest first.
    #[doc(hidden)]
    pub other_inputs: Vec<Example>,
    /// At least so many more inputs show it.
    #[doc(hidden)]
    pub more_inputs: usize,
    /// The test that shows it, if no test of the user's does.
    #[doc(hidden)]
    pub reproducer: Option<Reproducer>,
    /// That test, written to expect what the new version does.
    #[doc(hidden)]
    #[serde(default)]
    pub declaring_test: Option<Reproducer>,
    /// Where tests ask for it.
    #[doc(hidden)]
    #[serde(default)]
    pub declaration: Option<Declaration>,
    /// What a search made of it, if it is masked.
    #[doc(hidden)]
    pub lead: Option<Lead>,
    /// Its test ends or prints as wrongly without its edits, so another root matters more.
    #[doc(hidden)]
    pub is_incidental: bool,
    /// It is test code, since no function of the product lies behind what that receives.
    #[doc(hidden)]
    pub is_in_test: bool,
    /// The call whose values it has gives its test nothing else. A later call does.
    #[doc(hidden)]
    #[serde(default)]
    pub is_unseen: bool,
    /// Its whole input was compared, and is equal.
    #[doc(hidden)]
    pub has_same_input: bool,
    /// The values that stand as the base's are those of the new version with its edits undone.
    #[doc(hidden)]
    pub are_values_of_trial: bool,
}

impl Root {
    /// A function, with no evidence yet.
    #[doc(hidden)]
    pub fn at(function: &Function) -> Root {
        Root {
            function: function.path_as(None),
            file: function.file.clone(),
            line: function.line,
            kind: Kind::Container,
            reach: Reach::Masked,
            tests: vec![],
            input: vec![],
            differences: vec![],
            stretch: None,
            via: vec![],
            spread: vec![],
            shared_caller: None,
            alternatives: vec![],
            owes: vec![],
            source: Default::default(),
            spread_edges: vec![],
            accepts: vec![],
            certainty: Certainty::Suspected,
            lines: None,
            edits: vec![],
            partners: vec![],
            lost_calls: vec![],
            undone_in: None,
            clue: None,
            panic: None,
            seen_in: None,
            reproducer: None,
            declaring_test: None,
            declaration: None,
            lead: None,
            package: None,
            upgrade: None,
            call: None,
            test_call: None,
            arguments: vec![],
            other_inputs: vec![],
            more_inputs: 0,
            is_incidental: false,
            is_in_test: function.is_test,
            is_unseen: false,
            has_same_input: false,
            are_values_of_trial: false,
        }
    }

    /// A whole dependency, whose upgrade was shown to be the cause. It has the package's name for a function.
    #[doc(hidden)]
    pub fn in_package(name: &str, package: String, file: String) -> Root {
        let place = Function { path: name.to_owned(), file, line: 1, ..Function::default() };
        Root { package: Some(package), certainty: Certainty::Confirmed, ..Root::at(&place) }
    }

    /// Its evidence, as that of another `function`. Its own becomes the first alternative.
    #[doc(hidden)]
    pub fn moved_to(&self, function: &Function) -> Root {
        let mut moved = Root::at(function);
        moved.stand_for(self);
        let others = std::iter::once(&self.function).chain(&self.alternatives);
        Root {
            alternatives: others.filter(|other| **other != moved.function).cloned().collect(),
            seen_in: self.seen_in.clone().or(Some(Seen::from(self))),
            reach: self.reach,
            tests: self.tests.clone(),
            panic: self.panic.clone(),
            test_call: self.test_call.clone(),
            ..moved
        }
    }

    /// Makes `others` the first of its alternatives.
    #[doc(hidden)]
    pub fn put_first(&mut self, others: Vec<String>) {
        let mut named = BTreeSet::from([self.function.clone()]);
        self.alternatives.splice(..0, others);
        self.alternatives.retain(|function| named.insert(function.clone()));
    }

    /// Whether it is this function of the new version.
    #[doc(hidden)]
    pub fn is_in(&self, function: &Function) -> bool {
        let is_named = function.name().contains('$') || self.function == function.path_as(None);
        function.parent.is_none()
            && (&self.file, self.line) == (&function.file, function.line)
            && is_named
    }

    /// Whether it makes the run exit with 1, where `threshold` is the least reach that can.
    #[doc(hidden)]
    pub fn fails(&self, threshold: Reach) -> bool {
        self.reach >= threshold && !self.is_contained() && !self.is_excused()
    }

    /// Whether tests ask for it, and that is enough.
    #[doc(hidden)]
    pub fn is_excused(&self) -> bool {
        self.declaration.as_ref().is_some_and(|declaration| declaration.excuses)
    }

    /// Notes that these `tests` ask for it, if there are any.
    #[doc(hidden)]
    pub fn declare(&mut self, tests: Vec<String>) {
        self.declaration = (!tests.is_empty()).then_some(Declaration { tests, excuses: false });
    }

    /// Whether a search ran many inputs through it, and none showed it outside.
    #[doc(hidden)]
    pub fn is_contained(&self) -> bool {
        matches!(self.lead, Some(Lead::Contained { .. }))
    }

    /// How much stands in a reader's way.
    #[doc(hidden)]
    pub fn clutter(&self) -> Clutter {
        let inputs = self.input.iter().map(|slot| slot.1.len()).sum::<usize>()
            + self.test_call.as_ref().map_or(0, Example::length);
        Clutter {
            reach: Reverse(self.reach),
            is_unseen_by_test: self.is_unseen,
            shows_end_of_panic: self.differences.iter().any(Difference::is_end_of_panic),
            is_alike_at_exit: self.kind != Kind::Container,
            length_of_values: inputs + 20 * self.differences.len(),
        }
    }

    /// Whether both are one function.
    #[doc(hidden)]
    pub fn is_same_place(&self, other: &Root) -> bool {
        (&self.function, &self.file, self.line) == (&other.function, &other.file, other.line)
    }

    /// Has an acceptance of this root cover `other` too.
    #[doc(hidden)]
    pub fn stand_for(&mut self, other: &Root) {
        let missing = Vec::from_iter(
            other.accepts.iter().filter(|each| !self.accepts.contains(each)).cloned(),
        );
        self.accepts.extend(missing);
        self.call = self.call.take().or_else(|| other.call.clone());
    }

    /// Joins the `roots` that are in one function.
    #[doc(hidden)]
    pub fn each_once(roots: Vec<Root>) -> Vec<Root> {
        let mut kept = Vec::<Root>::new();
        for root in roots {
            match kept.iter_mut().find(|earlier| earlier.is_same_place(&root)) {
                Some(earlier) => earlier.join(root),
                None => kept.push(root),
            }
        }
        kept
    }

    /// Takes in another cause in the same function.
    fn join(&mut self, mut other: Root) {
        if self.declaration.is_some() != other.declaration.is_some() {
            // A slip beside a fix is what the reader has to see.
            if self.declaration.is_some() {
                std::mem::swap(self, &mut other);
            }
            return self.stand_for(&other);
        }
        self.stand_for(&other);
        let missing =
            Vec::from_iter(other.edits.into_iter().filter(|edit| !self.edits.contains(edit)));
        self.edits.extend(missing);
        self.add_tests(other.tests);
        self.reach = self.reach.max(other.reach);
        self.is_incidental &= other.is_incidental;
    }

    /// Adds those of `tests` that it lacks.
    #[doc(hidden)]
    pub fn add_tests(&mut self, tests: impl IntoIterator<Item = String>) {
        let mut known = BTreeSet::from_iter(self.tests.clone());
        self.tests.extend(tests.into_iter().filter(|test| known.insert(test.clone())));
    }

    /// Puts other roots that explain the same values first among its alternatives.
    pub(super) fn add_rivals(&mut self, rivals: Vec<String>) {
        if !rivals.is_empty() {
            self.put_first(rivals);
            self.certainty = Certainty::Suspected;
        }
    }
}

impl From<&Root> for Seen {
    fn from(root: &Root) -> Seen {
        let function =
            root.stretch.as_ref().map_or(&root.function, |stretch| &stretch.call).clone();
        Seen { function, differences: root.differences.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_in_one_function_become_one_with_each_test_once() {
        let mut roots = ["a", "b", "a"].map(|name| Root {
            tests: vec!["first".into()],
            ..Root::at(&Function { path: name.to_owned(), ..Function::default() })
        });
        roots[2].tests.push("second".into());
        let tests =
            Vec::from_iter(Root::each_once(roots.into()).into_iter().map(|root| root.tests));
        assert_eq!(tests, [vec!["first", "second"], vec!["first"]]);
    }

    #[test]
    fn a_masked_root_fails_unless_a_search_found_it_contained() {
        let fails = |lead| Root { lead, ..Root::at(&Function::default()) }.fails(Reach::Masked);
        let leads = [
            None,
            Some(Lead::Surfaced),
            Some(Lead::Unsettled { reason: String::new() }),
            Some(Lead::Contained { inputs: 500 }),
        ];
        assert_eq!(leads.map(fails), [true, true, true, false]);
    }
}

//! Turns a blamed frame into a root with its values, so that the trees can be let go.

use crate::calls::Calls;
use crate::evidence::Evidence;
use crate::identity::{BASE, FunctionId, NEW, Side};
use crate::lead::{Blame, Sign};
use crate::origin::origin;
use crate::result::Place;
use crate::root::{Difference, Kind, Reach, Root, Stretch};
use crate::values::SHOWN_LENGTH;
use crate::verdict::Focus;
use value_spectra::internal::{CallId, Node, digest, mix};

/// One deviation in one test.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// The functions that could have caused it, likeliest first.
    pub suspects: Vec<Suspect>,
    pub reach: Reach,
}

#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    pub function: FunctionId,
    /// The blamed call in the new version, and the call that it made differently.
    pub call: CallId,
    pub follower: Option<CallId>,
    /// With this test's values, and no tests yet.
    pub root: Root,
    /// The root has lost its values.
    pub is_abridged: bool,
}

fn ancestors(calls: &Calls, id: CallId) -> impl Iterator<Item = CallId> {
    std::iter::successors(calls.call(id).parent, |&id| calls.call(id).parent)
}

impl Evidence<'_> {
    /// The path of a call's function. A closure has that of the function that defines it.
    pub fn path(&self, side: Side, id: CallId) -> Option<String> {
        let (calls, identities) = (self.trees()[side], self.differ.identities);
        Some(
            identities
                .function(identities.owner(calls.function(id)?))
                .path_as(calls.tree.site(id).instance.as_deref()),
        )
    }

    /// `behaviour` stands for the other deviations of the same function in this test.
    pub fn suspect(&self, blame: &Blame, spread: &[CallId], behaviour: u64) -> Option<Suspect> {
        let (calls, identities) = (self.trees()[NEW], self.differ.identities);
        let (kind, differences, stretch, until) = match &blame.sign {
            Sign::Exit(differences) => {
                (Kind::Container, differences, None, calls.call(blame.frame[NEW]).end)
            }
            Sign::Call { call, after, differences } => {
                let name = [NEW, BASE].into_iter().find_map(|side| self.path(side, call[side]?))?;
                let stretch =
                    Stretch { after: after.and_then(|id| self.path(NEW, id)), call: name };
                (Kind::Follower, differences, Some(stretch), call[NEW].unwrap_or(0))
            }
        };
        let blamed = differences.first().map_or(blame.frame[NEW], |difference| {
            origin(self, blame.frame, until, &difference.new)
        });
        let function = identities.owner(calls.function(blamed)?);
        let place = Place::from(identities.function(function));
        let is_new = function != identities.owner(calls.function(blame.frame[NEW])?);
        let product = |id: CallId| self.path(NEW, id).filter(|_| !calls.is_test(id));
        let mut via: Vec<_> = ancestors(calls, blamed).filter_map(product).take(100).collect();
        via.reverse();
        let input = calls
            .tree
            .entry(blamed)
            .into_iter()
            .filter(|slot| !matches!(slot.1.root().node(), Node::Unit | Node::Absent));
        let called = digest(stretch.as_ref().map_or("", |stretch| &stretch.call).as_bytes());
        let behaviour = mix(mix(behaviour, called), Difference::digest(differences));
        // A new function that ended before the differing call handed its value back.
        let gave_value = is_new && calls.call(blamed).end <= until;
        let mut differences = differences.clone();
        if gave_value && kind == Kind::Follower {
            differences.truncate(1);
            differences[0].path = "return".to_owned();
        }
        let shared_caller = ancestors(calls, blamed).find(|&id| calls.is_shared(id));
        let root = Root {
            function: self.path(NEW, blamed)?,
            file: place.file,
            line: place.line,
            kind: if gave_value { Kind::Container } else { kind },
            reach: Reach::Structural,
            tests: vec![],
            input: input
                .map(|(name, value)| (name.to_owned(), format!("{:.SHOWN_LENGTH$}", value.root())))
                .collect(),
            differences,
            stretch: stretch.filter(|_| !gave_value),
            via,
            spread: spread.iter().take(100).copied().filter_map(product).collect(),
            shared_caller: shared_caller
                .and_then(|id| self.path(NEW, id))
                .filter(|_| !identities.is_shared(function)),
            alternatives: vec![],
            owes: self.owes(function),
            source: Default::default(),
            spread_edges: vec![],
            behaviours: [(behaviour >> 32) as u32].into(),
        };
        let follower = match &blame.sign {
            Sign::Call { call, .. } => call[NEW],
            Sign::Exit(_) => None,
        };
        Some(Suspect { function, call: blamed, follower, root, is_abridged: false })
    }

    fn owes(&self, function: FunctionId) -> Vec<String> {
        let identities = self.differ.identities;
        let place = |name: &str| {
            identities.catalogs[NEW].constants.iter().find(|constant| constant.name == name)
        };
        let constants = identities.edited_constants(function).filter_map(place);
        let mut causes: Vec<_> = constants
            .map(|constant| {
                format!("{}, edited at {}:{}", constant.name, constant.file, constant.line)
            })
            .collect();
        causes.dedup();
        if causes.is_empty() && !identities.is_edited(function) {
            causes.clone_from(&identities.changed_dependencies);
        }
        causes
    }

    /// The call to run again with a larger budget, if what was skipped could hide the true root.
    pub fn focus(&self, blame: &Blame) -> Option<Focus> {
        let trees = self.trees();
        let is_blurred = |side: Side| {
            let (calls, id) = (trees[side], blame.frame[side]);
            let skipped =
                |id: CallId| calls.call(id).entry.has_skipped || calls.call(id).exit.has_skipped;
            calls.call(id).has_gap
                || calls.call(id).entry.has_skipped
                || calls.tree.children(Some(id)).any(|child| {
                    skipped(child) || (!calls.is_shared(child) && calls.call(child).has_gap)
                })
        };
        let outermost = |side: Side| {
            let (calls, id) = (trees[side], blame.frame[side]);
            let seen_whole = std::iter::once(id)
                .chain(ancestors(calls, id))
                .find(|&id| !calls.call(id).entry.has_skipped);
            focus_on(calls, seen_whole.unwrap_or(id))
        };
        (is_blurred(BASE) || is_blurred(NEW))
            .then(|| Focus { base: outermost(BASE), new: outermost(NEW) })
    }

    /// The test itself, if a budget left anything out.
    pub fn focus_on_test(&self) -> Option<Focus> {
        let trees = self.trees();
        let is_blurred = |calls: &Calls| {
            calls.tree.calls.iter().any(|call| call.has_gap || call.exit.has_skipped)
        };
        let [base, new] =
            trees.map(|calls| (!calls.tree.calls.is_empty()).then(|| focus_on(calls, 0)));
        trees.into_iter().any(is_blurred).then_some(Focus { base: base?, new: new? })
    }
}

/// Names a call to the recorder: its function's key, and which of its recorded calls it is.
fn focus_on(calls: &Calls, id: CallId) -> String {
    let is_earlier = |other: CallId| {
        calls.call(other).site == calls.call(id).site
            && calls.tree.thread(other) == calls.tree.thread(id)
    };
    let site = calls.tree.site(id);
    let instance = site.instance.as_ref().map(|name| format!("@{name}")).unwrap_or_default();
    format!("{}{instance}:{}", site.key, (0..=id).filter(|&other| is_earlier(other)).count())
}

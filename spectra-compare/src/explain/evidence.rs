//! Turns a candidate into a root with its values, so that the trees can be let go.

use super::difference::{Difference, SHOWN_LENGTH};
use super::root::{Root, Stretch};
use crate::locate::{Candidate, Deviation, Reach, Sign};
use crate::pairing::{FunctionId, Functions, Paired};
use crate::side::NEW;
use value_spectra::internal::{CallId, Node};

/// How many callers of a root are kept.
const MAX_CALLERS: usize = 100;

/// One deviation in one test.
#[derive(Clone, Debug)]
pub(crate) struct Explained {
    pub reach: Reach,
    /// For each candidate, likeliest first.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub function: FunctionId,
    /// With this test's values, and no tests yet.
    pub root: Root,
    /// The root has lost its values.
    pub is_abridged: bool,
}

impl Explained {
    /// `outputs` are what differs in the outputs of the test's program.
    pub fn new(
        paired: &Paired<'_>,
        deviation: &Deviation<'_>,
        outputs: &[Difference],
    ) -> Option<Explained> {
        let of = |candidate| evidence(paired, deviation, candidate, outputs);
        let mut evidence: Vec<_> = deviation.candidates.iter().filter_map(of).collect();
        evidence.dedup_by(|later, earlier| later.root.function == earlier.root.function);
        (!evidence.is_empty()).then_some(Explained { reach: deviation.reach, evidence })
    }
}

fn evidence(
    paired: &Paired<'_>,
    deviation: &Deviation<'_>,
    candidate: &Candidate<'_>,
    outputs: &[Difference],
) -> Option<Evidence> {
    let (calls, functions, id) = (paired.trees()[NEW], paired.functions, candidate.call);
    let function = paired.owner(NEW, id)?;
    let product = |id: CallId| paired.path(NEW, id).filter(|_| !calls.is_test(id));
    let mut via: Vec<_> = calls.callers(id).filter_map(product).take(MAX_CALLERS).collect();
    via.reverse();
    let input = calls.tree.entry(id).into_iter();
    let input = input.filter(|slot| !matches!(slot.1.root().node(), Node::Unit | Node::Absent));
    let (differences, stretch) = match &candidate.sign {
        Sign::Exit(changes) => (Difference::all(changes), None),
        Sign::Outputs => (outputs.to_vec(), None),
        Sign::Call { after, changes, .. } => {
            let after = after.and_then(|id| paired.path(NEW, id));
            (Difference::all(changes), Some(Stretch { after, call: candidate.callee(paired)? }))
        }
    };
    let shared_caller = calls
        .callers(id)
        .find(|&id| calls.is_shared(id))
        .filter(|_| !functions.is_shared(function));
    let root = Root {
        function: paired.path(NEW, id)?,
        file: functions.function(function).file.clone(),
        line: functions.function(function).line,
        kind: candidate.kind(),
        reach: deviation.reach,
        tests: vec![],
        input: input
            .map(|(name, value)| (name.to_owned(), format!("{:.SHOWN_LENGTH$}", value.root())))
            .collect(),
        differences,
        stretch,
        via,
        spread: deviation.spread.iter().take(MAX_CALLERS).copied().filter_map(product).collect(),
        shared_caller: shared_caller.and_then(|id| paired.path(NEW, id)),
        alternatives: vec![],
        owes: owes(functions, function),
        source: Default::default(),
        spread_edges: vec![],
        behaviours: [candidate.behaviour].into(),
    };
    Some(Evidence { function, root, is_abridged: false })
}

/// The edited constants that a function names; or, if it has none and is unedited, the dependencies
/// that changed.
fn owes(functions: &Functions<'_>, function: FunctionId) -> Vec<String> {
    let named = |name: &str| {
        functions.catalogs[NEW].constants.iter().find(|constant| constant.name == name)
    };
    let constants = functions.edited_constants(function).filter_map(named);
    let mut causes: Vec<_> = constants
        .map(|each| format!("{}, edited at {}:{}", each.name, each.file, each.line))
        .collect();
    causes.dedup();
    if causes.is_empty() && !functions.is_edited(function) {
        causes.clone_from(&functions.changed_dependencies);
    }
    causes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locate::{Ends, Search, locate};
    use crate::testing::{Scene, call};

    #[test]
    fn a_follower_has_its_input_its_stretch_its_callers_and_what_it_changed() {
        let run = |n: u32| {
            let split =
                call("split").with("total", 9).making([call("check"), call("share").with("by", n)]);
            [call("order").making([split.gives(n)]).gives(n)]
        };
        let root = Scene::new(run(3), run(4)).states(|states| {
            let found = locate(states, Ends::default(), Search::default()).deviations;
            Explained::new(states.paired, &found[0], &[]).unwrap().evidence.remove(0).root
        });
        assert_eq!(root.input, [("total".to_owned(), "9".to_owned())]);
        assert_eq!(
            root.stretch,
            Some(Stretch { after: Some("app::check".into()), call: "app::share".into() })
        );
        assert_eq!([root.via, root.spread], [["app::order"]; 2]);
        assert!(
            matches!(&root.differences[..], [Difference { path, base, new, .. }] if [path, base, new] == ["by", "3", "4"])
        );
    }
}

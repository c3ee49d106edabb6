//! Turns a candidate into a root with its values, so that the trees can be let go.

use super::difference::{Difference, SHOWN_LENGTH, Text, WHOLE_LENGTH, shortened};
use super::example::Example;
use super::panic::Panic;
use super::root::{Certainty, Root, Seen, Stretch};
use crate::change::{CodeChange, FunctionId};
use crate::filter::Accepted;
use crate::locate::{Candidate, Deviation, Kind, Reach, Sign};
use crate::pairing::Paired;
use crate::side::NEW;
use crate::thresholds::{FEW_LINES, MAX_ALTERNATIVES};
use crate::values::{Moment, States};
use std::collections::BTreeSet;
use value_spectra::internal::{CallId, Ending};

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
        states: &States<'_>,
        deviation: &Deviation<'_>,
        outputs: &[Difference],
        panic: Option<&Panic>,
    ) -> Option<Explained> {
        let (first, others) = deviation.candidates.split_first()?;
        let is_seen = |each: &Candidate<'_>| Example::is_seen(states, each.frame);
        let is_first_unseen = deviation.reach == Reach::Observable && !is_seen(first);
        // A later call leads if the test sees what that does, and not what the first does.
        let may_give_way = is_first_unseen && first.call == first.frame[NEW];
        let later = deviation.repeats.iter().find(|each| may_give_way && is_seen(each));
        let later = later.map(|later| Candidate { behaviour: first.behaviour, ..later.clone() });
        let candidates = std::iter::once(later.as_ref().unwrap_or(first)).chain(others);
        let of = |candidate| evidence(states, deviation, candidate, outputs, panic);
        let mut evidence: Vec<_> = candidates.filter_map(of).collect();
        if is_first_unseen && later.is_none() {
            let handed = Example::first_handed(states);
            for Evidence { root, .. } in &mut evidence {
                (root.test_call, root.is_unseen) = (handed.clone().or(root.test_call.take()), true);
            }
        }
        evidence.dedup_by(|later, earlier| later.root.function == earlier.root.function);
        (!evidence.is_empty()).then_some(Explained { reach: deviation.reach, evidence })
    }
}

fn evidence(
    states: &States<'_>,
    deviation: &Deviation<'_>,
    candidate: &Candidate<'_>,
    outputs: &[Difference],
    panic: Option<&Panic>,
) -> Option<Evidence> {
    let paired = states.paired;
    let (calls, code, id) = (paired.trees()[NEW], paired.code, candidate.call);
    let function = paired.owner(NEW, id)?;
    let product = |id: CallId| paired.path(NEW, id).filter(|_| !calls.is_test(id));
    let mut via: Vec<_> = calls.callers(id).filter_map(product).take(MAX_CALLERS).collect();
    via.reverse();
    let arguments = Text::of_state(&calls.tree.entry(id), WHOLE_LENGTH);
    let (differences, stretch) = match &candidate.sign {
        Sign::Exit(changes) => (Difference::all(changes), None),
        Sign::Outputs => (outputs.to_vec(), None),
        Sign::Call { after, changes, .. } => {
            let after = after.and_then(|id| paired.path(NEW, id));
            (Difference::all(changes), Some(Stretch { after, call: candidate.callee(paired)? }))
        }
    };
    let shared_caller =
        calls.callers(id).find(|&id| calls.is_shared(id)).filter(|_| !code.is_shared(function));
    let (path, entry) = (paired.path(NEW, id)?, states.contrast(candidate.frame, Moment::Entry));
    let has_same_input = id == candidate.frame[NEW]
        && !calls.is_closure(id)
        && !entry.is_partial
        && entry.changes.is_empty();
    let mut root = Root {
        function: path.clone(),
        kind: candidate.kind(),
        reach: deviation.reach,

        input: arguments
            .iter()
            .map(|(name, value)| (name.clone(), shortened(&value.fields, SHOWN_LENGTH)))
            .collect(),
        differences,
        stretch,
        via,
        spread: deviation.spread.iter().take(MAX_CALLERS).copied().filter_map(product).collect(),
        shared_caller: shared_caller.and_then(|id| paired.path(NEW, id)),
        alternatives: alternatives(paired, candidate, panic),
        owes: outside_causes(code, function),
        accepts: vec![Accepted {
            function: path,
            behaviours: [candidate.behaviour].into(),
            edit: None,
        }],
        panic: panic
            .filter(|_| {
                deviation.reach == Reach::Observable || calls.call(id).ending == Ending::Panicked
            })
            .cloned(),
        has_same_input,
        call: Some(candidate.frame)
            .filter(|_| !code.catalogs[NEW].included.is_empty())
            .and_then(|frame| Example::into_dependency(states, frame)),
        test_call: Example::from_test(states, candidate.frame),
        arguments,
        ..Root::at(code.function(function))
    };
    let is_alike = |other: &&Candidate<'_>| {
        other.kind() == candidate.kind() && paired.owner(NEW, other.frame[NEW]) == Some(function)
    };
    root.other_inputs.extend(deviation.repeats.iter().filter(is_alike).map(|other| Example {
        function: root.function.clone(),
        input: Text::of_state(&calls.tree.entry(other.call), WHOLE_LENGTH),
        differences: Difference::all(other.sign.changes()),
    }));
    root.test_call
        .take_if(|outer| outer.function == root.function && outer.input == root.arguments);
    let is_panicking =
        |panic: &&Panic| panic.function(code.catalogs[NEW]).is_some_and(|own| root.is_in(own));
    root.lines = root
        .panic
        .as_ref()
        .filter(is_panicking)
        .map(|panic| [panic.line; 2])
        .or_else(|| edited_lines(code, function));
    let is_plain = matches!(candidate.sign, Sign::Exit(_))
        && deviation.candidates.len() == 1
        && !calls.call(id).has_gap;
    if has_same_input && is_plain && !hides_callee(paired, id) {
        (root.certainty, root.alternatives) = (Certainty::Observed, vec![]);
    }
    // The base has no such function, so the values are those of the call that it is compared in.
    if paired.owner(NEW, candidate.frame[NEW]) != Some(function) {
        let function =
            candidate.callee(paired).or_else(|| paired.path(NEW, candidate.frame[NEW]))?;
        root.seen_in = Some(Seen { function, differences: std::mem::take(&mut root.differences) });
        (root.kind, root.stretch) = (Kind::Container, None);
    }
    Some(Evidence { function, root, is_abridged: false })
}

/// Whether a call made another of changed code that could not be compared, and so may explain it.
fn hides_callee(paired: &Paired<'_>, id: CallId) -> bool {
    let calls = paired.trees()[NEW];
    let is_hidden = |callee: CallId| {
        !calls.is_shared(callee)
            || (calls.may_have_changed(callee) && calls.call(callee).exit.is_partial)
    };
    calls
        .tree
        .children(Some(id))
        .any(|callee| !calls.is_test(callee) && !calls.is_closure(callee) && is_hidden(callee))
}

/// The changed functions that could explain a candidate too: one that panics, those that it calls,
/// the latest first, and those that call it.
fn alternatives(
    paired: &Paired<'_>,
    candidate: &Candidate<'_>,
    panic: Option<&Panic>,
) -> Vec<String> {
    let (calls, id) = (paired.trees()[NEW], candidate.call);
    let until = if let Sign::Call { call: [_, Some(callee)], .. } = candidate.sign {
        callee + 1
    } else {
        calls.call(id).end
    };
    let callees = Vec::from_iter(calls.passed(Some(id)).filter(|&callee| callee < until));
    let (added, kept): (Vec<_>, Vec<_>) =
        callees.into_iter().rev().partition(|&callee| !calls.is_shared(callee));
    let (new_callers, callers): (Vec<_>, Vec<_>) =
        calls.callers(id).take(MAX_CALLERS).partition(|&caller| caller >= candidate.frame[NEW]);
    let near = [new_callers, added, kept, callers]
        .concat()
        .into_iter()
        .filter(|&other| calls.may_have_changed(other) && !calls.is_test(other));
    let panicking = panic
        .and_then(|panic| panic.function(paired.code.catalogs[NEW]))
        .map(|function| function.path_as(None));
    let (mut sites, mut paths) = (BTreeSet::new(), BTreeSet::from_iter(paired.path(NEW, id)));
    let near = near
        .filter(|&other| sites.insert(calls.call(other).site))
        .filter_map(|other| paired.path(NEW, other));
    panicking
        .into_iter()
        .chain(near)
        .filter(|path| paths.insert(path.clone()))
        .take(MAX_ALTERNATIVES)
        .collect()
}

/// From a function's first edited line to its last, if those are few.
fn edited_lines(code: &CodeChange<'_>, function: FunctionId) -> Option<[u32; 2]> {
    let sources = code.sources(function);
    let [base, new] =
        sources.each_ref().map(|source| Vec::from_iter(source.lines().map(str::trim)));
    let before = base.iter().zip(&new).take_while(|pair| pair.0 == pair.1).count();
    let after = base[before..]
        .iter()
        .rev()
        .zip(new[before..].iter().rev())
        .take_while(|pair| pair.0 == pair.1)
        .count();
    let [first, last] = [before, (new.len() - after).saturating_sub(1).max(before)]
        .map(|at| code.function(function).line + at as u32);
    (code.is_edited(function) && !base.is_empty() && before < new.len() && last - first < FEW_LINES)
        .then_some([first, last])
}

/// The edited constants that a function names; or, if it has none and is unedited, the dependencies
/// that changed.
fn outside_causes(code: &CodeChange<'_>, function: FunctionId) -> Vec<String> {
    let named =
        |name: &str| code.catalogs[NEW].constants.iter().find(|constant| constant.name == name);
    let constants = code.edited_constants(function).filter_map(named);
    let mut causes: Vec<_> = constants
        .map(|each| format!("{}, edited at {}:{}", each.name, each.file, each.line))
        .collect();
    causes.dedup();
    if causes.is_empty() && !code.is_edited(function) {
        causes.clone_from(&code.changed_dependencies);
    }
    if causes.is_empty() && code.function(function).is_test {
        causes.extend(code.untraced.clone());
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
            Explained::new(states, &found[0], &[], None).unwrap().evidence.remove(0).root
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

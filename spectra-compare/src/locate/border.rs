//! Decides whether a value that differs in test code is the product's doing, or came from outside.

use crate::pairing::Calls;
use crate::side::{BASE, NEW};
use crate::values::{Change, Observed, Reading, States};
use std::collections::BTreeSet;
use value_spectra::internal::CallId;

/// By these names, code starts a program. One that loses its environment on the way, as through
/// `env -i` or `sudo`, runs edited code without being recorded.
const PROGRAM_STARTERS: [&str; 3] = ["Command", "cmd", "cargo_bin_cmd"];

/// What test code receives differently from the product, first things first. From the call
/// `other_input` on, the test itself hands the product other values.
pub(crate) fn observed<'t>(states: &States<'t>, other_input: Option<CallId>) -> Vec<Observed<'t>> {
    let (code, trees) = (states.paired.code, states.paired.trees());
    let tests_agree = trees.iter().all(|calls| {
        let tests = calls.ids().filter(|&id| calls.is_test(id));
        let functions = BTreeSet::from_iter(tests.filter_map(|id| calls.function(id)));
        functions.into_iter().all(|function| code.does_the_same(function))
    });
    // A test runs an edited macro or constant by naming it.
    let first_changed = trees[NEW].ids().find(|&id| trees[NEW].may_have_changed(id));
    let may_start_program = PROGRAM_STARTERS.iter().any(|name| code.catalogs[NEW].may_name(name));
    let may_run_unseen =
        code.untraced.is_some() || (may_start_program && code.ids().any(|id| code.is_edited(id)));
    if !tests_agree || (first_changed.is_none() && !may_run_unseen) {
        return vec![];
    }
    let mut found = states.observed();
    let is_from_outside = |first: &Observed<'_>| {
        let may_have_written = first_changed.is_some_and(|id| id < first.position);
        let runs_product = trees[NEW].ids().any(|id| !trees[NEW].is_test(id));
        // A test may read a fixture that was edited, or the sources themselves.
        (first.follows_file && (code.has_other_data() || !runs_product))
            || (first.is_from_file && !may_have_written)
            || other_input.is_some_and(|id| id < first.position)
    };
    if found.first().is_some_and(is_from_outside) {
        return vec![];
    }
    found.extend(dropped_call(states));
    found
}

/// The methods of test code that the product calls only for their effect, such as a mock's `send`.
fn notified(calls: &Calls) -> impl Iterator<Item = CallId> {
    calls.ids().filter(|&id| {
        calls.is_test(id)
            && !calls.is_closure(id)
            && calls.call(id).parent.is_some_and(|caller| !calls.is_test(caller))
            && calls.says_nothing(id)
    })
}

/// Such a method that one version calls in every run, and the other in none.
fn dropped_call<'t>(states: &States<'t>) -> Option<Observed<'t>> {
    let (paired, trees) = (states.paired, states.paired.trees());
    let is_called = |calls: &Calls, function| calls.ids().any(|id| calls.function(id) == function);
    [BASE, NEW].into_iter().find_map(|side| {
        let mut tried = BTreeSet::new();
        let id = notified(trees[side]).find(|&id| {
            let function = trees[side].function(id);
            let is_steady = |other: usize| {
                let version = &paired.versions[other];
                let mut runs =
                    version.reruns.iter().map(|rerun| &rerun.calls).chain([&version.calls]);
                runs.all(|calls| is_called(calls, function) == (other == side))
            };
            // Without a clone there is no drop, which is no change.
            trees[side].is_shared(id)
                && tried.insert(function)
                && function.is_some_and(|each| paired.code.function(each).name() != "drop")
                && [BASE, NEW].into_iter().all(is_steady)
        })?;
        let said = |each| if each == side { "<called>" } else { "<not called>" };
        let sides = [BASE, NEW].map(|each| Reading::Steady(said(each).to_owned()));
        Some(Observed {
            changes: vec![Change::new(&format!("`{}`", paired.path(side, id)?), sides)],
            frame: trees.iter().all(|calls| !calls.ids().is_empty()).then_some([0, 0]),
            position: 0,
            is_from_file: false,
            follows_file: false,
        })
    })
}

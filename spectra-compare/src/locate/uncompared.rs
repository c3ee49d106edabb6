//! The changed functions of which it cannot be said that they made no difference.

use crate::change::FunctionId;
use crate::pairing::Paired;
use crate::side::NEW;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use value_spectra::internal::CallId;

/// Those with a call that is `unjudged`; or that lies in an `unpaired` one, and that the base never
/// made with the same values.
pub(super) fn uncompared(
    paired: &Paired<'_>,
    unpaired: &[CallId],
    unjudged: &[CallId],
) -> BTreeSet<FunctionId> {
    let [base, new] = paired.trees();
    let changed = base.ids().filter(|&id| !unpaired.is_empty() && base.may_have_changed(id));
    let known: FxHashSet<_> = changed.map(|id| (base.key(id), base.call(id).exit.hash)).collect();
    let is_changed =
        |&id: &CallId| new.is_shared(id) && new.may_have_changed(id) && !new.is_closure(id);
    let inside = unpaired.iter().flat_map(|&top| top..new.call(top).end).filter(is_changed);
    let alone = inside.filter(|&id| !known.contains(&(new.key(id), new.call(id).exit.hash)));
    let mut sites = FxHashSet::default();
    let calls = alone.chain(unjudged.iter().copied().filter(is_changed));
    calls
        .filter(|&id| sites.insert(new.call(id).site))
        .filter_map(|id| paired.owner(NEW, id))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::locate::{Ends, Search, locate};
    use crate::testing::{Scene, call};

    #[test]
    fn a_call_with_other_input_or_a_result_of_another_type_was_not_compared() {
        let base = [
            call("same").with("n", 1).gives(1),
            call("fed").with("n", 1).gives(1),
            call("retyped").gives(1),
        ];
        let new = [
            call("same").with("n", 1).gives(1),
            call("fed").with("n", 2).gives(1),
            call("retyped").gives("one"),
        ];
        let names = Scene::new(base, new).edited(["same", "fed", "retyped"]).states(|states| {
            let found = locate(states, Ends::default(), Search::default()).uncompared;
            std::collections::BTreeSet::from_iter(
                found.into_iter().map(|id| states.paired.code.function(id).name().to_owned()),
            )
        });
        assert_eq!(Vec::from_iter(names), ["fed", "retyped"]);
    }
}

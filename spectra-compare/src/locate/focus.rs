//! Where a larger budget could show a better candidate.

use crate::pairing::{Calls, Paired};
use crate::side::{BASE, NEW, Pair, Side};
use value_spectra::internal::CallId;

/// The call on each side that should get a larger budget, as the recorder names it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Focus {
    pub base: String,
    pub new: String,
}

/// The innermost call around `frame` whose entry is known, if anything in the frame was left out.
pub(super) fn on(paired: &Paired<'_>, frame: Pair) -> Option<Focus> {
    let trees = paired.trees();
    let is_blurred = |side: Side| {
        let (calls, id) = (trees[side], frame[side]);
        let hides = |child: CallId| {
            let call = calls.call(child);
            call.entry.has_skipped
                || call.exit.has_skipped
                || (!calls.is_shared(child) && call.has_gap)
        };
        calls.call(id).has_gap
            || calls.call(id).entry.has_skipped
            || calls.tree.children(Some(id)).any(hides)
    };
    let around = |side: Side| {
        let (calls, id) = (trees[side], frame[side]);
        let mut outward = std::iter::once(id).chain(calls.callers(id));
        name(calls, outward.find(|&id| !calls.call(id).entry.has_skipped).unwrap_or(id))
    };
    (is_blurred(BASE) || is_blurred(NEW)).then(|| Focus { base: around(BASE), new: around(NEW) })
}

/// The test itself, if a budget left anything out.
pub(super) fn on_test(paired: &Paired<'_>) -> Option<Focus> {
    let trees = paired.trees();
    let is_blurred =
        |calls: &Calls| calls.tree.calls.iter().any(|call| call.has_gap || call.exit.has_skipped);
    let [base, new] = trees.map(|calls| (!calls.ids().is_empty()).then(|| name(calls, 0)));
    trees.into_iter().any(is_blurred).then_some(Focus { base: base?, new: new? })
}

/// Its function's key, and which of that function's recorded calls it is.
fn name(calls: &Calls, id: CallId) -> String {
    let is_alike = |&other: &CallId| {
        calls.call(other).site == calls.call(id).site
            && calls.tree.thread(other) == calls.tree.thread(id)
    };
    let site = calls.tree.site(id);
    let instance = site.instance.as_ref().map(|name| format!("@{name}")).unwrap_or_default();
    format!("{}{instance}:{}", site.key, (0..=id).filter(is_alike).count())
}

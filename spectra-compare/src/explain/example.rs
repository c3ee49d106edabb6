//! One call, with its input and what it gave on each version.

use super::difference::{Difference, Text, WHOLE_LENGTH};
use crate::experiment::{Divergence, partner};
use crate::side::{BASE, NEW, Pair, Side};
use crate::values::{Moment, States};
use serde::{Deserialize, Serialize};
use value_spectra::internal::CallId;

/// A call that both versions made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Example {
    pub function: String,
    #[serde(with = "super::difference::both_forms")]
    pub input: Vec<(String, Text)>,
    pub differences: Vec<Difference>,
}

impl Example {
    fn new(states: &States<'_>, pair: Pair) -> Option<Example> {
        let (paired, exit) = (states.paired, states.contrast(pair, Moment::Exit));
        Some(Example {
            function: paired
                .path(NEW, pair[NEW])
                .filter(|own| Some(own) == paired.path(BASE, pair[BASE]).as_ref())?,
            input: Text::of_state(&paired.trees()[NEW].tree.entry(pair[NEW]), WHOLE_LENGTH),
            differences: Difference::all(if exit.changes.is_empty() {
                &exit.shown
            } else {
                &exit.changes
            }),
        })
    }

    /// The outermost call of a recorded dependency around `frame`, if its exit differs.
    pub(super) fn into_dependency(states: &States<'_>, frame: Pair) -> Option<Example> {
        let paired = states.paired;
        let outermost = |side: Side| {
            let is_foreign = |&id: &CallId| {
                let file = paired.owner(side, id).map(|own| &paired.code.function(own).file);
                file.is_some_and(|file| paired.code.catalogs[side].package_of(file).is_some())
            };
            outwards(states, frame, side).filter(is_foreign).last()
        };
        Example::new(states, [outermost(BASE)?, outermost(NEW)?])
            .filter(|found| !found.differences.is_empty())
    }

    /// The call around `frame` that the test itself made.
    pub(super) fn from_test(states: &States<'_>, frame: Pair) -> Option<Example> {
        let [base, new] = [BASE, NEW].map(|side| made_by_test(states, frame, side));
        Example::new(states, [base?, new?])
            .filter(|found| !(found.input.is_empty() && found.differences.is_empty()))
    }

    /// The first call that hands test code another value.
    pub(super) fn first_handed(states: &States<'_>) -> Option<Example> {
        let base = Divergence::first_handed(states, false)?;
        let pair = [base, partner(states.paired.trees(), base)?];
        let mut example = Example::new(states, pair)?;
        example.differences = Difference::all(&states.public_contrast(pair, Moment::Exit).changes);
        (!example.differences.is_empty()).then_some(example)
    }

    /// Whether the call around `frame` that the test itself made gives that another value.
    pub(super) fn is_seen(states: &States<'_>, frame: Pair) -> bool {
        let [base, new] = [BASE, NEW].map(|side| made_by_test(states, frame, side));
        base.zip(new).is_some_and(|pair| states.differ_in_public(pair.into(), Moment::Exit))
    }

    /// How much there is to read.
    pub(super) fn length(&self) -> usize {
        self.input.iter().map(|slot| slot.1.fields.len()).sum()
    }
}

fn made_by_test(states: &States<'_>, frame: Pair, side: Side) -> Option<CallId> {
    outwards(states, frame, side).filter(|&id| !states.paired.trees()[side].is_test(id)).last()
}

/// One side of `frame`, and then its callers.
fn outwards<'t>(states: &States<'t>, frame: Pair, side: Side) -> impl Iterator<Item = CallId> + 't {
    std::iter::once(frame[side]).chain(states.paired.trees()[side].callers(frame[side]))
}

//! What a root inside a dependency has beyond any other.

use super::difference::{Difference, SHOWN_LENGTH};
use crate::side::{BASE, NEW, Pair};
use crate::values::{Moment, States};
use serde::Serialize;

/// The call from the workspace's code into a dependency, with what it gave on each version.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Crossing {
    pub function: String,
    pub input: Vec<(String, String)>,
    pub differences: Vec<Difference>,
}

/// The upgrade without which a root is gone.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Upgrade {
    pub name: String,
    pub from: String,
    pub to: String,
    /// What undoes it, as lines for a shell. They were run, and the finding was gone.
    pub undo: Vec<String>,
}

/// The outermost call of a recorded dependency around `frame`, if its exit differs.
pub(super) fn crossing(states: &States<'_>, frame: Pair) -> Option<Crossing> {
    let (paired, trees) = (states.paired, states.paired.trees());
    let outermost = |side: usize| {
        let is_foreign = |id: &_| {
            paired.owner(side, *id).is_some_and(|own| {
                paired.functions.catalogs[side]
                    .package_of(&paired.functions.function(own).file)
                    .is_some()
            })
        };
        std::iter::once(frame[side])
            .chain(trees[side].callers(frame[side]))
            .filter(is_foreign)
            .last()
    };
    let pair = [outermost(BASE)?, outermost(NEW)?];
    let exit = states.contrast(pair, Moment::Exit);
    let differences =
        Difference::all(if exit.changes.is_empty() { &exit.shown } else { &exit.changes });
    let input = trees[NEW]
        .tree
        .entry(pair[NEW])
        .into_iter()
        .map(|(name, value)| (name.to_owned(), format!("{:.SHOWN_LENGTH$}", value.root())));
    Some(Crossing { function: paired.path(NEW, pair[NEW])?, input: input.collect(), differences })
        .filter(|found| !found.differences.is_empty())
}

//! Compares the values that test code received, each with the one from the same expression. They
//! show what no recorded call does: derived and generated code, macros, other threads and programs.
//! A file that was written counts as such a value.

use super::change::{Change, RESULT, Reading};
use super::contrast::States;
use super::fields::Changes;
use super::variation::{Variation, in_steady_words};
use crate::change::FunctionId;
use crate::pairing::Calls;
use crate::side::{BASE, NEW, Pair, Side};
use std::collections::BTreeMap;
use value_spectra::internal::{CallId, Node, Observation};

/// So many expressions that differ are looked at.
const MAX_EXPRESSIONS: usize = 16;

/// Where values are received.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'t> {
    /// A function of test code, and the number of an expression in it.
    Expression(FunctionId, &'t str),
    /// The name of a file that was written.
    File(String),
}

/// The values of each place in one run, by their indexes among its observations.
type Received<'t> = BTreeMap<Place<'t>, Vec<usize>>;

/// An expression of test code that has another value on the new version.
pub(crate) struct Observed<'t> {
    /// Their paths start with the expression's text in backticks, or with `file` and a name.
    pub changes: Vec<Change<'t>>,
    /// The calls of test code that have it.
    pub frame: Option<Pair>,
    /// How many calls of the new version came before it.
    pub position: CallId,
    /// The expression reads a file.
    pub is_from_file: bool,
    /// It does, or an earlier one.
    pub follows_file: bool,
}

/// What a site says: the key of its function, its number, and where its value comes from.
fn parts<'t>(calls: &'t Calls, observation: &Observation) -> Option<[&'t str; 3]> {
    let site = calls.tree.sites[observation.site as usize].instance.as_ref()?;
    Vec::from_iter(site.split('.')).try_into().ok()
}

fn comes_from(calls: &Calls, observation: &Observation, origin: &str) -> bool {
    parts(calls, observation).is_some_and(|parts| parts[2] == origin)
}

/// The name of the file that an observation is of.
fn file_name(calls: &Calls, observation: &Observation) -> Option<String> {
    let value =
        comes_from(calls, observation, "written").then(|| calls.tree.observed(observation))??;
    let Node::Text(name) = value.root().children().next()?.node() else { return None };
    Some(String::from_utf8_lossy(name).into())
}

/// A file's name without what may be random: any number, and all of one of `tempfile`'s.
fn steady_name(name: &str) -> String {
    let mut letters =
        Vec::from_iter(name.chars().map(|each| if each.is_ascii_digit() { '#' } else { each }));
    letters.dedup_by(|next, last| [*next, *last] == ['#'; 2]);
    if name.starts_with(".tmp") { ".tmp".to_owned() } else { String::from_iter(letters) }
}

/// The product may call a callback more or less often, to no effect.
fn is_in_callback(calls: &Calls, observation: &Observation) -> bool {
    let mut around = observation.parent.into_iter().flat_map(|id| calls.callers(id));
    around.any(|id| !calls.is_test(id))
}

impl<'t> States<'t> {
    fn received(&self, side: Side, calls: &'t Calls) -> Received<'t> {
        let (mut received, mut files) = (Received::new(), BTreeMap::new());
        for (index, observation) in calls.tree.observations.iter().enumerate() {
            if let Some([key, number, _]) = parts(calls, observation)
                && let Some(function) = self.paired.code.id(side, key)
            {
                received.entry(Place::Expression(function, number)).or_default().push(index);
            } else if let Some(name) = file_name(calls, observation) {
                // What it holds in the end counts, and not in how many steps it was written.
                files.insert(name, index);
            }
        }
        let mut files = Vec::from_iter(files);
        // Random names say nothing of the order.
        files.sort_by_cached_key(|(name, index)| {
            ((!name.starts_with(".tmp")).then(|| name.clone()), *index)
        });
        for (name, index) in files {
            received.entry(Place::File(steady_name(&name))).or_default().push(index);
        }
        received
    }

    /// The expressions whose values differ, and not between the runs of one version, in their order.
    pub fn observed(&self) -> Vec<Observed<'t>> {
        let trees = self.paired.trees();
        let firsts = [BASE, NEW].map(|side| self.received(side, trees[side]));
        let hash = |side: Side, index: usize| trees[side].tree.observations[index].state.hash;
        let mut differing = Vec::new();
        for (place, new) in &firsts[NEW] {
            let Some(base) = firsts[BASE].get(place) else { continue };
            // Threads may come by in any order.
            let [before, now] = [(BASE, base), (NEW, new)].map(|(side, all)| {
                let threads = all.iter().map(|&at| trees[side].tree.observations[at].parent);
                let mut hashes = Vec::from_iter(all.iter().map(|&at| hash(side, at)));
                if threads.flatten().any(|id| trees[side].tree.thread(id) > 0) {
                    hashes.sort_unstable();
                }
                hashes
            });
            if before != now {
                let parting = base.iter().zip(new).find(|(a, b)| hash(BASE, **a) != hash(NEW, **b));
                differing.push((*parting.map_or(&new[new.len() - 1], |pair| pair.1), place));
            }
        }
        differing.sort_unstable();
        let mut reruns = Vec::new();
        for side in [BASE, NEW].into_iter().filter(|_| !differing.is_empty()) {
            let calls = self.paired.versions[side].reruns.iter().map(|rerun| &rerun.calls);
            reruns.extend(calls.map(|calls| (side, calls, self.received(side, calls))));
        }
        let judged = differing.into_iter().filter_map(|(_, place)| {
            let others = reruns.iter().map(|(side, calls, all)| (*side, *calls, all.get(place)));
            self.at_place(place, firsts.each_ref().map(|all| &all[place][..]), others)
        });
        judged.take(MAX_EXPRESSIONS).collect()
    }

    /// Compares the values that one place had in the first runs, given those of the `reruns`.
    fn at_place<'r>(
        &self,
        place: &Place<'t>,
        taken: [&[usize]; 2],
        reruns: impl Iterator<Item = (Side, &'t Calls, Option<&'r Vec<usize>>)>,
    ) -> Option<Observed<'t>> {
        let trees = self.paired.trees();
        let at = |side: Side, nth: usize| &trees[side].tree.observations[taken[side][nth]];
        let text = trees[NEW].tree.sites[at(NEW, 0).site as usize].slots.first()?;
        let (function, text) = match place {
            Place::Expression(function, _) => {
                (Some(*function), format!("`{}`", text.1.replace('\u{a0}', " ")))
            }
            Place::File(name) => {
                (at(NEW, 0).parent.and_then(|id| trees[NEW].function(id)), format!("file {name}"))
            }
        };
        let set_aside = || self.noise.borrow_mut().extend(function.map(|id| (id, text.clone())));
        let mut variations = Vec::new();
        for (side, calls, others) in reruns {
            let Some(others) = others.filter(|others| others.len() == taken[side].len()) else {
                set_aside();
                return None;
            };
            for (&own, &other) in taken[side].iter().zip(others) {
                let changes = self.between([(trees[side], own), (calls, other)]);
                variations.extend(Variation::all(side, changes));
            }
        }
        let counts = taken.map(<[_]>::len);
        let may_repeat =
            is_in_callback(trees[NEW], at(NEW, 0)) || *place == Place::File(".tmp".into());
        if counts[BASE] != counts[NEW] && may_repeat {
            return None;
        }
        let [first_measure, first_file] = ["measure", "file"].map(|origin| {
            trees[NEW]
                .tree
                .observations
                .iter()
                .position(|each| comes_from(trees[NEW], each, origin))
        });
        let follows =
            |nth: usize, first: Option<usize>| first.is_some_and(|first| first <= taken[NEW][nth]);
        let steady = |nth: usize, change: Change<'t>| {
            let varies = variations.iter().any(|variation| change.overlaps(&variation.path));
            let left = match varies {
                // With several values, it is not known which of them a rerun's words belong to.
                true if counts != [1, 1] || !self.differ.tolerance.ran_in_turns => None,
                true => in_steady_words(&change, &variations),
                false => Some(change).filter(|change| {
                    self.is_callers_business(place, change, follows(nth, first_measure))
                }),
            };
            if varies || left.is_none() {
                set_aside();
            }
            left
        };
        let shared = counts[BASE].min(counts[NEW]);
        let mut values = (0..shared).map(|nth| {
            let pair = [BASE, NEW].map(|side| (trees[side], taken[side][nth]));
            let found = self.between(pair).found.into_iter();
            (nth, Vec::from_iter(found.filter_map(|change| steady(nth, change))))
        });
        let (nth, mut changes) = values.find(|found| !found.1.is_empty()).or_else(|| {
            let times = counts.map(|count| Reading::Steady(format!("<reached {count} times>")));
            let is_counted = counts[BASE] != counts[NEW] && !follows(shared - 1, first_measure);
            is_counted.then(|| (shared - 1, vec![Change::new(RESULT, times)]))
        })?;
        for change in &mut changes {
            (change.path, change.around) = (change.path.replacen(RESULT, &text, 1), None);
        }
        let in_test = |side: Side| {
            let around =
                std::iter::successors(at(side, nth).parent, |&id| trees[side].call(id).parent);
            around.chain(trees[side].ids().take(1)).find(|&id| trees[side].is_test(id))
        };
        Some(Observed {
            changes,
            frame: in_test(BASE).zip(in_test(NEW)).map(Into::into),
            position: at(NEW, nth).position,
            is_from_file: comes_from(trees[NEW], at(NEW, nth), "file"),
            follows_file: follows(nth, first_file),
        })
    }

    /// A size, a hash, a rounded time, a private field or a line's number can be steady, and still differ
    /// for no reason that a caller knows.
    fn is_callers_business(
        &self,
        place: &Place<'t>,
        change: &Change<'t>,
        follows_measure: bool,
    ) -> bool {
        match change.sides[NEW].value().map(|value| value.node()) {
            Some(Node::Unsigned(_) | Node::F32(_) | Node::F64(_)) => !follows_measure,
            Some(Node::Text(_) | Node::Debug { .. }) => {
                !(matches!(place, Place::Expression(..)) && self.is_private_debug(change))
                    && in_steady_words(change, &[]).is_some()
            }
            _ => true,
        }
    }

    /// Whether two strings are `Debug` texts that differ only in private fields.
    fn is_private_debug(&self, change: &Change<'t>) -> bool {
        let nodes = change.sides.each_ref().map(|side| side.value().map(|value| value.node()));
        let [Some(Node::Text(base)), Some(Node::Text(new))] = nodes else { return false };
        self.differ.outside().differs_only_in_private([base, new])
    }

    /// Compares two observations, each given by its run and its index, as a function's results.
    fn between(&self, pair: [(&'t Calls, usize); 2]) -> Changes<'t> {
        let mut changes = Changes::default();
        let [base, new] = pair.map(|(calls, index)| (calls, &calls.tree.observations[index]));
        let is_file = comes_from(new.0, new.1, "written");
        if { base.1.state.hash } != { new.1.state.hash }
            && let [Some(base), Some(new)] =
                [base, new].map(|(calls, each)| calls.tree.observed(each))
        {
            let differ = self.differ.outside();
            // Of a file, the name is left out.
            let parts = [&base, &new].map(|value| match is_file {
                true => {
                    Vec::from_iter(value.root().children().skip(1).map(|part| value.part(part)))
                }
                false => vec![value.clone()],
            });
            for (base, new) in parts[BASE].iter().zip(&parts[NEW]) {
                differ.value(RESULT, [base, new], &mut changes);
            }
        }
        changes
    }
}

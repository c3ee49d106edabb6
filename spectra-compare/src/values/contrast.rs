//! What differs between two calls, once noise is taken out.

use super::across_runs::AcrossRuns;
use super::change::{Change, RESULT, Reading};
use super::fields::{Changes, Differ};
use super::tolerance::Tolerance;
use super::variation::{Variation, in_steady_words};
use crate::change::FunctionId;
use crate::pairing::{Calls, Paired, Twin};
use crate::side::{BASE, NEW, Pair, Side};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use value_spectra::internal::{Call, Ending, State};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Entry,
    Exit,
}

impl Moment {
    pub fn of(self, call: &Call) -> &State {
        match self {
            Moment::Entry => &call.entry,
            Moment::Exit => &call.exit,
        }
    }
}

/// How two states compare. They are equal only where nothing differs and nothing is unknown.
#[derive(Default)]
pub(crate) struct Contrast<'t> {
    pub changes: Vec<Change<'t>>,
    /// Changes that only a type's own formatting shows.
    pub shown: Vec<Change<'t>>,
    /// Some part is unknown: opaque, skipped, noisy, or of a changed type.
    pub is_partial: bool,
    pub is_noisy: bool,
}

/// The functions, each with a path in its state, whose values were set aside as noise.
pub(crate) type Noise = BTreeSet<(FunctionId, String)>;

/// Compares the states of any two calls of one test, as it is asked.
pub(crate) struct States<'t> {
    pub paired: &'t Paired<'t>,
    pub(super) differ: Differ<'t>,
    pub noise: RefCell<Noise>,
    /// Some of that noise may prove a change under more seeds.
    pub needs_more_seeds: Cell<bool>,
}

impl<'t> States<'t> {
    /// With `reads_json`, text that holds JSON is compared by field.
    pub fn new(paired: &'t Paired<'t>, tolerance: &'t Tolerance, reads_json: bool) -> States<'t> {
        let differ = Differ { code: paired.code, tolerance, reads_json, is_outside: false };
        States { paired, differ, noise: RefCell::default(), needs_more_seeds: Cell::default() }
    }

    pub fn contrast(&self, pair: Pair, moment: Moment) -> Contrast<'t> {
        self.contrast_by(self.differ, pair, moment)
    }

    /// The same, as far as code outside the product can tell. Private fields are unknown.
    pub fn public_contrast(&self, pair: Pair, moment: Moment) -> Contrast<'t> {
        self.contrast_by(self.differ.outside(), pair, moment)
    }

    /// Whether code outside the product can tell the two states apart.
    pub fn differ_in_public(&self, pair: Pair, moment: Moment) -> bool {
        !self.public_contrast(pair, moment).changes.is_empty()
    }

    fn contrast_by(&self, differ: Differ<'t>, pair: Pair, moment: Moment) -> Contrast<'t> {
        let changes = changes_by(differ, self.paired.trees(), pair, moment);
        let mut contrast = Contrast { is_partial: changes.has_unknown, ..Contrast::default() };
        if changes.found.is_empty() && moment == Moment::Exit {
            return contrast;
        }
        let noisy = self.variations(pair, moment);
        contrast.is_noisy = !noisy.is_empty();
        contrast.is_partial |= contrast.is_noisy;
        let compare = |trees, pair| self.changes(trees, pair, moment).found;
        let across = AcrossRuns::new(self.paired, pair, &compare);
        let has_changed = |change: &Change<'t>| {
            (moment == Moment::Exit && across.has_left_for_good(&change.path))
                || across.leans_one_way(change, &self.needs_more_seeds)
        };
        for change in changes.found {
            match noisy.iter().map(|each| &each.path).find(|path| change.overlaps(path)) {
                Some(path) if !has_changed(&change) => {
                    self.set_aside(pair, path);
                    if moment == Moment::Exit && self.has_steady_words(pair, &change, &noisy) {
                        contrast.changes.extend(in_steady_words(&change, &noisy));
                    }
                }
                _ if change.shown_by.is_some() => contrast.shown.push(change),
                _ => contrast.changes.push(change),
            }
        }
        contrast
    }

    /// Whether the words of a text that have not varied can be believed. A time or a port varies in
    /// every run that differs. What only varies in some, as a race does, may yet vary in another word.
    fn has_steady_words(&self, pair: Pair, change: &Change<'t>, noisy: &[Variation<'t>]) -> bool {
        let varies_each_time = |side: Side| {
            let answers = self.paired.versions[side].answers(pair[side]);
            let twins = answers.filter(|answer| !matches!(answer.1, Twin::Unrelated)).count();
            noisy.iter().filter(|each| each.side == side && each.path == change.path).count()
                >= twins
        };
        self.differ.tolerance.ran_in_turns
            && [BASE, NEW].into_iter().all(varies_each_time)
            && self.paired.runs_changed_code(pair[NEW])
    }

    /// Notes that what differs at `path` in these calls is noise.
    pub fn set_aside(&self, pair: Pair, path: &str) {
        let function = self.paired.trees()[NEW].function(pair[NEW]).filter(|_| !path.is_empty());
        self.noise.borrow_mut().extend(function.map(|function| (function, path.to_owned())));
    }

    /// What varies between the runs of either version.
    fn variations(&self, pair: Pair, moment: Moment) -> Vec<Variation<'t>> {
        let mut variations = Vec::new();
        for (side, (version, own)) in self.paired.versions.iter().zip(pair).enumerate() {
            let twins: Vec<_> = if moment == Moment::Exit {
                version.answers(own).collect()
            } else {
                version.twins(own).collect()
            };
            for (rerun, twin) in twins {
                match twin {
                    Twin::Found { id, .. } => {
                        let changes = self.changes([&version.calls, rerun], [own, id], moment);
                        variations.extend(Variation::all(side, changes));
                    }
                    Twin::Missing => {
                        return vec![Variation { side, path: String::new(), other: None }];
                    }
                    Twin::Unrelated => {}
                }
            }
        }
        variations
    }

    fn changes(&self, trees: [&'t Calls; 2], pair: Pair, moment: Moment) -> Changes<'t> {
        changes_by(self.differ, trees, pair, moment)
    }
}

fn changes_by<'t>(
    differ: Differ<'t>,
    trees: [&'t Calls; 2],
    pair: Pair,
    moment: Moment,
) -> Changes<'t> {
    let states = [BASE, NEW].map(|side| moment.of(trees[side].call(pair[side])));
    if states[BASE].hash == states[NEW].hash {
        return Changes { has_unknown: states[NEW].is_partial, ..Changes::default() };
    }
    if moment == Moment::Entry {
        let [base, new] = [BASE, NEW].map(|side| trees[side].tree.entry(pair[side]));
        return differ.states(&base, &new);
    }
    let exits = [BASE, NEW].map(|side| trees[side].tree.exit(pair[side]));
    let has_failed = |ending| matches!(ending, Ending::Panicked | Ending::Unfinished);
    match [BASE, NEW].map(|side| trees[side].ending(pair[side])) {
        [Some(Ending::Returned), Some(Ending::Returned)] => {
            differ.states(&exits[BASE], &exits[NEW])
        }
        [Some(Ending::Cancelled), Some(Ending::Unfinished)]
        | [Some(Ending::Unfinished), Some(Ending::Cancelled)] => {
            Changes { has_unknown: true, ..Changes::default() }
        }
        [Some(base), Some(new)] if has_failed(base) || has_failed(new) => {
            let sides =
                [(BASE, base), (NEW, new)].map(|(side, ending)| match exits[side].first() {
                    Some((_, result)) => Reading::Value(result.clone()),
                    None => Reading::Ending(ending),
                });
            Changes { found: vec![Change::new(RESULT, sides)], ..Changes::default() }
        }
        _ => Changes { has_unknown: true, ..Changes::default() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Hidden, Made, Scene, call};
    use std::collections::BTreeMap;

    /// What differs at the exit of the test's first call, and whether anything is unknown.
    fn at_exit(scene: Scene) -> (Vec<String>, bool) {
        scene.states(|states| {
            let Contrast { changes, is_partial, .. } = states.contrast([1, 1], Moment::Exit);
            let text = |Change { path, sides: [base, new], .. }| format!("{path}: {base} to {new}");
            (changes.into_iter().map(text).collect(), is_partial)
        })
    }

    fn of(base: Made, new: Made) -> (Vec<String>, bool) {
        at_exit(Scene::new([base], [new]))
    }

    #[test]
    fn a_change_has_the_path_of_the_smallest_part_that_differs() {
        let gives = |price: u32| call("f").gives(Some(BTreeMap::from([("tea", vec![(1, price)])])));
        assert_eq!(of(gives(5), gives(5)), (vec![], false));
        assert_eq!(of(gives(5), gives(6)), (vec![r#"return["tea"][0].1: 5 to 6"#.into()], false));
        assert_eq!(of(call("f").gives(5), call("f").panics()).0, ["return: 5 to <panicked>"]);
    }

    #[test]
    fn what_is_hidden_or_of_another_type_is_unknown_and_not_equal() {
        assert_eq!(of(call("f").gives(Hidden), call("f").gives(Hidden)), (vec![], true));
        assert_eq!(of(call("f").gives(true), call("f").gives(1)), (vec![], true));
        assert_eq!(of(call("f").gives(1u8), call("f").gives(1u64)), (vec![], false));
    }

    #[test]
    fn noise_in_one_part_does_not_hide_a_change_in_another() {
        let gives = |clock: u32, sum: u32| [call("f").gives((clock, sum))];
        let scene = Scene::new(gives(1, 5), gives(2, 6)).rerun(BASE, gives(3, 5));
        assert_eq!(at_exit(scene), (vec!["return.1: 5 to 6".into()], true));
    }

    #[test]
    fn a_call_that_takes_turns_with_others_is_judged_by_its_own_input() {
        let run = |order: [u32; 3], one: u32| {
            order.map(|id| call("work").with("id", id).gives(if id == 1 { one } else { id }))
        };
        let scene = Scene::new(run([1, 2, 3], 7), run([1, 2, 3], 8)).rerun(BASE, run([2, 3, 1], 7));
        assert_eq!(at_exit(scene).0, ["return: 7 to 8"]);
    }

    #[test]
    fn an_edit_that_makes_a_steady_value_vary_is_no_noise() {
        let gives = |n: u32| [call("f").gives(n)];
        let scene = || Scene::new(gives(1), gives(2)).rerun(BASE, gives(1)).rerun(NEW, gives(3));
        assert_eq!(at_exit(scene().edited(["f"])).0, ["return: 1 to 2"]);
        assert_eq!(at_exit(scene()), (vec![], true));
    }
}

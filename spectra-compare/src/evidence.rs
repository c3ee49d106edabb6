//! What differs between two calls, once noise is taken out.

use crate::calls::Calls;
use crate::identity::{BASE, FunctionId, NEW};
use crate::root::Difference;
use crate::values::{Change, Changes, Differ, SHOWN_LENGTH, whole};
use crate::version::{Twin, Version};
use std::cell::RefCell;
use std::collections::BTreeSet;
use value_spectra::internal::{Call, CallId, Ending, Mode, State};

/// A value that was the same in so many runs is steady.
const STEADY_RUNS: usize = 2;

/// A call in each version, base first.
pub(crate) type Pair = [CallId; 2];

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

/// How two states compare.
#[derive(Default)]
pub(crate) struct Contrast {
    pub differences: Vec<Difference>,
    /// Differences that only a type's own formatting shows, each with the type's name.
    pub shown: Vec<(String, Difference)>,
    /// Some part is opaque, skipped, noisy, or of a changed type.
    pub is_partial: bool,
    pub is_noisy: bool,
}

/// Both versions of one test.
pub(crate) struct Evidence<'a> {
    pub versions: [Version; 2],
    pub differ: Differ<'a>,
    /// What was set aside as noise.
    pub noise: RefCell<BTreeSet<(FunctionId, String)>>,
}

impl Evidence<'_> {
    #[inline]
    pub fn calls(&self, pair: Pair) -> [&Call; 2] {
        [self.versions[BASE].calls.call(pair[BASE]), self.versions[NEW].calls.call(pair[NEW])]
    }

    #[inline]
    pub fn trees(&self) -> [&Calls; 2] {
        [&self.versions[BASE].calls, &self.versions[NEW].calls]
    }

    pub fn contrast(&self, pair: Pair, moment: Moment) -> Contrast {
        let changes = self.changes(self.trees(), pair, moment);
        let mut contrast = Contrast { is_partial: changes.has_unknown, ..Contrast::default() };
        if changes.found.is_empty() && moment == Moment::Exit {
            return contrast;
        }
        let noisy = self.noisy_paths(pair, moment);
        contrast.is_noisy = !noisy.is_empty();
        contrast.is_partial |= contrast.is_noisy;
        for Change { difference, shown_by } in changes.found {
            match (noisy.iter().find(|path| overlap(path, &difference.path)), shown_by) {
                (Some(path), _) if !self.has_left_for_good(pair, moment, &difference.path) => {
                    let function =
                        self.trees()[NEW].function(pair[NEW]).filter(|_| !path.is_empty());
                    self.noise
                        .borrow_mut()
                        .extend(function.map(|function| (function, path.clone())));
                }
                (_, Some(type_name)) => contrast.shown.push((type_name, difference)),
                (_, None) => contrast.differences.push(difference),
            }
        }
        contrast
    }

    /// Whether changed code has made a steady value vary, and no run gives what the base does.
    fn has_left_for_good(&self, pair: Pair, moment: Moment, path: &str) -> bool {
        let [base, new] = &self.versions;
        let differs = |(rerun, twin): (&Calls, Twin)| match twin {
            Twin::Found { id, .. } => {
                let changes = self.changes([&base.calls, rerun], [pair[BASE], id], moment);
                Some(changes.found.iter().any(|change| overlap(&change.difference.path, path)))
            }
            Twin::Missing | Twin::Unrelated => None,
        };
        moment == Moment::Exit
            && base.runs >= STEADY_RUNS
            && base.twins(pair[BASE]).all(|twin| differs(twin) == Some(false))
            && new.twins(pair[NEW]).all(|twin| differs(twin) == Some(true))
            && new.calls.runs_edited_code(pair[NEW])
    }

    /// The paths that vary between runs of either version. The empty path covers all.
    fn noisy_paths(&self, pair: Pair, moment: Moment) -> Vec<String> {
        let mut paths = Vec::new();
        for (version, own) in self.versions.iter().zip(pair) {
            for (rerun, twin) in version.twins(own) {
                match twin {
                    Twin::Found { id, .. } => {
                        let changes = self.changes([&version.calls, rerun], [own, id], moment);
                        paths.extend(
                            changes
                                .found
                                .into_iter()
                                .map(|change| change.difference.path)
                                .chain(changes.overflowed),
                        );
                    }
                    Twin::Missing => return vec![String::new()],
                    Twin::Unrelated => {}
                }
            }
        }
        paths
    }

    pub fn changes(&self, trees: [&Calls; 2], pair: Pair, moment: Moment) -> Changes {
        let states = [BASE, NEW].map(|side| moment.of(trees[side].call(pair[side])));
        if states[BASE].hash == states[NEW].hash {
            return Changes { has_unknown: states[NEW].is_partial, ..Changes::default() };
        }
        if moment == Moment::Entry {
            return self
                .differ
                .states(&trees[BASE].tree.entry(pair[BASE]), &trees[NEW].tree.entry(pair[NEW]));
        }
        match [BASE, NEW].map(|side| trees[side].ending(pair[side])) {
            [Some(Ending::Returned), Some(Ending::Returned)] => self
                .differ
                .states(&trees[BASE].tree.exit(pair[BASE]), &trees[NEW].tree.exit(pair[NEW])),
            [Some(base), Some(new)]
                if [base, new]
                    .iter()
                    .any(|ending| matches!(ending, Ending::Panicked | Ending::Unfinished)) =>
            {
                let [base, new] = [BASE, NEW].map(|side| describe_ending(trees[side], pair[side]));
                let change = Change {
                    difference: Difference {
                        path: "return".to_owned(),
                        whole: whole_ending(trees[NEW], pair[NEW]),
                        base,
                        new,
                    },
                    shown_by: None,
                };
                Changes { found: vec![change], ..Changes::default() }
            }
            _ => Changes { has_unknown: true, ..Changes::default() },
        }
    }

    /// Whether a call's exit says too little to vouch for what happened inside it.
    pub fn is_mute(&self, pair: Pair) -> bool {
        let call = self.trees()[NEW].call(pair[NEW]);
        // What a closure captures is not recorded.
        self.trees()[NEW].is_closure(pair[NEW])
            || call.entry.is_partial
            || call.exit.is_partial
            || self.trees()[NEW].says_nothing(pair[NEW])
    }

    /// Whether a function that only one version has runs anywhere in the test.
    pub fn is_refactored(&self) -> bool {
        self.trees().iter().any(|calls| calls.has_unshared_function())
    }

    /// Whether a function that only one version has runs near the start of a call.
    pub fn is_rewritten(&self, pair: Pair) -> bool {
        const NEAR: usize = 256;
        self.trees().into_iter().zip(pair).any(|(calls, id)| {
            (id..calls.call(id).end)
                .take(NEAR)
                .any(|id| !calls.is_shared(id) && !calls.is_closure(id))
        })
    }

    /// Whether `differences` at a call's entry are all in globals, which its caller did not pass.
    pub fn are_in_globals(&self, pair: Pair, differences: &[Difference]) -> bool {
        let slots = &self.trees()[NEW].tree.site(pair[NEW]).slots;
        let globals = || {
            slots
                .iter()
                .filter(|slot| slot.0 == Mode::Global || slot.1.starts_with(char::is_uppercase))
        };
        differences
            .iter()
            .all(|difference| globals().any(|slot| overlap(&slot.1, &difference.path)))
    }
}

fn describe_ending(calls: &Calls, id: CallId) -> String {
    match (calls.call(id).ending, calls.tree.exit(id).first()) {
        (_, Some((_, result))) => format!("{:.SHOWN_LENGTH$}", result.root()),
        (Ending::Panicked, _) => "<panicked>".to_owned(),
        (Ending::Unfinished, _) => "<never returned>".to_owned(),
        _ => "<returned>".to_owned(),
    }
}

fn whole_ending(calls: &Calls, id: CallId) -> u64 {
    calls.tree.exit(id).first().map_or(calls.call(id).exit.hash, |result| whole(result.1.root()))
}

/// Whether one path is the other, or leads to it.
fn overlap(a: &str, b: &str) -> bool {
    let leads = |outer: &str, inner: &str| {
        inner
            .strip_prefix(outer)
            .is_some_and(|rest| outer.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']))
    };
    leads(a, b) || leads(b, a)
}

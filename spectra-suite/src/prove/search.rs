//! Finds the fewest edits without which a symptom is gone.

use super::lab::Lab;
use super::overlay::Variant;
use super::witness::Witness;
use crate::edits::{Part, Undone};
use std::collections::BTreeSet;
use value_spectra::internal::Case;
use value_spectra_compare::internal::{Comparer, Symptom};
use value_spectra_compare::thresholds::{MOVED_EDIT, TINY_EDIT};
use value_spectra_runner::{Result, shrink};

/// Each part that takes no switch costs a build, so no more than these are tried alone.
const MAX_BAKED: usize = 8;

/// Edits without which a symptom is gone.
pub(super) struct Cause {
    pub edits: Undone,
    /// The parts that undoing them also keeps from running, and which could not be cleared.
    pub bypassed: BTreeSet<usize>,
    /// The run without them.
    pub cured: Case,
    /// Other edits without which the symptom is gone too. It takes both to bring it about.
    pub partner: Undone,
}

pub(super) fn size(parts: &[Part], edits: &Undone) -> usize {
    edits.iter().map(|&(part, edit)| parts[part].edits[edit].size).sum()
}

/// A variant for each part that has any of `edits`.
pub(super) fn undoing(parts: &[Part], edits: &Undone) -> Vec<Variant> {
    let variant = |own: &[&(usize, usize)]| {
        let part = &parts[own[0].0];
        let text = match edits.iter().any(|edit| parts[edit.0].heads(part)) {
            // Its parameters are then the base's.
            true => part.text_with(own.iter().map(|edit| &part.edits[edit.1].undo)),
            false => part.text_without(&Vec::from_iter(own.iter().map(|edit| edit.1))),
        };
        Variant::whole(parts, own[0].0, text, !part.takes_switch)
    };
    Vec::from_iter(edits).chunk_by(|edit, next| edit.0 == next.0).map(variant).collect()
}

pub(super) fn whole(parts: &[Part], part: usize) -> Undone {
    (0..parts[part].edits.len()).map(|edit| (part, edit)).collect()
}

/// Each edit of these parts with those that it needs, and all of a part's at once.
pub(super) fn choices(parts: &[Part], chosen: &[usize]) -> Vec<Undone> {
    let of_part = |&part: &usize| {
        parts[part]
            .edits
            .iter()
            .map(move |edit| edit.needs.iter().map(|&each| (part, each)).collect())
            .chain([whole(parts, part)])
    };
    // In moved code, a large difference may be what was left behind, and no edit at all.
    let is_edit = |edits: &Undone| {
        edits
            .first()
            .is_some_and(|first| !parts[first.0].is_new || size(parts, edits) <= MOVED_EDIT)
    };
    let mut all = Vec::from_iter(
        chosen.iter().flat_map(of_part).filter(is_edit).collect::<BTreeSet<Undone>>(),
    );
    all.sort_by_key(|edits| size(parts, edits));
    all
}

pub(super) struct Search<'s, 'a> {
    pub lab: &'s mut Lab<'a>,
    pub comparer: &'s Comparer<'s>,
    pub witness: &'s Witness,
    /// The causes of earlier symptoms, which stay undone.
    pub kept: &'s Undone,
    /// The run that shows the symptom.
    pub control: &'s Case,
    pub symptom: &'s Symptom,
    best: Option<Cause>,
    /// The parts that compile with all their edits undone, and show the symptom even so.
    pub cleared: BTreeSet<usize>,
    /// What `try_each` has been given.
    tried: BTreeSet<Undone>,
    /// The search for a partner could not undo all the other edits that the test runs.
    pub has_left_edits: bool,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(
        lab: &'s mut Lab<'a>,
        comparer: &'s Comparer<'s>,
        witness: &'s Witness,
        kept: &'s Undone,
        (control, symptom): (&'s Case, &'s Symptom),
    ) -> Self {
        let (best, cleared, tried, has_left_edits) = Default::default();
        Search {
            lab,
            comparer,
            witness,
            kept,
            control,
            symptom,
            best,
            cleared,
            tried,
            has_left_edits,
        }
    }

    /// Starts with the `candidates`. Unless it `is_thorough`, it tries no other part.
    pub fn run(&mut self, candidates: &[usize], is_thorough: bool) -> Result<Option<Cause>> {
        let parts = self.lab.parts;
        // One fault may keep the code of another from running.
        let runs = [self.control.first(), self.witness.base.first()];
        let ran = (0..parts.len()).filter(|&part| {
            !parts[part].edits.is_empty()
                && parts[part].declares.is_none()
                && runs.iter().any(|run| parts[part].ran_in(run))
        });
        let (near, far): (Vec<_>, Vec<_>) = ran.partition(|part| candidates.contains(part));
        let [(near, near_baked), (far, far_baked)] = [near, far].map(|all| {
            all.into_iter()
                .filter(|part| is_thorough || candidates.contains(part))
                .partition::<Vec<_>, _>(|&part| parts[part].takes_switch)
        });
        let wholes = |chosen: &[usize]| {
            Vec::from_iter(chosen.iter().take(MAX_BAKED).map(|&part| whole(parts, part)))
        };
        self.try_each(choices(parts, &near))?;
        if self.best.is_none() {
            self.try_each(wholes(&near_baked))?;
        }
        if self.best.is_none() {
            self.try_together()?;
        }
        // A smaller edit elsewhere may do the same, and is then the likelier mistake.
        if self.best.as_ref().is_none_or(|best| size(parts, &best.edits) > TINY_EDIT) {
            self.try_each(
                choices(parts, &far)
                    .into_iter()
                    .filter(|edits| size(parts, edits) <= TINY_EDIT)
                    .collect(),
            )?;
        }
        let bypassed = self.best.as_ref().map(|best| {
            Vec::from_iter(best.bypassed.iter().copied().filter(|&part| parts[part].takes_switch))
        });
        self.try_each(choices(parts, bypassed.as_ref().unwrap_or(&far)))?;
        if self.best.is_none() {
            self.try_each(wholes(&far_baked))?;
        }
        if self.best.is_none() {
            self.try_together()?;
        }
        if self.best.is_none() && self.symptom.is_seen() {
            self.best = self.among_declarations()?;
        }
        let Some(best) = self.best.take() else { return Ok(None) };
        self.among(best.edits)
    }

    /// The cause among `edits`, without all of which the symptom is gone.
    pub fn among(&mut self, edits: Undone) -> Result<Option<Cause>> {
        let edits = self.fewest(edits)?;
        // A second run rules out a cure by chance.
        let found = self
            .attempt(&edits)?
            .map(|cause| Cause { bypassed: &cause.bypassed - &self.cleared, ..cause });
        Ok(found)
    }

    pub fn offer<'e>(&mut self, all: impl Iterator<Item = &'e Undone>) {
        let parts = self.lab.parts;
        self.lab.offer(all.flat_map(|edits| undoing(parts, &(self.kept | edits))));
    }

    /// The variants that undo `edits`, beside those that stay undone.
    pub fn variants(&self, edits: &Undone) -> Vec<Variant> {
        undoing(self.lab.parts, &(self.kept | edits))
    }

    /// A run with `edits` undone, if that compiles.
    pub fn without(&mut self, edits: &Undone) -> Result<Option<Case>> {
        self.lab.run(&self.witness.id, &self.witness.attempts[1], &self.variants(edits))
    }

    /// The cause, if undoing `edits` cures the symptom.
    pub fn attempt(&mut self, edits: &Undone) -> Result<Option<Cause>> {
        let (parts, base) = (self.lab.parts, &self.witness.base);
        let Some(cured) = self.without(edits)? else { return Ok(None) };
        if !self.comparer.is_cured([base, &cured], self.symptom)? {
            self.cleared.extend(
                edits
                    .first()
                    .map(|edit| edit.0)
                    .filter(|&part| !parts[part].is_new && *edits == whole(parts, part)),
            );
            return Ok(None);
        }
        let names = |side: usize, name: &String| {
            edits.iter().any(|&(part, edit)| parts[part].edits[edit].names[side].contains(name))
        };
        let is_called = |part: &Part| names(1, &part.name) && !names(0, &part.name);
        // A tiny edit that leads into new code is the fault itself, unless the evidence is weak: what
        // moved code was before is a guess, and how a test ends says little of its values.
        let is_weak = self.symptom.is_of_ends || edits.iter().any(|edit| parts[edit.0].is_new);
        let may_drop = is_weak
            || size(parts, edits) > TINY_EDIT
            || parts.iter().any(|part| part.is_new && is_called(part));
        let is_bypassed = |&index: &usize| {
            let part = &parts[index];
            let is_dropped = part.is_new && !part.ran_in(cured.first()) && may_drop;
            let is_own = edits.iter().any(|edit| edit.0 == index);
            !is_own
                && part.declares.is_none()
                && (part.is_new || !part.edits.is_empty())
                && part.ran_in(self.control.first())
                && (is_dropped || is_called(part))
        };
        Ok(Some(Cause {
            edits: edits.clone(),
            bypassed: (0..parts.len()).filter(is_bypassed).collect(),
            cured,
            partner: Undone::new(),
        }))
    }

    /// Keeps the smallest that cures, and prefers one that bypasses nothing.
    fn try_each(&mut self, mut all: Vec<Undone>) -> Result<()> {
        let parts = self.lab.parts;
        let rank = |cause: &Cause| (!cause.bypassed.is_empty(), size(parts, &cause.edits));
        let may_win = |best: &Option<Cause>, edits: &Undone| {
            best.as_ref().is_none_or(|best| (false, size(parts, edits)) < rank(best))
        };
        all.retain(|edits| may_win(&self.best, edits) && self.tried.insert(edits.clone()));
        self.offer(all.iter());
        for edits in &all {
            if may_win(&self.best, edits) {
                self.best =
                    self.best.take().into_iter().chain(self.attempt(edits)?).min_by_key(rank);
            }
        }
        Ok(())
    }

    /// Two faults may both show in one symptom, and two edits may only make sense together.
    fn try_together(&mut self) -> Result<()> {
        let parts = self.lab.parts;
        let all = |chosen: &[usize]| chosen.iter().flat_map(|&part| whole(parts, part)).collect();
        let chosen = Vec::from_iter(self.cleared.iter().copied());
        if chosen.len() > 1 && self.attempt(&all(&chosen))?.is_some() {
            let fewest =
                shrink(chosen, |chosen| Result::Ok(self.attempt(&all(chosen))?.is_some()))?;
            self.best = self.attempt(&all(&fewest))?;
        }
        Ok(())
    }

    /// Drops the edits that the cure does not need.
    fn fewest(&mut self, mut edits: Undone) -> Result<Undone> {
        let parts = self.lab.parts;
        let without = |all: &Undone, dropped: &[(usize, usize)]| -> Undone {
            let needs = |&(part, edit): &(usize, usize)| {
                dropped
                    .iter()
                    .any(|each| each.0 == part && parts[part].edits[edit].needs.contains(&each.1))
            };
            all.iter().copied().filter(|edit| !needs(edit)).collect()
        };
        // The parts of such a group only compile together.
        if edits.iter().any(|edit| parts[edit.0].declares.is_some())
            && edits.first().map(|edit| edit.0) != edits.last().map(|edit| edit.0)
        {
            return Ok(edits);
        }
        if edits.iter().all(|edit| parts[edit.0].takes_switch) {
            // One build says which edits can go by themselves. Mostly they can all go at once.
            let smaller = Vec::from_iter(
                edits
                    .iter()
                    .map(|&edit| (edit, without(&edits, &[edit])))
                    .filter(|each| !each.1.is_empty()),
            );
            self.offer(smaller.iter().map(|each| &each.1));
            let mut needless = Vec::new();
            for (edit, rest) in &smaller {
                needless.extend(self.attempt(rest)?.map(|_| *edit));
            }
            let rest = without(&edits, &needless);
            if needless.is_empty() || (!rest.is_empty() && self.attempt(&rest)?.is_some()) {
                return Ok(rest);
            }
            edits = without(&edits, &needless[..1]);
            self.lab.clear();
        }
        Ok(shrink(Vec::from_iter(edits), |some| {
            Result::Ok(self.attempt(&some.iter().copied().collect())?.is_some())
        })?
        .into_iter()
        .collect())
    }
}

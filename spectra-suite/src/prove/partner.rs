//! Tests a cause in the other direction: whether its edits bring the symptom about with all others undone.
//! If they do not, it takes another edit too, and the slip may be in that one.

use super::search::{Cause, Search, whole};
use crate::edits::{Part, Undone};
use std::collections::BTreeSet;
use value_spectra::internal::Case;
use value_spectra_compare::internal::Panic;
use value_spectra_runner::{Result, shrink};

/// Where the other edits break the test if they are all undone, so many parts are undone one by one.
const MAX_ALONE: usize = 32;
/// So many constants and declarations are undone, since each takes a build.
const MAX_BAKED: usize = 4;

impl Search<'_, '_> {
    /// `cause` with its partner, if it has one. Of the two, the likelier slip is the cause.
    pub fn with_partner(&mut self, cause: Cause, panic: Option<&Panic>) -> Result<Cause> {
        let parts = self.lab.parts;
        let others = (0..parts.len())
            .filter(|&part| !parts[part].is_new && parts[part].ran_in(self.control.first()));
        let others =
            others.map(|part| rest_of(parts, part, &cause.edits)).filter(|edits| !edits.is_empty());
        let (switched, mut baked): (Vec<_>, Vec<_>) =
            others.partition(|edits| edits.iter().all(|edit| parts[edit.0].takes_switch));
        let mut partner = self.among_all(switched)?;
        self.has_left_edits |= baked.len() > MAX_BAKED || self.lab.is_out_of_time();
        // What the cause names, or leads to, comes first.
        baked.sort_by_key(|edits| {
            let own = &parts[edits.first().map_or(0, |edit| edit.0)];
            (
                !cause.edits.iter().any(|edit| parts[edit.0].names(&own.name)),
                own.ran_in(cause.cured.first()),
            )
        });
        for edits in baked.iter().take(MAX_BAKED) {
            if partner.is_none() {
                partner = self.attempt(edits)?;
            }
        }
        let cause = Cause { bypassed: &cause.bypassed - &self.cleared, ..cause };
        let Some(partner) = partner.map(|found| self.among(found.edits)).transpose()?.flatten()
        else {
            return Ok(cause);
        };
        let is_harmless = |part: &usize| parts[*part].ran_in(cause.cured.first());
        let bypassed = partner.bypassed.iter().copied().filter(|part| !is_harmless(part)).collect();
        let partner = Cause { bypassed, ..partner };
        // An edit that ran and did no harm while the other was undone has only led to the slip.
        let is_cleared = |own: &Cause, other: &Cause| runs_in(parts, &own.edits, &other.cured);
        // Where that says nothing, new code is more to look at than the place of a deletion.
        let is_deletion = |own: &Cause| {
            own.edits.iter().all(|&(part, edit)| parts[part].edits[edit].undo.bytes.is_empty())
        };
        let is_swapped = (is_cleared(&cause, &partner), is_deletion(&cause))
            > (is_cleared(&partner, &cause), is_deletion(&partner))
            || panic.is_some_and(|panic| {
                holds(parts, &partner.edits, panic) && !holds(parts, &cause.edits, panic)
            });
        let [first, second] = if is_swapped { [partner, cause] } else { [cause, partner] };
        Ok(Cause { partner: second.edits, ..first })
    }

    /// The fewest of these groups without which the symptom is gone.
    fn among_all(&mut self, mut groups: Vec<Undone>) -> Result<Option<Cause>> {
        let all = |groups: &[Undone]| Undone::from_iter(groups.iter().flatten().copied());
        self.offer(groups.iter());
        let (parts, mut singles) = (self.lab.parts, Vec::new());
        let run = loop {
            let count = groups.len();
            let run = if count > 0 { self.without(&all(&groups))? } else { None };
            // Where a part does not compile without all its edits, it may without some. The rest stays.
            let is_broken = |edits: &mut Undone| {
                self.variants(edits).iter().any(|variant| self.lab.is_broken(variant))
            };
            let broken = Vec::from_iter(groups.extract_if(.., is_broken));
            self.has_left_edits |= !broken.is_empty();
            singles.extend(broken.iter().flat_map(|edits| each_of(parts, edits)));
            match run {
                Some(run) => break Some(run),
                None if groups.len() == count => break None,
                None => {}
            }
        };
        if let Some(run) = run {
            let cases = [&self.witness.base, &run];
            if self.comparer.is_cured(cases, self.symptom)? {
                let fewest =
                    shrink(groups, |some| Result::Ok(self.attempt(&all(some))?.is_some()))?;
                return self.attempt(&all(&fewest));
            }
            // Otherwise half of a refactoring may have been undone.
            if !self.comparer.first_symptom(cases)?.is_some_and(|now| now.is_like(self.symptom)) {
                self.has_left_edits = true;
                singles.splice(..0, groups);
            }
        }
        singles.truncate(MAX_ALONE);
        self.offer(singles.iter());
        singles.iter().find_map(|edits| self.attempt(edits).transpose()).transpose()
    }
}

/// Each of these `edits` with those that it needs, as far as they are among them.
fn each_of(parts: &[Part], edits: &Undone) -> BTreeSet<Undone> {
    let with_needs = |&(part, edit): &(usize, usize)| {
        Undone::from_iter(parts[part].edits[edit].needs.iter().map(|&each| (part, each)))
    };
    edits.iter().map(with_needs).filter(|own| own.is_subset(edits)).collect()
}

/// The edits of a part that can be undone while those of the `cause` stay.
fn rest_of(parts: &[Part], part: usize, cause: &Undone) -> Undone {
    let is_free = |&(_, edit): &(usize, usize)| {
        parts[part].edits[edit].needs.iter().all(|&each| !cause.contains(&(part, each)))
    };
    whole(parts, part).into_iter().filter(is_free).collect()
}

fn runs_in(parts: &[Part], edits: &Undone, case: &Case) -> bool {
    edits.iter().any(|edit| parts[edit.0].function.is_some() && parts[edit.0].ran_in(case.first()))
}

fn holds(parts: &[Part], edits: &Undone, panic: &Panic) -> bool {
    edits.iter().any(|&(part, edit)| {
        let [first, last] = parts[part].edits[edit].lines;
        parts[part].source.name == panic.file && (first..=last).contains(&panic.line)
    })
}

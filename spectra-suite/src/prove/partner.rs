//! Tests a cause in the other direction: whether its edits bring the symptom about with all others undone.
//! If they do not, it takes another edit too, and the slip may be in that one.

use super::search::{Cause, Search, whole};
use crate::edits::{Part, Undone};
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
        // An edit that ran and did no harm while the other was undone has only led to the slip.
        let is_cleared = |own: &Cause, other: &Cause| runs_in(parts, &own.edits, &other.cured);
        let is_swapped = (is_cleared(&cause, &partner) && !is_cleared(&partner, &cause))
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
        let run = loop {
            let count = groups.len();
            let run = if count > 0 { self.without(&all(&groups))? } else { None };
            // What does not compile when it is undone stays.
            groups
                .retain(|edits| !self.variants(edits).iter().any(|each| self.lab.is_broken(each)));
            match run {
                Some(run) => break run,
                None if groups.len() == count => return Ok(None),
                None => {}
            }
        };
        let cases = [&self.witness.base, &run];
        if self.comparer.is_cured(cases, self.symptom)? {
            let fewest = shrink(groups, |some| Result::Ok(self.attempt(&all(some))?.is_some()))?;
            return self.attempt(&all(&fewest));
        }
        if self.comparer.first_symptom(cases)?.is_some_and(|symptom| symptom.is_like(self.symptom))
        {
            return Ok(None);
        }
        // Half of a refactoring may have been undone.
        groups.iter().take(MAX_ALONE).find_map(|edits| self.attempt(edits).transpose()).transpose()
    }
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

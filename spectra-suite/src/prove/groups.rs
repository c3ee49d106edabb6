//! Undoes a declaration together with what needs it: a type with its users, a signature with its callers.
//! Each group grows from the compiler's errors.

use super::search::{Cause, Search, size, whole};
use crate::edits::{Part, Undone};
use value_spectra_compare::thresholds::LARGEST_GROUP;
use value_spectra_runner::Result;

/// So many declarations are tried, and the group of each is built so many times.
const MAX_DECLARATIONS: usize = 6;
const MAX_BUILDS: usize = 4;

impl Search<'_, '_> {
    /// The first declaration whose group cures the symptom. Those that the test's code names come first.
    pub fn among_declarations(&mut self) -> Result<Option<Cause>> {
        let parts = self.lab.parts;
        let mut all =
            Vec::from_iter((0..parts.len()).filter(|&part| parts[part].declares.is_some()));
        all.sort_by_key(|&part| {
            (!parts[part].ran_in(self.control.first()), size(parts, &whole(parts, part)))
        });
        for part in all.into_iter().take(MAX_DECLARATIONS) {
            if let Some(cause) = self.grow(whole(parts, part))? {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }

    fn grow(&mut self, mut group: Undone) -> Result<Option<Cause>> {
        let parts = self.lab.parts;
        for _ in 0..MAX_BUILDS {
            let cause = self.attempt(&group)?;
            let Some(obstacles) = self.lab.obstacles(&self.variants(&group)) else {
                return Ok(cause);
            };
            let larger = grown(parts, &group, obstacles.iter().copied());
            if larger == group || size(parts, &larger) > LARGEST_GROUP {
                break;
            }
            group = larger;
        }
        Ok(None)
    }
}

/// `group` with the parts that errors name. If those are all in it, one of them needs another declaration.
fn grown(parts: &[Part], group: &Undone, obstacles: impl Iterator<Item = usize> + Clone) -> Undone {
    let with = |others: &mut dyn Iterator<Item = usize>| {
        group
            | &others
                .filter(|&part| !parts[part].is_new)
                .flat_map(|part| whole(parts, part))
                .collect()
    };
    let larger = with(&mut obstacles.clone());
    if larger != *group {
        return larger;
    }
    with(&mut (0..parts.len()).filter(|&part| {
        let own = &parts[part];
        own.declares.is_some()
            && obstacles.clone().any(|user| parts[user].names(&own.name) || own.heads(&parts[user]))
    }))
}

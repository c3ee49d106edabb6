//! Applies a cause to the base, and nothing else. That is the other direction for a cause beside which
//! some edits could not be undone.

use super::causes::Found;
use super::lab::Lab;
use super::overlay::Variant;
use super::witness::Witnesses;
use crate::edits::{Part, Sources};
use std::time::Instant;
use value_spectra_compare::Certainty;
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::{Options, Project, Result, Slot, Snapshot};

pub(super) struct Forward<'f, 'a> {
    pub project: &'a Project<'a>,
    pub base: &'a Snapshot,
    pub options: &'a Options,
    pub criteria: &'a Criteria,
    pub parts: &'a [Part],
    pub comparer: &'a Comparer<'a>,
    /// The base's and the new version's.
    pub sources: [&'f mut Sources<'a>; 2],
    pub deadline: Instant,
}

impl Forward<'_, '_> {
    /// Whether the base, with only the edits that were `found`, fails to show their test anything. Edits
    /// that do not compile there need the others to, and so are not harmless by themselves.
    pub fn is_harmless(&mut self, found: &Found, witnesses: &mut Witnesses<'_>) -> Result<bool> {
        let is_confirmed = found.roots.iter().all(|root| root.certainty == Certainty::Confirmed);
        let label = found.unchecked_in.as_ref().filter(|_| is_confirmed);
        let Some(witness) = label.map(|label| witnesses.get(label)).transpose()?.flatten() else {
            return Ok(false);
        };
        let (mut parts, mut texts) = (Vec::new(), Vec::new());
        for edits in Vec::from_iter(&found.edits).chunk_by(|edit, next| edit.0 == next.0) {
            let part = &self.parts[edits[0].0];
            let [base, new] = &mut self.sources;
            let Some(original) = part.original(self.comparer, [base, new]) else {
                return Ok(false);
            };
            let others = (0..part.edits.len()).filter(|&at| edits.iter().all(|edit| edit.1 != at));
            texts.push(part.text_with(others.map(|at| &part.edits[at].undo)));
            parts.push(original);
        }
        let variant = |(part, text)| Variant::whole(&parts, part, text, true);
        let variants = Vec::from_iter(texts.into_iter().enumerate().map(variant));
        let mut lab = Lab::new(
            self.project,
            self.base,
            Slot::SecondBase,
            self.options,
            &parts,
            self.deadline,
        );
        let Some(run) = lab.run(&witness.id, &witness.attempts[0], &variants)? else {
            return Ok(lab.is_out_of_time());
        };
        let catalog = &witnesses.base.catalog;
        let comparer = Comparer::new(catalog, catalog, self.criteria);
        Ok(comparer.first_symptom([&witness.base, &run])?.is_none())
    }
}

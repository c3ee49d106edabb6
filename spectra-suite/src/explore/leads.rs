//! Settles masked roots: a short search through the public API, for an input that shows each outside.

use super::approach::Approach;
use super::reproducer::Reproduced;
use super::rig::Rig;
use super::run::{Explore, Exploring, best};
use super::search::Search;
use super::seeds::Seeds;
use super::trail::{Agreement, LEAST_INPUTS, Trail};
use super::{effects, samples};
use crate::diff::{Diff, Pass};
use crate::memory::LastWriter;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::Function;
use value_spectra_compare::internal::{Clue, Lead};
use value_spectra_compare::{Certainty, Comparison, Reach, Root};
use value_spectra_runner::{Error, Result};

/// A search may take so many times its usual time, while a root has had too few inputs.
const OVERTIME: u32 = 3;

/// What to do about masked roots.
pub enum Leads<'a> {
    /// Nothing, since their reach alone decides.
    Left,
    /// Search for inputs.
    Searched(Exploring<'a>),
    /// Say why no search can run, with this clause.
    Unsearchable(&'static str),
}

impl Leads<'_> {
    /// Gives each masked root of `pass` its [`Lead`].
    pub(crate) fn settle(
        self,
        diff: &Diff<'_>,
        pass: &mut Pass,
        last: &mut LastWriter,
    ) -> Result<()> {
        let reason = match self {
            Leads::Left => return Ok(()),
            Leads::Unsearchable(reason) => reason,
            Leads::Searched(options) => match (Explore { diff, options }).settle(pass, last) {
                Ok(()) => "the search cannot follow inputs into this code",
                // The comparison stands without the search.
                Err(Error::Unexplorable(_) | Error::Build { .. }) => {
                    "the code does not build with what a search adds to it"
                }
                Err(other) => return Err(other),
            },
        };
        pass.comparison.leave_unsettled(reason);
        Ok(())
    }
}

/// The functions of the workspace to search through, each with the index of its masked root.
fn leads(pass: &Pass) -> Vec<(usize, Function)> {
    let catalog = &pass.new.catalog;
    let roots = pass.comparison.roots.iter().enumerate().filter(|(_, root)| {
        root.reach == Reach::Masked
            && root.declaration.is_none()
            && root.package.is_none()
            && catalog.package_of(&root.file).is_none()
    });
    let function = |root: &Root| catalog.functions.iter().find(|each| root.is_in(each)).cloned();
    roots.filter_map(|(at, root)| Some((at, function(root)?))).collect()
}

/// What becomes of a root that no input showed, when so many that agree ran through it.
fn without_finding(inputs: u64) -> Lead {
    let reason = match inputs {
        LEAST_INPUTS.. => return Lead::Contained { inputs },
        0 => "no call of the public API ran through it and gave a value to compare".to_owned(),
        1 => "only 1 input ran through it".to_owned(),
        _ => format!("only {inputs} inputs ran through it"),
    };
    Lead::Unsettled { reason }
}

fn unsettled(reason: &str) -> Lead {
    Lead::Unsettled { reason: reason.to_owned() }
}

impl Explore<'_> {
    fn settle(&self, pass: &mut Pass, last: &mut LastWriter) -> Result<()> {
        let leads = leads(pass);
        if leads.is_empty() {
            return Ok(());
        }
        let Diff { project, plan, criteria, .. } = self.diff;
        let parts = pass.parts(criteria);
        let keys = leads.iter().map(|each| &each.1.key).collect();
        let mut seeds = Seeds::through(&keys, pass, &parts, &samples::of_workspace(pass, &parts));
        if seeds.all.is_empty() {
            pass.comparison.leave_unsettled("there is no call of a public API to vary");
            return Ok(());
        }
        let Exploring { time, seed, .. } = self.options;
        let rig = Rig::build(self.diff, pass, &parts, &mut seeds, None)?;
        let trail = |(at, function): &(usize, Function)| {
            let edits = &pass.comparison.roots[*at].edits;
            let trail = Trail::of(function, edits, &rig, pass, &parts);
            (!trail.causes.is_empty()).then_some((*at, trail))
        };
        let (indexes, trails): (Vec<_>, Vec<_>) = leads.iter().filter_map(trail).unzip();
        if trails.is_empty() {
            return Ok(());
        }

        project.progress.status("Searching", "for inputs that show a caller what the tests hide");
        let targets = trails.iter().flat_map(|trail| &trail.probes).copied().collect();
        let (seed, aims) = (seed.unwrap_or_default(), (targets, Approach::default()));
        let agreement = Agreement::new(effects::probes(&rig, pass));
        let mut search = Search::new(&rig, &mut seeds, aims, plan.jobs, seed, time * OVERTIME)
            .along(&trails, agreement, time);
        search.run(&BTreeMap::new(), project.progress)?;
        let Search { findings, agreement, mut unexamined, .. } = search;

        let (findings, passed): (Vec<_>, Vec<_>) = best(findings, &seeds).into_iter().unzip();
        let tests = self.write(pass, &seeds, &findings)?;
        let mut explained = BTreeSet::new();
        if !tests.is_empty() {
            let second = self.compare_on(pass, &tests, last)?;
            for test in &tests {
                let through = indexes.iter().zip(&trails);
                let through = through.filter(|each| each.1.is_among(&passed[test.finding]));
                let through = Vec::from_iter(through.map(|each| *each.0));
                if attribute(&mut pass.comparison, &second, test, &through) {
                    explained.insert(test.finding);
                }
            }
        }
        let open = (0..passed.len()).filter(|finding| !explained.contains(finding));
        unexamined.extend(open.flat_map(|finding| &passed[finding]));
        for (at, trail) in indexes.into_iter().zip(&trails) {
            pass.comparison.roots[at].lead.get_or_insert(if trail.is_among(&unexamined) {
                unsettled("the versions differed on an input through it, and no test tells why")
            } else if agreement.is_blind_to(trail) {
                unsettled("inputs through it also print, write or send, and a search compares only values")
            } else {
                without_finding(agreement.through(trail))
            });
        }
        Ok(())
    }
}

/// Gives `test` to the root that makes it fail, and returns whether one is known to. `second` compares the
/// versions on it, and `through` has the indexes of the masked roots that it runs through.
fn attribute(
    comparison: &mut Comparison,
    second: &Comparison,
    test: &Reproduced<'_>,
    through: &[usize],
) -> bool {
    let Some(ran) = second.tests.iter().find(|each| each.id == test.test.id) else { return false };
    let roots = &mut comparison.roots;
    let (mut is_explained, mut is_used) = (false, false);
    let causes = second.roots.iter().filter(|root| root.reach == Reach::Observable);
    for cause in causes.filter(|root| root.tests.contains(&ran.label)) {
        let mut shown = cause.clone();
        shown.tests = vec![ran.label.clone()];
        test.attach_to(&mut shown);
        let is_same = |known: &&mut Root| known.is_same_place(cause);
        match roots.iter_mut().filter(|known| known.reach > Reach::Structural).find(is_same) {
            Some(known)
                if known.reach == Reach::Observable
                    || known.reproducer.is_some()
                    || known.declaration.is_some() => {}
            // The values of a root are those of its first test.
            _ if cause.tests[0] != ran.label => {}
            Some(known) => {
                surface(known, shown);
                is_used = true;
            }
            None if cause.certainty == Certainty::Confirmed || has_tried_repair(cause) => {
                comparison.no_difference.retain(|place| place.function != cause.function);
                roots.push(shown);
                is_used = true;
            }
            None => continue,
        }
        is_explained = true;
    }
    // No recorded call explains it, but it is a change, and only one root lies on its way.
    let is_set_aside = second.filter_uses.iter().any(|&uses| uses > 0);
    if let (&[only], false) = (through, is_explained || is_set_aside) {
        let root = &mut roots[only];
        if root.reproducer.is_none() {
            test.attach_to(root);
            root.lead = Some(Lead::Surfaced);
            root.add_tests([ran.label.clone()]);
            is_used = true;
        }
        is_explained = true;
    }
    comparison.lead_tests.extend(is_used.then(|| ran.clone()));
    is_explained
}

/// Whether a repair points at it, and has held on other inputs.
fn has_tried_repair(root: &Root) -> bool {
    matches!(root.clue, Some(Clue::Repair { inputs: Some(_), .. }))
}

/// Gives `masked` the values of `shown`, which a caller sees. It keeps its tests, and the better proof.
fn surface(masked: &mut Root, mut shown: Root) {
    shown.stand_for(masked);
    shown.add_tests(masked.tests.clone());
    if masked.certainty > shown.certainty {
        (shown.certainty, shown.lines) = (masked.certainty, masked.lines);
        (shown.edits, shown.undone_in) = (masked.edits.clone(), masked.undone_in.clone());
        (shown.clue, shown.alternatives) = (masked.clue.clone(), masked.alternatives.clone());
    }
    (shown.reach, shown.lead) = (Reach::Masked, Some(Lead::Surfaced));
    *masked = shown;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_is_only_contained_after_many_inputs() {
        let reason = "only 99 inputs ran through it".to_owned();
        assert_eq!(
            [99, 100].map(without_finding),
            [Lead::Unsettled { reason }, Lead::Contained { inputs: 100 }]
        );
    }

    #[test]
    fn a_surfaced_root_keeps_its_tests_and_the_better_proof() {
        let [mut masked, mut shown] = [(); 2].map(|()| Root::at(&Function::default()));
        (masked.tests, masked.certainty) = (vec!["own".to_owned()], Certainty::Confirmed);
        (shown.tests, shown.reach) = (vec!["written".to_owned()], Reach::Observable);
        surface(&mut masked, shown);
        assert_eq!(masked.tests, ["written", "own"]);
        assert_eq!((masked.reach, masked.certainty), (Reach::Masked, Certainty::Confirmed));
    }
}

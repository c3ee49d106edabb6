//! Takes the roots of a comparison through the experiments, best first, for as long as there is time.

use super::causes::Causes;
use super::chance::Recheck;
use super::forward::Forward;
use super::intent::Wanted;
use super::lab::Lab;
use super::pointing::Pointing;
use super::rivals::Rivals;
use super::roots::Reading;
use super::settle::settle;
use super::vanished::note_lost_drops;
use super::witness::{HowItRan, Witnesses};
use crate::edits::{Part, Sources, declared_parts};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use value_spectra::internal::{CaseId, Catalog, Function};
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_compare::thresholds::WIDE_ROOT;
use value_spectra_compare::{Certainty, Comparison, Reach, Root};
use value_spectra_runner::{Build, Options, Project, Result, Slot, Snapshot, can_confine};

/// Undoing edits, and then narrowing the roots, may each take so many times as long as the comparison
/// did, or [`LEAST_TIME`].
const TIME_SHARE: u32 = 3;
const LEAST_TIME: Duration = Duration::from_secs(60);
/// So many roots are narrowed, or so many where they are only masked.
const MAX_NARROWED: usize = 12;
const MAX_MASKED: usize = 2;
/// Every repair is tried for the first root, and for any that panics among the first so many.
const MAX_GRAVE: usize = 3;

/// Experiments to make.
pub(crate) struct Proof<'a> {
    pub project: &'a Project<'a>,
    pub versions: [&'a Snapshot; 2],
    /// Their programs are replaced by those of the experiments.
    pub builds: [&'a Build; 2],
    pub options: &'a Options,
    pub criteria: &'a Criteria,
    pub how_tests_ran: &'a BTreeMap<CaseId, HowItRan>,
    /// The roots that the edit's doctests have shown.
    pub of_doctests: &'a [Root],
    /// A mixed version may change nothing outside its own folders.
    pub is_confined: bool,
    /// How long the comparison took.
    pub elapsed: Duration,
}

impl Proof<'_> {
    /// Gives the repairs that work for each of the gravest roots that is only suspected.
    pub fn run(&self, comparison: &mut Comparison) -> Result<Vec<Rivals>> {
        let catalogs = self.builds.map(|build| &build.catalog);
        let [mut base_sources, mut sources] =
            [0, 1].map(|side| Sources::new(self.versions[side], self.builds[side]));
        let whole = Comparer::new(catalogs[0], catalogs[1], self.criteria);
        let called = BTreeSet::from_iter(self.how_tests_ran.values().flat_map(|each| &each.called));
        let mut parts = Part::edited(&whole, [&mut base_sources, &mut sources], &called);
        parts.extend(declared_parts([&mut base_sources, &mut sources], &parts));
        let all_tests = comparison.tests.clone();
        let tests: BTreeMap<_, _> = all_tests
            .iter()
            .filter(|test| test.deviated)
            .filter_map(|test| Some((&*test.label, (test, self.how_tests_ran.get(&test.id)?))))
            .collect();
        if parts.is_empty() || tests.is_empty() {
            return Ok(vec![]);
        } else if self.is_confined && !can_confine() {
            comparison.notes.push("no root was tested by experiment, since this system cannot confine a mixed version (it takes Linux 6.2 with Landlock); on a throwaway machine, add `--unconfined`".to_owned());
            return Ok(vec![]);
        }
        self.project
            .progress
            .status("Proving", "which edits cause what was found (--no-prove skips this)");
        let time = LEAST_TIME.max(self.elapsed * TIME_SHARE);
        let deadline = Instant::now() + time;
        let (base, is_confined) = (self.builds[0], self.is_confined);
        let mut witnesses = Witnesses { base, tests, is_confined, ready: BTreeMap::new() };
        let mut lab =
            Lab::new(self.project, self.versions[1], Slot::New, self.options, &parts, deadline);
        let [base, new] = without_inner_functions(&whole, catalogs, &parts);
        let (comparer, observed) =
            (Comparer::new(&base, &new, self.criteria), std::mem::take(&mut comparison.roots));
        let mut causes = Causes::new(
            &mut lab,
            &comparer,
            Reading { parts: &parts, catalog: &new, whole: catalogs[1], observed: &observed },
        );
        let mut forward = Forward {
            project: self.project,
            base: self.versions[0],
            options: self.options,
            criteria: self.criteria,
            parts: &parts,
            comparer: &whole,
            sources: [&mut base_sources, &mut sources],
            deadline: deadline + time,
        };
        let accepted = self.criteria.filter.accepted.iter().filter(|each| each.edit.is_some());
        let accepted = accepted.map(|each| &*each.function).collect();
        let wanted = Wanted { accepted, of_doctests: self.of_doctests };
        comparison.roots = settle(&mut causes, &mut witnesses, &observed, &wanted, &mut forward)?;
        comparison.declare_untested_roots();
        let build_base_again = || {
            self.project.outdate(Slot::SecondBase)?;
            self.project.build(self.versions[0], Slot::SecondBase, self.options)
        };
        Recheck {
            lab: causes.lab,
            comparer: &whole,
            build_base_again: &build_base_again,
            second_base: None,
        }
        .run(comparison, &mut witnesses)?;
        note_lost_drops(&mut comparison.roots, causes.lab, &whole, &mut witnesses)?;
        let mut left_out = causes.lost.clone();
        left_out.extend(
            witnesses.ready.iter().filter(|each| each.1.is_none()).map(|each| each.0.clone()),
        );

        let (is_late, deadline) = (causes.lab.is_out_of_time(), Instant::now() + time);
        let is_wide = |root: &Root| {
            !root.lost_calls.contains(&root.function)
                && (root.certainty != Certainty::Confirmed
                    || root.lines.is_none_or(|[first, last]| last - first + 1 >= WIDE_ROOT))
        };
        let mut findings = Vec::from_iter(
            comparison
                .roots
                .iter_mut()
                .filter(|root| root.reach > Reach::Structural && root.declaration.is_none()),
        );
        findings.sort_by_key(|root| root.rank());
        let first = findings.into_iter().enumerate().take_while(|(at, root)| {
            *at < if root.reach == Reach::Observable { MAX_NARROWED } else { MAX_MASKED }
        });
        let mut pointing = Pointing {
            project: self.project,
            versions: self.versions,
            options: self.options,
            parts: &parts,
            comparer: &whole,
            base_sources,
            deadline,
            is_late,
        };
        let mut untried = Vec::new();
        for (at, root) in first.filter(|each| is_wide(each.1)) {
            let is_grave = at == 0 || (at < MAX_GRAVE && root.panic.is_some());
            let found = witnesses.of(root)?.filter(|found| !left_out.contains(&found.0));
            if let Some((label, witness)) = found
                && let Some(rivals) =
                    pointing.run(root, &witness, causes.confirmed(&label), is_grave)?
            {
                *root = rivals.best();
                let is_open = root.certainty == Certainty::Suspected && !rivals.repaired.is_empty();
                untried.extend((is_grave && is_open).then_some(rivals));
            }
        }
        whole.tidy_roots(comparison);
        if pointing.is_late {
            comparison.notes.push("the experiments ran out of time".to_owned());
        }
        comparison.notes.extend(left_out.iter().map(|label| format!("{label} was left out of the experiments: it ends in another way when it is confined")));
        Ok(untried)
    }
}

/// The catalogs without the closures and functions inside an edited one. Each variant has copies of
/// those, which no catalog knows, so a deviation in one would seem to be cured by any variant.
fn without_inner_functions(
    comparer: &Comparer<'_>,
    catalogs: [&Catalog; 2],
    parts: &[Part],
) -> [Catalog; 2] {
    let switched: BTreeSet<_> = parts
        .iter()
        .filter(|part| part.takes_switch && !part.edits.is_empty())
        .flat_map(|part| &part.users)
        .collect();
    let outer = Vec::from_iter(
        comparer
            .changed_functions()
            .filter(|([_, now], _)| now.is_some_and(|now| switched.contains(&now.key))),
    );
    [0, 1].map(|side| {
        let is_inside = |inner: &Function, outer: &Function| {
            inner.parent.as_ref() == Some(&outer.key)
                || (inner.file == outer.file
                    && inner
                        .path
                        .strip_prefix(&outer.path)
                        .is_some_and(|rest| rest.starts_with("::")))
        };
        let mut catalog = catalogs[side].clone();
        catalog.functions.retain(|inner| {
            !outer
                .iter()
                .any(|(versions, _)| versions[side].is_some_and(|outer| is_inside(inner, outer)))
        });
        catalog
    })
}

//! Takes the roots of a comparison through the experiments, best first, for as long as there is time.

use super::causes::Causes;
use super::lab::Lab;
use super::narrow::{Clues, Narrowed, Narrowing};
use super::repair::Repairing;
use super::roots::Reading;
use super::settle::settle;
use super::witness::{Showing, Witnesses};
use crate::edits::{Part, Sources};
use std::collections::{BTreeMap, BTreeSet};

use std::time::{Duration, Instant};
use value_spectra::internal::{CaseId, Catalog, Function};
use value_spectra_compare::internal::{Clue, Comparer, Criteria, Seen};
use value_spectra_compare::{Certainty, Comparison, Reach, Root};
use value_spectra_runner::{Build, Options, Project, Result, Slot, Snapshot, can_confine};

/// Experiments may take so many times as long as the comparison did, or [`LEAST_TIME`].
const TIME_SHARE: u32 = 3;
const LEAST_TIME: Duration = Duration::from_secs(60);
/// So many roots are narrowed, or so many where they are only masked; each within so many functions.
const MAX_NARROWED: usize = 12;
const MAX_MASKED: usize = 2;
const MAX_TRACED: usize = 6;
/// Where no candidate is sure, the lines of so many other edited functions are followed too.
const MAX_FOLLOWED: usize = 150;
/// A stretch of more lines than this is worth narrowing.
const NARROW: u32 = 5;

/// Experiments to make.
pub(crate) struct Proof<'a> {
    pub project: &'a Project<'a>,
    pub versions: [&'a Snapshot; 2],
    /// Their programs are replaced by those of the experiments.
    pub builds: [&'a Build; 2],
    pub options: &'a Options,
    pub criteria: &'a Criteria,
    pub showings: &'a BTreeMap<CaseId, Showing>,
    /// How long the comparison took.
    pub elapsed: Duration,
}

impl Proof<'_> {
    pub fn run(&self, comparison: &mut Comparison) -> Result<()> {
        let catalogs = self.builds.map(|build| &build.catalog);
        let [mut base_sources, mut sources] =
            [0, 1].map(|side| Sources::new(self.versions[side], self.builds[side]));
        let whole = Comparer::new(catalogs[0], catalogs[1], self.criteria);
        let parts = Part::edited(&whole, [&mut base_sources, &mut sources], true);
        let all_tests = comparison.tests.clone();
        let tests: BTreeMap<_, _> = all_tests
            .iter()
            .filter(|test| test.deviated)
            .filter_map(|test| Some((&*test.label, (test, self.showings.get(&test.id)?))))
            .collect();
        if parts.is_empty() || tests.is_empty() {
            return Ok(());
        } else if !can_confine() {
            comparison.notes.push("no root was tested by experiment, since this system cannot confine a mixed version (it takes Linux 6.2 with Landlock)".to_owned());
            return Ok(());
        }
        self.project
            .progress
            .status("Proving", "which edits cause what was found (--no-prove skips this)");
        let deadline = Instant::now() + LEAST_TIME.max(self.elapsed * TIME_SHARE);
        let mut witnesses = Witnesses { base: self.builds[0], tests, ready: BTreeMap::new() };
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
        comparison.roots = settle(&mut causes, &mut witnesses, &observed)?;
        let mut left_out = causes.lost;
        left_out.extend(
            witnesses.ready.iter().filter(|each| each.1.is_none()).map(|each| each.0.clone()),
        );

        let is_wide = |root: &&mut Root| {
            root.certainty != Certainty::Confirmed
                || root.lines.is_none_or(|[first, last]| last - first >= NARROW)
        };
        for (at, root) in comparison
            .roots
            .iter_mut()
            .filter(|root| root.reach > Reach::Structural)
            .enumerate()
            .take_while(|(at, root)| {
                *at < if root.reach == Reach::Observable { MAX_NARROWED } else { MAX_MASKED }
            })
            .filter(|each| is_wide(&each.1))
        {
            let Some((_, witness)) =
                witnesses.of(root)?.filter(|found| !left_out.contains(&found.0))
            else {
                continue;
            };
            let has_run = |part: &Part| {
                part.function.is_some() && part.users.iter().any(|key| witness.called.contains(key))
            };
            let chosen = suspects(&parts, root, has_run);
            let paths = Vec::from_iter(
                chosen
                    .iter()
                    .filter_map(|&part| parts[part].path())
                    .chain(root.shared_caller.clone()),
            );
            let originals = whole.changed_functions().filter(|([_, now], _)| {
                now.is_some_and(|now| now.is_product() && paths.contains(&now.path_as(None)))
            });
            let mut base_parts = Vec::from_iter(
                originals.filter_map(|([before, _], _)| Part::of(&mut base_sources, before?)),
            );
            base_parts.sort_by_key(|part| (part.source.path.clone(), part.bytes.start));
            base_parts.dedup_by(|inner, outer| {
                outer.source.path == inner.source.path && outer.bytes.contains(&inner.bytes.start)
            });
            let mut base_lab = Lab::new(
                self.project,
                self.versions[0],
                Slot::Base,
                self.options,
                &base_parts,
                deadline,
            );
            let mut lab =
                Lab::new(self.project, self.versions[1], Slot::New, self.options, &parts, deadline);
            let mut narrowing = Narrowing {
                labs: [&mut base_lab, &mut lab],
                comparer: &whole,
                witness: &witness,
                reads_locals: self.options.redact.is_empty(),
            };

            let mut others = Vec::from_iter(
                (0..parts.len()).filter(|part| !chosen.contains(part) && has_run(&parts[*part])),
            );
            others.sort_by_key(|&part| !parts[part].is_new);
            others.truncate(if root.certainty == Certainty::Suspected { MAX_FOLLOWED } else { 0 });
            let may_blame = |part: &Part, line| match root
                .edits
                .iter()
                .any(|edit| part.holds(&edit.file, edit.lines[0]))
            {
                true => root.edits.iter().any(|edit| {
                    edit.file == part.source.name && (edit.lines[0]..=edit.lines[1]).contains(&line)
                }),
                false => part.is_edited_at(line),
            };
            if !chosen.is_empty()
                && let Some(Clues { traces, traced }) = narrowing.run(
                    [&Vec::from_iter(0..base_parts.len()), &chosen],
                    &others,
                    &may_blame,
                )?
            {
                let mut repairing = Repairing {
                    lab: &mut lab,
                    comparer: &whole,
                    witness: &witness,
                    traces: &traces,
                    others: &others,
                    may_blame: &may_blame,
                };
                let is_thorough = at == 0 && root.certainty == Certainty::Suspected;
                if let Some(narrowed) = repairing.run(is_thorough)?.or(traced) {
                    point(root, &parts[narrowed.part], narrowed);
                }
            }
        }
        comparison.roots = each_once(std::mem::take(&mut comparison.roots));
        put_repaired_first(&mut comparison.roots);
        whole.describe(&mut comparison.roots, &all_tests);
        comparison.no_difference.retain(|place| {
            !comparison.roots.iter().any(|root| {
                root.reach > Reach::Structural
                    && (&root.file, root.line) == (&place.file, place.line)
            })
        });
        if Instant::now() >= deadline {
            comparison.notes.push("the experiments ran out of time".to_owned());
        }
        comparison.notes.extend(left_out.iter().map(|label| format!("{label} was left out of the experiments: it ends in another way with no network and no files but its own")));
        Ok(())
    }
}

/// Repairs may have moved several roots to one function.
fn each_once(roots: Vec<Root>) -> Vec<Root> {
    let mut kept = Vec::<Root>::new();
    for mut root in roots {
        match kept.iter_mut().find(|earlier| earlier.is_same_place(&root)) {
            Some(earlier) => {
                earlier.stand_for(&root);
                root.tests.retain(|test| !earlier.tests.contains(test));
                earlier.tests.append(&mut root.tests);
            }
            None => kept.push(root),
        }
    }
    kept
}

/// Of the suspected roots that lead a report, one with a repair has the best evidence.
fn put_repaired_first(roots: &mut [Root]) {
    let is_suspect =
        |root: &&Root| root.certainty == Certainty::Suspected && root.reach == Reach::Observable;
    let leading = roots.iter().take_while(is_suspect).count();
    roots[..leading].sort_by_key(|root| !matches!(root.clue, Some(Clue::Repair { .. })));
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

/// The parts in which to look for a root's line: its own, its alternatives, and the edited
/// functions that those name.
fn suspects(parts: &[Part], root: &Root, has_run: impl Fn(&Part) -> bool) -> Vec<usize> {
    let is_named = |part: &Part| part.path().is_some_and(|path| root.alternatives.contains(&path));
    let is_own = |part: &Part| part.function.as_ref().is_some_and(|function| root.is_in(function));
    let own = parts.iter().position(is_own).or_else(|| {
        parts.iter().position(|part| part.function.is_some() && part.holds(&root.file, root.line))
    });
    let mut all = Vec::from_iter(
        own.into_iter()
            .chain((0..parts.len()).filter(|&part| Some(part) != own && is_named(&parts[part]))),
    );
    for at in 0..MAX_TRACED {
        let Some(caller) = all.get(at).map(|&part| &parts[part]) else { break };
        let is_called = |part: &usize| {
            !all.contains(part) && has_run(&parts[*part]) && caller.names(&parts[*part].name)
        };
        let mut called = Vec::from_iter((0..parts.len()).filter(is_called));
        called.sort_by_key(|&part| !parts[part].is_new);
        all.extend(called);
    }
    all.truncate(MAX_TRACED);
    all
}

/// Points `root` at what narrowing found, which may be in one of its alternatives.
fn point(root: &mut Root, part: &Part, Narrowed { lines, clue, .. }: Narrowed) {
    let is_repair = matches!(clue, Clue::Repair { .. });
    if let Some(function) =
        part.function.as_ref().filter(|function| is_repair && !root.is_in(function))
    {
        let mut moved = Root::at(function);
        moved.stand_for(root);
        moved.seen_in = root.seen_in.take().or(Some(Seen::from(&*root)));
        moved.alternatives = std::iter::once(&root.function)
            .chain(&root.alternatives)
            .filter(|other| **other != moved.function)
            .cloned()
            .collect();
        (moved.reach, moved.tests, moved.panic) =
            (root.reach, root.tests.clone(), root.panic.clone());
        *root = moved;
    }
    let panics_here = root
        .panic
        .as_ref()
        .is_some_and(|panic| part.holds(&panic.file, panic.line) && part.is_edited_at(panic.line));
    // The last line that ran says less than a panic, or than the edits that were undone.
    let is_weak = (matches!(clue, Clue::Last)
        && root.edits.iter().any(|edit| part.holds(&edit.file, edit.lines[0])))
        || root.clue.is_some();
    if part.holds(&root.file, root.line) && (is_repair || !(panics_here || is_weak)) {
        (root.lines, root.clue) = (Some(lines), Some(clue));
    }
}

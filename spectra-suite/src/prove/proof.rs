//! Takes the roots of a comparison through the experiments, best first, for as long as there is time.

use super::causes::{Causes, candidates};
use super::lab::Lab;
use super::narrow::{Narrowed, Narrowing};
use super::parts::{Part, Sources};
use super::roots::Reading;
use super::search::{choices, undoing};
use super::witness::{Showing, Witness};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};
use value_spectra::internal::{CaseId, Catalog, Function};
use value_spectra_compare::internal::{Clue, Comparer, Criteria, Seen, Test};
use value_spectra_compare::{Certainty, Comparison, Reach, Root};
use value_spectra_runner::{Build, Options, Project, Result, Slot, Snapshot, can_confine};

/// Experiments may take so many times as long as the comparison did, or [`LEAST_TIME`].
const TIME_SHARE: u32 = 3;
const LEAST_TIME: Duration = Duration::from_secs(60);
/// Where a root is moved, so many of its tests are run again, since each may have another cause.
const MAX_TESTS: usize = 40;
/// So many roots are narrowed, each within so many functions.
const MAX_NARROWED: usize = 2;
const MAX_TRACED: usize = 4;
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

/// The tests that show a finding, by their labels. Each is made ready when it is first asked for.
struct Witnesses<'a> {
    proof: &'a Proof<'a>,
    tests: BTreeMap<&'a str, (&'a Test, &'a Showing)>,
    ready: BTreeMap<String, Option<Rc<Witness>>>,
}

impl Witnesses<'_> {
    fn get(&mut self, label: &str) -> Result<Option<Rc<Witness>>> {
        if let Some(&(test, showing)) =
            self.tests.get(label).filter(|_| !self.ready.contains_key(label))
        {
            let witness =
                Witness::new(self.proof.builds[0], &test.id, showing, [test.base, test.new])?;
            self.ready.insert(label.to_owned(), witness.map(Rc::new));
        }
        Ok(self.ready.get(label).cloned().flatten())
    }

    /// The first of a root's tests that can be a witness. A doctest costs a build of its own.
    fn of(&mut self, root: &Root) -> Result<Option<(String, Rc<Witness>)>> {
        let mut labels = Vec::from_iter(
            root.tests.iter().filter_map(|label| Some((label, *self.tests.get(&**label)?))),
        );
        labels.sort_by_key(|(_, (test, showing))| {
            (test.id.kind == "doc", showing.is_noisy, showing.millis.ilog(10).max(1))
        });
        for (label, _) in labels.into_iter().take(MAX_TRACED) {
            if let Some(witness) = self.get(label)? {
                return Ok(Some((label.clone(), witness)));
            }
        }
        Ok(None)
    }
}

impl Proof<'_> {
    pub fn run(&self, comparison: &mut Comparison) -> Result<()> {
        let catalogs = self.builds.map(|build| &build.catalog);
        let [mut base_sources, mut sources] =
            [0, 1].map(|side| Sources::new(self.versions[side], self.builds[side]));
        let whole = Comparer::new(catalogs[0], catalogs[1], self.criteria);
        let parts = Part::edited(&whole, [&mut base_sources, &mut sources]);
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
        let mut witnesses = Witnesses { proof: self, tests, ready: BTreeMap::new() };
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
        for root in comparison
            .roots
            .iter_mut()
            .filter(|root| root.reach > Reach::Structural)
            .take(MAX_NARROWED)
            .filter(is_wide)
        {
            let Some((_, witness)) =
                witnesses.of(root)?.filter(|found| !left_out.contains(&found.0))
            else {
                continue;
            };
            let chosen = suspects(&parts, root);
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
                && let Some(narrowed) =
                    narrowing.run([&Vec::from_iter(0..base_parts.len()), &chosen], &may_blame)?
            {
                point(root, &parts[narrowed.part], narrowed);
            }
        }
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

/// The roots that causes give, and then those `observed` that no cause accounts for.
fn settle(
    causes: &mut Causes<'_, '_>,
    witnesses: &mut Witnesses<'_>,
    observed: &[Root],
) -> Result<Vec<Root>> {
    let (parts, findings) =
        (causes.lab.parts, || observed.iter().filter(|root| root.reach > Reach::Structural));
    // One build serves the first experiments of every root.
    let switched = Vec::from_iter(
        candidates(parts, findings()).into_iter().filter(|&part| parts[part].takes_switch),
    );
    causes.lab.offer(choices(parts, &switched).iter().flat_map(|edits| undoing(parts, edits)));
    for root in findings() {
        causes.lab.expect(witnesses.of(root)?.map(|found| found.1.id.clone()));
    }
    let (mut left, mut shown) = (Vec::new(), Vec::<(usize, String)>::new());
    for root in observed {
        let first = if root.reach > Reach::Structural { witnesses.of(root)? } else { None };
        let Some(cause) = first
            .as_ref()
            .map(|(label, witness)| causes.of_root(root, label, witness))
            .transpose()?
            .flatten()
        else {
            let mut kept = root.clone();
            let mut cleared = causes
                .cleared
                .iter()
                .filter(|each| first.as_ref().is_some_and(|first| first.0 == each.0));
            if cleared.any(|each| parts[each.1].holds(&root.file, root.line))
                && root.reach == Reach::Observable
            {
                (kept.certainty, kept.clue) = (Certainty::Suspected, Some(Clue::Cleared));
            }
            left.push(kept);
            continue;
        };
        let is_moved = !causes.found[cause].roots.iter().any(|own| own.is_same_place(root));
        let checked = if is_moved { &root.tests[..root.tests.len().min(MAX_TESTS)] } else { &[] };
        causes.lab.expect(
            checked.iter().filter_map(|label| Some(witnesses.tests.get(&**label)?.0.id.clone())),
        );
        let mut unexplained = Vec::new();
        for label in &root.tests {
            let own = match if checked.contains(label) { witnesses.get(label)? } else { None } {
                Some(witness) => causes.of_root(root, label, &witness)?,
                None => Some(cause),
            };
            match own {
                Some(own) => {
                    shown.push((own, label.clone()));
                    causes.found[own].roots.iter_mut().for_each(|found| found.stand_for(root));
                }
                None => unexplained.push(label.clone()),
            }
        }
        if !unexplained.is_empty() {
            left.push(root.clone());
            left.last_mut().into_iter().for_each(|root| root.tests = unexplained.clone());
        }
    }
    // A test may deviate with no root at all, and one may show more causes than it has roots.
    let is_rootless =
        |label: &&str| findings().all(|root| !root.tests.iter().any(|test| test == label));
    let rootless =
        Vec::from_iter(witnesses.tests.keys().copied().filter(is_rootless).take(MAX_TESTS));
    for label in rootless {
        witnesses.get(label)?.map(|witness| causes.of_test(label, &witness)).transpose()?;
    }
    shown.extend(causes.seen_by_tests());
    let mut roots = Vec::<Root>::new();
    for (cause, found) in std::mem::take(&mut causes.found).into_iter().enumerate() {
        for mut root in found.roots {
            root.tests =
                shown.iter().filter(|each| each.0 == cause).map(|each| each.1.clone()).collect();
            match roots.iter_mut().find(|earlier| earlier.is_same_place(&root)) {
                Some(earlier) => earlier.join(root),
                None => roots.push(root),
            }
        }
    }
    for root in left {
        match roots.iter_mut().find(|found| found.is_same_place(&root)) {
            Some(found) if root.reach > Reach::Structural => found.tests.extend(root.tests),
            Some(_) => {}
            None => roots.push(root),
        }
    }
    for root in &mut roots {
        let mut seen = BTreeSet::new();
        root.tests.retain(|test| seen.insert(test.clone()));
    }
    roots.retain(|root| !root.tests.is_empty());
    roots.sort_by_key(|root| std::cmp::Reverse(root.reach));
    Ok(roots)
}

/// The parts in which to look for a root's line: its own, and then its alternatives.
fn suspects(parts: &[Part], root: &Root) -> Vec<usize> {
    let own =
        parts.iter().position(|part| part.function.is_some() && part.holds(&root.file, root.line));
    let named = root
        .alternatives
        .iter()
        .filter_map(|other| parts.iter().position(|part| part.path().as_ref() == Some(other)));
    let mut all = Vec::from_iter(
        own.into_iter().chain(named.filter(|&part| Some(part) != own)).take(MAX_TRACED),
    );
    all.dedup();
    all
}

/// Points `root` at what narrowing found, which may be in one of its alternatives.
fn point(root: &mut Root, part: &Part, Narrowed { lines, clue, .. }: Narrowed) {
    let is_repair = matches!(clue, Clue::Repair { .. });
    if let Some(function) =
        part.function.as_ref().filter(|_| is_repair && !part.holds(&root.file, root.line))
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

//! Joins what the experiments found with what watching did.

use super::causes::{Causes, candidates};
use super::forward::Forward;
use super::intent::{self, Wanted};
use super::search::{choices, undoing};
use super::witness::{HowItRan, Witnesses};
use std::collections::BTreeSet;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::Clue;
use value_spectra_compare::{Certainty, Reach, Root};
use value_spectra_runner::Result;

/// Where a root is moved, so many of its tests are run again, since each may have another cause.
const MAX_TESTS: usize = 40;
/// So many further tests are asked whether a known cause hides another.
const MAX_BEHIND: usize = 3;

/// The roots that causes give, and then those `observed` that no cause accounts for.
pub(super) fn settle(
    causes: &mut Causes<'_, '_>,
    witnesses: &mut Witnesses<'_>,
    observed: &[Root],
    wanted: &Wanted<'_>,
    forward: &mut Forward<'_, '_>,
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
    look_behind(causes, witnesses)?;
    intent::declare(causes, witnesses, wanted)?;
    doubt_halves(causes, witnesses)?;
    doubt_harmless(causes, witnesses, forward)?;
    shown.extend(causes.seen_by_tests());
    let mut found = Vec::from_iter(causes.found.iter().enumerate());
    // Where a function has several causes, its root keeps the evidence of the first.
    found.sort_by_key(|each| each.1.is_aside == Some(true));
    let mut roots = Vec::new();
    for (cause, found) in found {
        for mut root in found.roots.iter().cloned() {
            root.add_tests(shown.iter().filter(|each| each.0 == cause).map(|each| each.1.clone()));
            root.is_incidental = found.is_aside == Some(true);
            roots.push(root);
        }
    }
    let mut roots = Root::each_once(roots);
    for root in left.into_iter().chain(causes.remaining.drain(..)) {
        match roots.iter_mut().find(|found| found.is_same_place(&root)) {
            Some(found) if root.reach > Reach::Structural => found.add_tests(root.tests),
            Some(_) => {}
            None => roots.push(root),
        }
    }
    roots.retain(|root| !root.tests.is_empty());
    Ok(roots)
}

/// A cause is not confirmed if some test gets worse without its edits, which are then a part of a refactoring.
fn doubt_halves(causes: &mut Causes<'_, '_>, witnesses: &mut Witnesses<'_>) -> Result<()> {
    let parts = causes.lab.parts;
    for cause in 0..causes.found.len() {
        let edits = &causes.found[cause].edits;
        let runs_it = |how: &HowItRan| {
            edits.iter().any(|edit| how.called.iter().any(|key| parts[edit.0].users.contains(key)))
        };
        let passing = witnesses.tests.iter().filter(|(_, (test, how))| {
            how.outcomes == [Outcome::Passed; 2]
                && !how.is_noisy
                && runs_it(how)
                && causes.lab.expects(&test.id)
        });
        let labels = Vec::from_iter(passing.map(|each| *each.0).take(MAX_BEHIND));
        let ready = labels
            .into_iter()
            .filter_map(|label| witnesses.get(label).transpose())
            .collect::<Result<Vec<_>>>()?;
        if causes.breaks_any(cause, &Vec::from_iter(ready.iter().map(|each| &**each)))? {
            for root in &mut causes.found[cause].roots {
                (root.certainty, root.undone_in) = (Certainty::Suspected, None);
            }
        }
    }
    Ok(())
}

/// Nor is one that changes nothing when it is applied to the base alone.
fn doubt_harmless(
    causes: &mut Causes<'_, '_>,
    witnesses: &mut Witnesses<'_>,
    forward: &mut Forward<'_, '_>,
) -> Result<()> {
    for found in &mut causes.found {
        if forward.is_harmless(found, witnesses)? {
            found.roots.iter_mut().for_each(|root| root.certainty = Certainty::Suspected);
        }
    }
    Ok(())
}

/// A test that stops at one fault may have another behind it. So this explains the failing tests that
/// run the most edited code which no explained test has run.
fn look_behind(causes: &mut Causes<'_, '_>, witnesses: &mut Witnesses<'_>) -> Result<()> {
    let mut unrun = BTreeSet::from_iter(causes.lab.parts.iter().flat_map(|part| &part.users));
    let mut failing = witnesses.tests.clone();
    failing.retain(|_, (test, _)| test.newly_fails() && test.id.kind != "doc");
    let mut explained = Vec::from_iter(causes.seen_by_tests().map(|seen| seen.1));
    if explained.is_empty() {
        return Ok(());
    }
    for _ in 0..MAX_BEHIND {
        for (_, how) in explained.drain(..).filter_map(|label| witnesses.tests.get(&*label)) {
            how.called.iter().for_each(|key| _ = unrun.remove(key));
        }
        let gain = |called: &[String]| called.iter().filter(|key| unrun.contains(key)).count();
        let gains = failing.iter().map(|(&label, (_, how))| (gain(&how.called), label));
        let Some((1.., label)) = gains.max() else { break };
        if let Some(witness) = witnesses.get(label)? {
            causes.lab.expect([witness.id.clone()]);
            causes.of_test(label, &witness)?;
        }
        explained.push(label.to_owned());
    }
    Ok(())
}

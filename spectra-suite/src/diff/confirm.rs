//! Runs a test that seems to deviate again, until the deviation is gone or beyond doubt.

use super::sightings::Sightings;
use super::standings::Standings;
use super::unseen::look_past_budget;
use crate::runs::Subject;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::Result;

/// How often the budget is moved closer to a root.
const MAX_CLOSER_LOOKS: usize = 4;
/// A test that takes longer than this, in milliseconds, is rerun less often.
const QUICK: u64 = 500;
const KNOWN_FLAKE_RERUNS: u64 = 20;

/// Whether one run of each version leaves a test undecided.
pub(crate) fn needs_reruns(comparer: &Comparer<'_>, compared: &TestComparison) -> bool {
    let fails_on_both =
        compared.test.base == Outcome::Failed && compared.test.new == Outcome::Failed;
    needs_confirming(compared) || fails_on_both || comparer.may_hide_deviation(compared)
}

fn needs_confirming(compared: &TestComparison) -> bool {
    compared.test.deviated && !compared.test.flaky
}

pub(crate) fn confirm<'b>(
    comparer: &Comparer<'_>,
    mut base: Subject<'b>,
    mut new: Subject<'b>,
    is_known_flake: bool,
    sightings: &Sightings,
    standings: &Standings,
) -> Result<(TestComparison, [Subject<'b>; 2])> {
    let compare =
        |base: &Subject<'_>, new: &Subject<'_>| comparer.test(Some(&base.case), Some(&new.case));
    let mut compared = compare(&base, &new)?;
    if is_known_flake && compared.test.base != compared.test.new {
        for variation in 1..=KNOWN_FLAKE_RERUNS {
            base.rerun(variation)?;
            new.rerun(variation)?;
            if base.has_flaked() || new.has_flaked() {
                compared.call_flaky();
                return Ok((compared, [base, new]));
            }
        }
    }
    // One seed can make a test fail on both versions that mostly passes.
    let fails_on_both =
        [&base, &new].iter().all(|subject| subject.case.first().outcome == Outcome::Failed);
    if fails_on_both && compared.test.id.kind != "input" && new.attempt.seed.is_some() {
        (1..=3).try_for_each(|variation| new.rerun(variation))?;
        if new.has_flaked() {
            compared.call_flaky();
        }
    }
    if comparer.may_hide_deviation(&compared) {
        look_past_budget(comparer, [&mut base, &mut new], &mut compared)?;
    }
    let is_outranked = |compared: &TestComparison| {
        compared.test.id.kind != "input" && standings.is_outranked(compared)
    };
    for _ in 0..MAX_CLOSER_LOOKS {
        let Some(focus) = compared
            .focus
            .clone()
            .filter(|_| needs_confirming(&compared) && !is_outranked(&compared))
        else {
            break;
        };
        let Some(closer) = base.look_closer(focus.base)?.zip(new.look_closer(focus.new)?) else {
            compared.test.note =
                Some("its root may lie in calls that a budget left out".to_owned());
            break;
        };
        (base, new) = closer;
        compared = compare(&base, &new)?;
    }
    if is_outranked(&compared) {
        return Ok((compared, [base, new]));
    }
    let note = compared.test.note.clone();
    let is_quick = [&base, &new].iter().all(|subject| {
        subject.case.first().millis < QUICK || subject.case.first().outcome == Outcome::Timeout
    });
    // The versions take turns, so that a drifting clock cannot pass for a difference between them.
    let mut round = 0;
    while needs_confirming(&compared) && round < rounds(is_quick, base.is_noisy() || new.is_noisy())
    {
        base.rerun(0)?;
        new.rerun(0)?;
        round += 1;
        if base.is_noisy() || new.is_noisy() {
            compared = compare(&base, &new)?;
        }
        if sightings.is_familiar(&compared) {
            return Ok((compared, [base, new]));
        }
    }
    // A result that follows a hash map's order only varies with the seed.
    if needs_confirming(&compared) && new.attempt.seed.is_some() {
        for variation in 1..=rounds(is_quick, false) {
            base.rerun(variation)?;
            new.rerun(variation)?;
        }
        compared = compare(&base, &new)?;
    }
    // The versions also differ in which files they run among.
    if needs_confirming(&compared) && comparer.blames_unchanged_code(&compared) {
        base.rerun_in_copy()?;
        new.rerun_in_copy()?;
        compared = compare(&base, &new)?;
    }
    if needs_confirming(&compared) && (base.is_distorted()? || new.is_distorted()?) {
        [&mut base, &mut new].into_iter().for_each(Subject::be_harmless);
        return confirm(comparer, base, new, is_known_flake, sightings, standings);
    }
    if needs_confirming(&compared) && new.print_values()? | base.print_values()? {
        compared = compare(&base, &new)?;
    }
    standings.add(&compared);
    compared.test.note = compared.test.note.or(note);
    Ok((compared, [base, new]))
}

/// With `n` more runs of each version, a coin's toss survives once in `2^(2n + 1)` times.
fn rounds(is_quick: bool, is_noisy: bool) -> u64 {
    match (is_quick, is_noisy) {
        (true, true) => 7,
        (true, false) | (false, true) => 3,
        (false, false) => 1,
    }
}

//! Runs a test that seems to deviate again, until the deviation is gone or beyond doubt.

use crate::sightings::Sightings;
use crate::subject::Subject;
use value_spectra::internal::{Case, Outcome};
use value_spectra_compare::internal::{Comparer, Verdict};
use value_spectra_runner::Result;

/// How often the budget is moved closer to a root.
const MAX_CLOSER_LOOKS: usize = 4;
/// A test that takes longer than this, in milliseconds, is rerun less often.
const QUICK: u64 = 500;
const KNOWN_FLAKE_RERUNS: u64 = 20;

pub(crate) fn needs_confirming(verdict: &Verdict) -> bool {
    verdict.test.deviated && !verdict.test.flaky
}

pub(crate) fn confirm<'b>(
    comparer: &Comparer<'_>,
    mut base: Subject<'b>,
    mut new: Subject<'b>,
    is_known_flake: bool,
    sightings: &Sightings,
) -> Result<(Verdict, [Case; 2])> {
    let judge =
        |base: &Subject<'_>, new: &Subject<'_>| comparer.case(Some(&base.case), Some(&new.case));
    let mut verdict = judge(&base, &new)?;
    if is_known_flake && verdict.test.base != verdict.test.new {
        for variation in 1..=KNOWN_FLAKE_RERUNS {
            base.rerun(variation)?;
            new.rerun(variation)?;
            if base.has_flaked() || new.has_flaked() {
                verdict.call_flaky();
                return Ok((verdict, [base.case, new.case]));
            }
        }
    }
    for _ in 0..MAX_CLOSER_LOOKS {
        let Some(focus) = verdict.focus.clone().filter(|_| needs_confirming(&verdict)) else {
            break;
        };
        let closer = (base.look_closer(focus.base)?, new.look_closer(focus.new)?);
        let is_whole = |closer: &Subject<'_>, wider: &Subject<'_>| {
            closer.case.first().outcome == wider.case.first().outcome
                && !closer.case.first().is_cut_short
        };
        if !is_whole(&closer.0, &base) || !is_whole(&closer.1, &new) {
            verdict.test.note = Some("its root may lie in calls that a budget left out".to_owned());
            break;
        }
        (base, new) = closer;
        verdict = judge(&base, &new)?;
    }
    let note = verdict.test.note.clone();
    let is_quick = [&base, &new].iter().all(|subject| {
        subject.case.first().millis < QUICK || subject.case.first().outcome == Outcome::Timeout
    });
    // The versions take turns, so that a drifting clock cannot pass for a difference between them.
    let mut round = 0;
    while needs_confirming(&verdict) && round < rounds(is_quick, base.is_noisy() || new.is_noisy())
    {
        base.rerun(0)?;
        new.rerun(0)?;
        round += 1;
        if base.is_noisy() || new.is_noisy() {
            verdict = judge(&base, &new)?;
        }
        if sightings.is_familiar(&verdict) {
            return Ok((verdict, [base.case, new.case]));
        }
    }
    // A result that follows a hash map's order only varies with the seed.
    if needs_confirming(&verdict) && new.attempt.seed.is_some() {
        for variation in 1..=rounds(is_quick, false) {
            base.rerun(variation)?;
            new.rerun(variation)?;
        }
        verdict = judge(&base, &new)?;
    }
    verdict.test.note = verdict.test.note.or(note);
    Ok((verdict, [base.case, new.case]))
}

/// With `n` more runs of each version, a coin's toss survives once in `2^(2n + 1)` times.
fn rounds(is_quick: bool, is_noisy: bool) -> u64 {
    match (is_quick, is_noisy) {
        (true, true) => 7,
        (true, false) | (false, true) => 3,
        (false, false) => 1,
    }
}

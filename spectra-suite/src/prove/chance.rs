//! Looks again at a finding that no edit explains. What the base also shows against itself, in another
//! run or in another build, is noise.

use super::lab::Lab;
use super::witness::{Witness, Witnesses};
use std::time::{Duration, Instant};
use value_spectra::internal::Case;
use value_spectra_compare::internal::{Clue, Comparer, Doubt};
use value_spectra_compare::{Certainty, Comparison, Reach};
use value_spectra_runner::{Build, Result};

/// How often each version runs again, where its runs differ. A race may mostly go one way.
const RERUNS: usize = 24;
/// No further rerun of a test starts after this long.
const RERUNS_TIME: Duration = Duration::from_secs(10);
/// So many tests are looked at again.
const MAX_TESTS: usize = 40;

pub(super) struct Recheck<'r, 'a> {
    pub lab: &'r mut Lab<'a>,
    pub comparer: &'r Comparer<'r>,
    /// Makes another build of the base, which has its own time and its own copy of the files.
    pub build_base_again: &'r dyn Fn() -> Result<Build>,
    pub second_base: Option<Build>,
}

impl Recheck<'_, '_> {
    /// Takes each test whose finding is noise out of the roots.
    pub fn run(
        &mut self,
        comparison: &mut Comparison,
        witnesses: &mut Witnesses<'_>,
    ) -> Result<()> {
        let Comparison { roots, tests, .. } = comparison;
        let passing = tests.iter_mut().filter(|test| test.deviated && test.base == test.new);
        for test in passing.take(MAX_TESTS) {
            let own =
                Vec::from_iter(roots.iter().filter(|root| {
                    root.reach > Reach::Structural && root.tests.contains(&test.label)
                }));
            let stays_undone = own.iter().any(|root| root.clue == Some(Clue::Cleared));
            if own.iter().all(|root| root.certainty != Certainty::Confirmed)
                && let Some(witness) = witnesses.get(&test.label)?
                && self.is_noise(witnesses.base, &witness, stays_undone)?
            {
                (test.deviated, test.doubt) = (false, Some(Doubt::Noise));
                (test.printed, test.outputs) = (None, vec![]);
                roots.iter_mut().for_each(|root| root.tests.retain(|label| *label != test.label));
            }
        }
        roots.retain(|root| !root.tests.is_empty());
        Ok(())
    }

    fn is_noise(&mut self, first: &Build, witness: &Witness, stays_undone: bool) -> Result<bool> {
        let Witness { id, attempts, .. } = witness;
        let mut base = witness.base.clone();
        let varies = base.runs.iter().any(|run| !run.is_same_as(base.first()));
        let mut new = Case { id: id.clone(), runs: vec![] };
        if !varies && !stays_undone {
            return Ok(false);
        }
        // What stays when no edit is left can only be chance.
        if varies && stays_undone && self.comparer.untraced_change().is_none() {
            return Ok(true);
        }
        let began = Instant::now();
        for _ in (0..if varies { RERUNS } else { 1 }).take_while(|_| began.elapsed() < RERUNS_TIME)
        {
            let Some(again) = self.lab.run(id, &attempts[1], &[])? else { return Ok(false) };
            new.runs.extend(again.runs);
            base.runs.extend(first.test(id).map(|test| first.run(test, &attempts[0])).transpose()?);
        }
        // A finding that confinement has merely hidden is no noise.
        let is_quiet = |base: &Case| {
            let test = self.comparer.test(Some(base), Some(&new))?.test;
            Result::Ok(!test.deviated && test.doubt == Some(Doubt::Noise))
        };
        if !stays_undone || is_quiet(&base)? {
            return is_quiet(&base);
        }
        let second = match &mut self.second_base {
            Some(second) => second,
            empty => empty.insert((self.build_base_again)()?),
        };
        base.runs.extend(second.test(id).map(|test| second.run(test, &attempts[0])).transpose()?);
        is_quiet(&base)
    }
}

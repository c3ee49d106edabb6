//! The runs of one test program: which orders passed and failed, and what that proves.

use super::found::{Dependence, Dependent, Orders};
use super::state::{Accesses, Observer, SharedState};
use crate::runs::{FIRST_TIMEOUT, Plan, timeout_after};
use std::collections::BTreeMap;
use std::time::Duration;
use value_spectra_runner::shrink;
use value_spectra_runner::{Attempt, Detail, Ordered, Progress, Result, Sequence, Test};

/// A finding must hold with so many more seeds, alone and in its order.
const RERUNS: u64 = 5;

pub(super) struct Trials<'a, 'b> {
    ordered: &'a mut Ordered<'b>,
    observer: &'a Observer<'a>,
    plan: &'a Plan,
    tests: &'a [&'a Test],
    /// For each test, the fewest tests after which it has passed, and failed.
    seen: Vec<[Option<Vec<usize>>; 2]>,
    accesses: BTreeMap<usize, Accesses>,
    /// It follows the time that all the tests took together.
    timeout: Option<Duration>,
    runs: usize,
}

impl<'a, 'b> Trials<'a, 'b> {
    pub fn new(
        ordered: &'a mut Ordered<'b>,
        observer: &'a Observer<'a>,
        plan: &'a Plan,
        tests: &'a [&'a Test],
    ) -> Self {
        let seen = vec![[None, None]; tests.len()];
        Trials {
            ordered,
            observer,
            plan,
            tests,
            seen,
            accesses: BTreeMap::new(),
            timeout: None,
            runs: 0,
        }
    }

    fn run(&mut self, order: &[usize], variation: u64, detail: Detail) -> Result<Sequence> {
        let tests: Vec<_> = order.iter().map(|&test| self.tests[test]).collect();
        // Recording slows a test by more than a limit could allow for.
        let usual = self.timeout.filter(|_| detail == Detail::Off);
        let (seed, timeout) =
            (self.plan.seed(tests[tests.len() - 1], variation), self.plan.timeout.or(usual));
        self.runs += 1;
        self.ordered.run(
            &tests,
            &Attempt { detail, ..Attempt::new(seed, timeout.unwrap_or(FIRST_TIMEOUT)) },
        )
    }

    fn note(&mut self, order: &[usize], sequence: &Sequence) {
        for (at, (&test, outcome)) in order.iter().zip(&sequence.outcomes).enumerate() {
            let fewest = &mut self.seen[test][usize::from(outcome.is_failure())];
            if fewest.as_ref().is_none_or(|fewest| fewest.len() > at) {
                *fewest = Some(order[..at].to_vec());
            }
        }
    }

    /// Runs `order`. If a test ends the process, the rest run in another.
    pub fn try_order(&mut self, mut order: &[usize]) -> Result<()> {
        while !order.is_empty() {
            let sequence = self.run(order, 0, Detail::Off)?;
            if sequence.outcomes.len() == self.tests.len() {
                self.timeout.get_or_insert(timeout_after(&sequence.run));
            }
            self.note(order, &sequence);
            order = &order[sequence.outcomes.len()..];
        }
        Ok(())
    }

    /// Runs `test` alone, unless that is done, to see what it reads and writes.
    fn observe(&mut self, test: usize) -> Result<()> {
        if !self.accesses.contains_key(&test) {
            let sequence = self.run(&[test], 0, Detail::Bold)?;
            self.note(&[test], &sequence);
            self.accesses.insert(test, self.observer.accesses(&sequence.run)?);
        }
        Ok(())
    }

    pub fn all_accesses(&mut self, progress: &dyn Progress) -> Result<Vec<&Accesses>> {
        for test in 0..self.tests.len() {
            self.observe(test)?;
            progress.advance(test + 1, self.tests.len());
        }
        Ok(self.accesses.values().collect())
    }

    /// Whether `test` fails after `earlier`, unless it is not reached.
    fn fails(&mut self, earlier: &[usize], test: usize, variation: u64) -> Result<Option<bool>> {
        let sequence = self.run(&[earlier, &[test]].concat(), variation, Detail::Off)?;
        Ok(sequence.outcomes.get(earlier.len()).map(|outcome| outcome.is_failure()))
    }

    fn is_steady(&mut self, earlier: &[usize], test: usize, fails: bool) -> Result<bool> {
        for variation in 1..=RERUNS {
            if self.fails(earlier, test, variation)? != Some(fails) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether `test`, which has passed and failed, fails alone, and the fewest tests that turn
    /// that round. There are none if it is just flaky.
    fn explain(&mut self, test: usize) -> Result<Option<(bool, Vec<usize>)>> {
        let fails_alone = self.fails(&[], test, 0)? == Some(true);
        let earlier = self.seen[test][usize::from(!fails_alone)].clone().unwrap_or_default();
        if earlier.is_empty() || !self.is_steady(&[], test, fails_alone)? {
            return Ok(None);
        }
        let fewest = shrink(earlier, |earlier| {
            Result::Ok(self.fails(earlier, test, 0)? == Some(!fails_alone))
        })?;
        Ok(self.is_steady(&fewest, test, !fails_alone)?.then_some((fails_alone, fewest)))
    }

    fn shared_state(&mut self, earlier: &[usize], test: usize) -> Result<Vec<SharedState>> {
        earlier.iter().chain([&test]).try_for_each(|&test| self.observe(test))?;
        let writes = earlier.iter().flat_map(|writer| self.accesses[writer].writes.values());
        let mut shared: Vec<_> = writes
            .filter(|write| self.accesses[&test].reads.contains(&write.state))
            .cloned()
            .collect();
        shared.sort_by_key(SharedState::is_presumed);
        Ok(shared)
    }

    pub fn conclude(mut self, label: &dyn Fn(&Test) -> String, found: &mut Orders) -> Result<()> {
        for (index, test) in self.tests.iter().enumerate() {
            match self.seen[index].each_ref().map(Option::is_some) {
                [true, true] => {}
                [has_passed, _] => {
                    found.failing.extend((!has_passed).then(|| label(test)));
                    continue;
                }
            }
            let Some((fails_alone, earlier)) = self.explain(index)? else {
                found.flaky.push(label(test));
                continue;
            };
            let polluters = earlier.iter().filter(|_| !fails_alone);
            found.dependent.push(Dependent {
                test: label(test),
                kind: if fails_alone { Dependence::Brittle } else { Dependence::Victim },
                because_of: earlier.iter().map(|&other| label(self.tests[other])).collect(),
                failing_order: polluters
                    .chain([&index])
                    .map(|&other| self.tests[other].id.clone())
                    .collect(),
                state: self.shared_state(&earlier, index)?,
            });
        }
        found.runs += self.runs;
        Ok(())
    }
}

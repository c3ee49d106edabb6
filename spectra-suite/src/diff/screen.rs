//! Compares runs of the new version with a stored recording, so that the base seldom has to run.

use super::affected::TracedEdit;
use super::confirm::needs_reruns;
use super::recorded::Recorded;
use super::suite::{Suite, by_id};
use super::unseen::Summed;
use crate::runs::for_each_test;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use value_spectra::internal::CaseId;
use value_spectra_compare::Root;
use value_spectra_compare::internal::TestComparison;
use value_spectra_runner::{AgreedSums, Build, Result};

/// Tests whose times differ by less than this, in milliseconds, mostly keep their order.
const SHORT: u64 = 100;

/// What runs of the new version alone say of a test.
pub(super) struct Screened {
    pub compared: TestComparison,
    /// Only a run of the base can decide it.
    pub is_doubtful: bool,
    /// Where its only doubt is what a budget left out.
    summed: Option<Summed>,
}

impl Screened {
    fn decided(compared: TestComparison) -> Screened {
        Screened { compared, is_doubtful: false, summed: None }
    }
}

/// Has each program's slowest tests start first, so that none keeps the other cores waiting at the
/// end. libtest promises an order only where it runs one test at a time.
fn longest_first(mut timed: Vec<(&CaseId, u64)>, jobs: usize) -> Vec<&CaseId> {
    if jobs > 1 {
        timed.sort_by_key(|&(id, millis)| {
            (&id.package, &id.target, &id.kind, Reverse(millis / SHORT))
        });
    }
    timed.into_iter().map(|pair| pair.0).collect()
}

impl<'a> Suite<'a> {
    /// Runs each test on the new version alone, unless `edit` spares it.
    pub fn screen(
        &self,
        stored: &Recorded,
        edit: Option<&TracedEdit>,
        agreed: &AgreedSums,
    ) -> Result<Vec<Screened>> {
        let (mut reused, mut timed) = (Vec::new(), Vec::new());
        for id in BTreeSet::from_iter(stored.outlines.keys().chain(self.new_tests.keys().copied()))
        {
            match stored.outlines.get(id) {
                Some(case) if edit.is_some_and(|edit| edit.spares(case)) => {
                    reused.push(Screened::decided(self.reuse(case)?))
                }
                case => timed.push((id, case.map_or(0, |case| case.first().millis))),
            }
        }
        let ids = longest_first(timed, self.diff.plan.jobs_for(self.new));
        let screened =
            self.for_each(&ids, &self.new.catalog.label, |id| self.screen_one(id, stored, agreed))?;
        Ok(screened.into_iter().chain(reused).collect())
    }

    fn screen_one(&self, id: &CaseId, stored: &Recorded, agreed: &AgreedSums) -> Result<Screened> {
        let subject = self.start_new(id, stored.outlines.get(id))?;
        let new = subject.as_ref().map(|subject| &subject.case);
        let base = stored.counterpart(id, new)?;
        let mut compared = self.comparer.test(base.as_ref(), new)?;
        if !needs_reruns(&self.comparer, &compared) {
            self.keeper.add(&compared, [base.as_ref(), new])?;
            return Ok(Screened::decided(compared));
        }
        let is_only_unseen =
            self.comparer.may_hide_deviation(&compared) && !compared.is_worth_keeping();
        let summed = match subject.filter(|_| is_only_unseen) {
            Some(subject) => Summed::new(&self.comparer, &subject, &compared)?,
            None => None,
        };
        let is_known = summed
            .as_ref()
            .is_some_and(|summed| summed.are_known(&self.comparer, agreed, &mut compared));
        Ok(Screened { compared, is_doubtful: !is_known, summed })
    }

    /// Decides the screened tests that are `doubtful`, with fresh runs of the base, or of both versions.
    pub fn settle(
        &self,
        base: &'a Build,
        doubtful: &[Screened],
        agreed: &AgreedSums,
    ) -> Result<Vec<TestComparison>> {
        let (base_tests, progress) = (by_id(base), self.diff.project.progress);
        if doubtful.iter().any(|each| each.summed.is_some()) {
            progress.status("Hashing", "the calls that a budget left out");
        }
        let by_sums = |Screened { compared, summed, .. }: &Screened| {
            let Some((summed, &test)) = summed.as_ref().zip(base_tests.get(&compared.test.id))
            else {
                return Ok(None);
            };
            let mut compared = compared.clone();
            Ok(summed
                .agree_with(&self.comparer, (base, test), agreed, &mut compared)?
                .then_some(compared))
        };
        let settled =
            for_each_test(doubtful, self.diff.plan.jobs_for(self.new), progress, by_sums)?;
        let open = doubtful.iter().zip(&settled).filter(|pair| pair.1.is_none());
        let mut open = Vec::from_iter(open.map(|pair| &pair.0.compared));
        // The plainest come first, since they spare the others their reruns.
        open.sort_by_cached_key(|compared| {
            (compared.likeliest_roots().map(Root::clutter).min(), &compared.test.id)
        });
        let ids = Vec::from_iter(open.iter().map(|compared| &compared.test.id));
        let rerun = if ids.is_empty() { vec![] } else { self.run_both(base, &ids, None, None)? };
        Ok(settled.into_iter().flatten().chain(rerun).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_tests_go_first_within_their_program_unless_tests_take_turns() {
        let tests = [("a", "one", 5), ("a", "two", 20), ("a", "slow", 900), ("b", "slowest", 5000)]
            .map(|(target, name, millis)| {
                (CaseId { target: target.into(), name: name.into(), ..CaseId::default() }, millis)
            });
        let order = |jobs| {
            let timed = tests.iter().map(|(id, millis)| (id, *millis)).collect();
            Vec::from_iter(longest_first(timed, jobs).into_iter().map(|id| id.name.as_str()))
        };
        assert_eq!(order(2), ["slow", "one", "two", "slowest"]);
        assert_eq!(order(1), ["one", "two", "slow", "slowest"]);
    }
}

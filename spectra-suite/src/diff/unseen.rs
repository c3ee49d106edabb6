//! Looks for a deviation in what a budget left out of a test that shows none.

use crate::runs::Subject;
use std::hash::Hash;
use value_spectra::internal::Sums;
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::{AgreedSums, Attempt, Build, Result, Test};

/// Brings `compared` up to date. Where sums differ, `subjects` become runs that record those calls.
pub(super) fn look_past_budget(
    comparer: &Comparer<'_>,
    subjects: [&mut Subject<'_>; 2],
    compared: &mut TestComparison,
) -> Result<()> {
    let ([base, new], [base_keys, new_keys]) = (subjects, comparer.watched(compared));
    let (Some(base_sums), Some(new_sums)) = (base.sums(&base_keys)?, new.sums(&new_keys)?) else {
        return Ok(());
    };
    let Some([base_calls, new_calls]) = comparer.lifted(compared, [&base_sums, &new_sums]) else {
        return Ok(());
    };
    if let (Some(lifted_base), Some(lifted_new)) =
        (base.lift(base_keys, base_calls)?, new.lift(new_keys, new_calls)?)
    {
        let closer = comparer.test(Some(&lifted_base.case), Some(&lifted_new.case))?;
        if closer.test.deviated {
            (*base, *new, *compared) = (lifted_base, lifted_new, closer);
        }
    }
    Ok(())
}

/// The sums of a test on the new version, which wait for those of the base.
pub(super) struct Summed {
    attempt: Attempt,
    base_keys: Vec<String>,
    sums: Sums,
}

impl Summed {
    /// Runs the test that was `compared`. There are no sums if it now ends in another way.
    pub fn new(
        comparer: &Comparer<'_>,
        new: &Subject<'_>,
        compared: &TestComparison,
    ) -> Result<Option<Summed>> {
        let [base_keys, new_keys] = comparer.watched(compared);
        Ok(new.sums(&new_keys)?.map(|sums| Summed { attempt: new.slower(), base_keys, sums }))
    }

    fn evidence<'s>(&'s self, compared: &'s TestComparison) -> impl Hash {
        (&compared.test.id, &self.base_keys, &self.sums)
    }

    /// Brings `compared` up to date if the base has given these sums before, and returns whether it has.
    pub fn are_known(
        &self,
        comparer: &Comparer<'_>,
        agreed: &AgreedSums,
        compared: &mut TestComparison,
    ) -> bool {
        agreed.contains(&self.evidence(compared))
            && comparer.lifted(compared, [&self.sums; 2]).is_none()
    }

    /// Brings `compared` up to date with the sums of `test` on the `base`, and returns whether they
    /// leave no call to record.
    pub fn agree_with(
        &self,
        comparer: &Comparer<'_>,
        (base, test): (&Build, &Test),
        agreed: &AgreedSums,
        compared: &mut TestComparison,
    ) -> Result<bool> {
        let attempt = Attempt { watched: self.base_keys.clone(), ..self.attempt.clone() };
        let (outcome, sums) = base.sum(test, &attempt)?;
        if outcome != compared.test.new {
            return Ok(false);
        }
        if sums == self.sums {
            agreed.add(&self.evidence(compared))?;
        }
        Ok(comparer.lifted(compared, [&sums, &self.sums]).is_none())
    }
}

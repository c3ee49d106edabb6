//! Looks for a deviation in what a budget left out of a test that shows none.

use crate::runs::Subject;
use value_spectra_compare::internal::{Comparer, TestComparison};
use value_spectra_runner::Result;

/// Brings `compared` up to date. Where sums differ, `subjects` become runs that record those calls.
pub(super) fn look_past_budget(
    comparer: &Comparer<'_>,
    subjects: [&mut Subject<'_>; 2],
    compared: &mut TestComparison,
) -> Result<()> {
    let ([base, new], [base_keys, new_keys]) = (subjects, comparer.watched(compared));
    let (Some(mut base_sums), Some(new_sums)) = (base.sums(&base_keys)?, new.sums(&new_keys)?)
    else {
        return Ok(());
    };
    if comparer.lifted(compared, [&base_sums, &new_sums]).is_none() {
        return Ok(());
    }
    // Among thousands of racing calls, some always differ.
    base.sums_anew(&base_keys)?.inspect(|again| base_sums.forget_unsteady(again));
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

//! Where a failing run of a test first differs from a passing one.

use crate::runs::{Plan, timeout_after};
use value_spectra::internal::{Case, Outcome, Run};
use value_spectra_compare::internal::{Comparer, Content, Folding, Mark, Shown};
use value_spectra_compare::{Reach, Root};
use value_spectra_runner::{Attempt, Build, Detail, Result, Test};

/// The first call that tells a failing run from a passing one.
pub enum Parting {
    /// A function of the product is the root.
    Root(Box<Root>),
    /// Test code made this call differently.
    Call(Box<Shown>),
}

/// Looks first at what never varies while the test passes, then at what one seed keeps steady,
/// and then at anything.
pub(super) fn parting(
    comparer: &Comparer<'_>,
    build: &Build,
    test: &Test,
    plan: &Plan,
    [passed, failed]: [Vec<Run>; 2],
    detail: Detail,
) -> Result<Option<Parting>> {
    let first = passed[0].clone();
    let again = build.run(
        test,
        &Attempt {
            detail,
            ..Attempt::new(first.seed, plan.timeout.unwrap_or(timeout_after(&first)))
        },
    )?;
    let same_seed = [first.clone()]
        .into_iter()
        .chain(Some(again).filter(|run| run.outcome == Outcome::Passed))
        .collect();
    let case = |runs| Case { id: test.id.clone(), runs };
    let failing = case(failed[..1].to_vec());
    for passing in [passed, same_seed, vec![first]].map(case) {
        let roots = comparer.suite(vec![comparer.test(Some(&passing), Some(&failing))?]).roots;
        if let Some(root) = roots
            .into_iter()
            .filter(|root| root.reach == Reach::Observable)
            .min_by_key(|root| std::cmp::Reverse(root.certainty))
        {
            return Ok(Some(Parting::Root(Box::new(root))));
        }
        let rows = |folding| comparer.view([&passing, &failing], &[], &folding);
        let rows = [
            rows(Folding::default())?,
            rows(Folding { depth: Some(2), all: true, ..Folding::default() })?,
        ];
        let calls = rows.into_iter().flatten().filter(|row| row.depth > 0).filter_map(|row| {
            match row.content {
                Content::Call(call) if matches!(call.mark, Mark::Follower | Mark::Container) => {
                    Some(call)
                }
                _ => None,
            }
        });
        // Other input only passes a difference on. Another result for the same input makes one.
        if let Some(call) = calls.min_by_key(|call| call.mark != Mark::Container) {
            return Ok(Some(Parting::Call(call)));
        }
    }
    Ok(None)
}

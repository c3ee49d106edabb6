//! All that `cargo spectra diff` does: a comparison, and then what goes on from one.

use crate::diff::Diff;
use crate::explore::{Explore, Exploring};
use crate::memory::Keeper;
use crate::upgrade::{self, Changes};
use value_spectra_compare::Comparison;
use value_spectra_runner::Result;

/// Compares the versions, and leaves what differs with `keeper`. The dependencies in `include` are recorded too.
pub fn review(
    diff: &Diff<'_>,
    include: &[String],
    exploring: Option<Exploring<'_>>,
    mut keeper: Keeper,
) -> Result<Comparison> {
    let (changes, mut criteria) =
        (Changes::between(diff, !include.is_empty())?, diff.criteria.clone());
    if let Some(changes) = &changes {
        include.iter().try_for_each(|name| changes.dependencies[1].named(name).map(drop))?;
        criteria.tolerance.private_types = changes.private_types()?;
    }
    let outer = Diff { criteria: &criteria, ..*diff };
    let mut pass = outer.pass(&keeper)?;
    if let Some(options) = exploring {
        Explore { diff: &outer, options }.extend(&mut pass, &keeper)?;
    }
    if let Some(changes) = &changes {
        upgrade::follow(&outer, diff.criteria, changes, include, &mut pass, &mut keeper)?;
    }
    pass.finish(keeper)
}

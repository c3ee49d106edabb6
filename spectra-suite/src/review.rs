//! All that `cargo spectra diff` does: a comparison, and then what goes on from one.

use crate::bisect::follow_commits;
use crate::diff::Diff;
use crate::edits::edited_files;
use crate::explore::{Explore, Exploring, Leads, try_repairs};
use crate::memory::LastWriter;
use crate::upgrade::{self, Changes};
use value_spectra::internal::Catalog;
use value_spectra_compare::{Comparison, Reach, Spectrum};
use value_spectra_runner::{Edit, Error, Result, Revision};

/// Compares the versions, which are of these `revisions`, and leaves the calls that differ with `last`. The dependencies in `include`
/// are recorded too. Each version's catalog comes with the result.
pub fn review(
    diff: &Diff<'_>,
    revisions: [&Revision; 2],
    include: &[String],
    exploring: Option<Exploring<'_>>,
    leads: Leads<'_>,
    last: &mut LastWriter,
) -> Result<(Comparison, [Catalog; 2])> {
    let (changes, trouble) = match Changes::between(diff, !include.is_empty()) {
        // Cargo lists more packages than it needs for a build, and may not be able to fetch those.
        Err(Error::Build { output, .. }) if include.is_empty() => (None, Some(output)),
        other => (other?, None),
    };
    let mut criteria = diff.criteria.clone();
    if let Some(changes) = &changes {
        include.iter().try_for_each(|name| changes.dependencies[1].named(name).map(drop))?;
        criteria.tolerance.private_types = changes.private_types()?;
    }
    let outer = Diff { criteria: &criteria, ..*diff };
    // A search would cost whole trees and two more builds. With no edit at all, it measures noise.
    let [base, new] = diff.versions;
    let is_search_needless = exploring.is_some()
        && include.is_empty()
        && !base.is_same_as(new)
        && Edit::between(base, new).is_some_and(|edit| edit.is_beside_product);
    let exploring = exploring.filter(|_| !is_search_needless);
    let needs_whole_trees =
        exploring.is_some() || changes.is_some() || last.fail_on == Reach::Structural;
    let mut pass = match !needs_whole_trees && may_record_edit_first(diff) {
        true => outer.compare_edit_first(last)?,
        false => outer.compare(last)?,
    };
    try_repairs(&outer, &mut pass)?;
    follow_commits(&outer, revisions, &mut pass, last)?;
    if let Some(options) = exploring {
        Explore { diff: &outer, options }.extend(&mut pass, last)?;
    }
    if let Some(changes) = &changes {
        upgrade::follow(&outer, diff.criteria, changes, include, &mut pass, last)?;
    }
    leads.settle(&outer, &mut pass, last)?;
    let cause = trouble
        .iter()
        .filter_map(|output| output.lines().find_map(|line| line.strip_prefix("error: ")));
    pass.comparison.notes.extend(cause.map(|cause| {
        format!("no finding was followed into a dependency, since `cargo metadata` failed: {cause}")
    }));
    if is_search_needless {
        pass.comparison.notes.push(
            "no input was varied, since only prose, comments and tests were edited".to_owned(),
        );
    }
    pass.comparison.rank_roots();
    pass.comparison.forget_unreached_edits();
    // A literal in the source may be what is redacted.
    if diff.plan.options.redact.is_empty() {
        pass.comparison.edited_files = edited_files(diff.versions, &pass.new);
    }
    Ok((pass.comparison, [pass.base, pass.new.catalog]))
}

/// Whether the tests' own values are observed, and nothing asks for more than those and the edit show.
fn may_record_edit_first(Diff { plan, criteria, .. }: &Diff<'_>) -> bool {
    let options = &plan.options;
    options.has_observations()
        && options.binary.is_none()
        && !options.doc
        && !options.exhaustive
        && criteria.spectrum == Spectrum::Tree
}

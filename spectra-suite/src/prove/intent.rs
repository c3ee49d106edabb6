//! Finds the causes that the edit's own tests ask for, and makes sure that those hide no other.

use super::causes::Causes;
use super::witness::Witnesses;
use std::collections::BTreeSet;
use value_spectra_compare::Root;
use value_spectra_runner::Result;

/// So many tests are asked whether they need one cause, and so many are searched for a second cause.
const MAX_ASKED: usize = 8;
const MAX_SEARCHED: usize = 300;

/// What is known to be wanted before any experiment.
pub(super) struct Wanted<'a> {
    /// The paths of the functions whose edits the user has accepted.
    pub accepted: BTreeSet<&'a str>,
    /// The roots that the edit's doctests have shown, some of them declared.
    pub of_doctests: &'a [Root],
}

impl Wanted<'_> {
    fn may_cover(&self, root: &Root) -> bool {
        self.accepted.contains(&*root.function)
            || self.of_doctests.iter().any(|other| other.declares(root))
    }
}

/// Declares each cause without which one of the edit's tests fails.
pub(super) fn declare(
    causes: &mut Causes<'_, '_>,
    witnesses: &mut Witnesses<'_>,
    wanted: &Wanted<'_>,
) -> Result<()> {
    let asking = witnesses.tests.iter().filter(|each| each.1.0.asks_for_change());
    let asking = Vec::from_iter(asking.map(|each| *each.0));
    let mut roots = causes.found.iter().flat_map(|found| &found.roots);
    if asking.is_empty() && !roots.any(|root| wanted.may_cover(root)) {
        return Ok(());
    }
    // A root that fails the run is explained in one test. One that passes must not stand for a slip in any.
    let others =
        witnesses.tests.iter().filter(|each| each.1.0.id.kind != "doc" && !asking.contains(each.0));
    let all =
        Vec::from_iter(asking.iter().copied().chain(others.map(|each| *each.0)).take(MAX_SEARCHED));
    causes.lab.expect(all.iter().map(|label| witnesses.tests[label].0.id.clone()));
    let mut asked = 0;
    for label in all {
        if let Some(witness) = witnesses.get(label)? {
            causes.of_test(label, &witness)?;
        }
        // Each cause is asked about as soon as it is known, since the time may run out.
        while asked < causes.found.len() {
            let tests = needing(asked, &asking, causes, witnesses)?;
            for root in &mut causes.found[asked].roots {
                root.declare(tests.clone());
                root.take_declaration(wanted.of_doctests);
            }
            asked += 1;
        }
    }
    Ok(())
}

/// The first of the `asking` tests that fails with a cause undone.
fn needing(
    cause: usize,
    asking: &[&str],
    causes: &mut Causes<'_, '_>,
    witnesses: &mut Witnesses<'_>,
) -> Result<Vec<String>> {
    let (parts, found) = (causes.lab.parts, &causes.found[cause]);
    let may_run_it = |label: &&str| {
        let called = &witnesses.tests[label].1.called;
        let mut edited = found.edits.iter().map(|edit| &parts[edit.0]);
        edited.any(|part| {
            part.function.is_none() || called.iter().any(|key| part.users.contains(key))
        })
    };
    let mut labels = Vec::from_iter(asking.iter().copied().filter(may_run_it));
    let showing =
        Vec::from_iter(causes.seen_by_tests().filter(|each| each.0 == cause).map(|each| each.1));
    labels.sort_by_key(|label| !showing.iter().any(|each| each == label));
    for label in labels.into_iter().take(MAX_ASKED) {
        if let Some(witness) = witnesses.get(label)?
            && causes.breaks_any(cause, &[&witness])?
        {
            return Ok(vec![label.to_owned()]);
        }
    }
    Ok(vec![])
}

//! Names the destructors that only the base runs. No value shows that one is missing, nor does any edited line.

use super::lab::Lab;
use super::witness::Witnesses;
use value_spectra::internal::Function;
use value_spectra_compare::internal::Comparer;
use value_spectra_compare::{Certainty, Reach, Root};
use value_spectra_runner::Result;

/// Gives them to the first root that a test sees. Unless that is confirmed, one that still exists takes its place.
pub(super) fn note_lost_drops(
    roots: &mut [Root],
    lab: &mut Lab<'_>,
    comparer: &Comparer<'_>,
    witnesses: &mut Witnesses<'_>,
) -> Result<()> {
    let Some(root) = roots.iter_mut().find(|root| root.reach == Reach::Observable) else {
        return Ok(());
    };
    let Some((_, witness)) = witnesses.of(root)? else { return Ok(()) };
    let is_lost = |function: &Function| {
        function.name() == "drop"
            && witness.base.first().called.contains(&function.key)
            && !witness.called.contains(&function.key)
    };
    // Most roots need no further run.
    if !witnesses.base.catalog.functions.iter().any(is_lost) {
        return Ok(());
    }
    let Some(new) = lab.run(&witness.id, &witness.attempts[1], &[])? else { return Ok(()) };
    let lost = comparer.lost_drops([&witness.base, &new])?;
    if let Some(function) = lost
        .iter()
        .find_map(|versions| versions[1])
        .filter(|_| root.certainty != Certainty::Confirmed)
    {
        *root = root.moved_to(function);
        root.lines = Some([function.line; 2]);
    }
    root.lost_calls = lost.iter().filter_map(|versions| Some(versions[0]?.path_as(None))).collect();
    Ok(())
}

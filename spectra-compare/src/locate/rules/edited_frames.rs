//! A program's outputs can differ though no recorded value does, as when a function hands a
//! dependency another query. The candidates are then the innermost edited functions that ran.
//! Failing those, a value that test code received is put down to that code.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Deviation, Ends, Reach, Sign};
use crate::pairing::Paired;
use crate::thresholds::MAX_GUESSES;
use rustc_hash::FxHashMap;

pub fn edited_frames<'t>(paired: &Paired<'_>, rules: Rules, ends: Ends) -> Option<Deviation<'t>> {
    ends.outputs.filter(|_| rules.has(Rule::EditedFrames))?;
    let [base, new] = paired.trees();
    let mut in_base: FxHashMap<_, _> =
        base.ids().rev().map(|id| (base.key(id).function, id)).collect();
    let edited: Vec<_> = new
        .ids()
        .filter(|&id| new.is_shared(id) && new.may_have_changed(id) && !new.is_test(id))
        .collect();
    let is_innermost =
        |&at: &usize| edited.get(at + 1).is_none_or(|&next| !new.encloses(edited[at], next));
    let candidate = |at: usize| {
        let frame = [in_base.remove(&new.key(edited[at]).function)?, edited[at]];
        Some(Candidate::new(frame, Sign::Outputs))
    };
    let mut candidates: Vec<_> =
        (0..edited.len()).filter(is_innermost).filter_map(candidate).collect();
    if !(1..=MAX_GUESSES).contains(&candidates.len()) {
        candidates = vec![Candidate::new(ends.observed_in?, Sign::Outputs)];
    }
    let first = candidates[0].clone();
    Some(Deviation { candidates, ..Deviation::new(first, Reach::Observable) })
}

#[cfg(test)]
mod tests {
    use super::{Ends, Rule, Rules};
    use crate::locate::Search;
    use crate::testing::{Scene, call};

    #[test]
    fn another_row_in_the_database_is_put_down_to_the_function_that_was_edited() {
        let run = || [call("serve").making([call("check"), call("insert")])];
        let scene = Scene::new(run(), run()).edited(["serve", "insert"]);
        let ends = Ends { output_differs: true, outputs: Some(1), ..Ends::default() };
        let located = |rules| scene.located_with(ends, Search { rules, ..Search::default() });
        assert_eq!(located(Rules::default()), ["Observable Container insert"]);
        assert!(located(Rules::default().without(Rule::EditedFrames)).is_empty());
    }
}

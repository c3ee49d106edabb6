//! Where a test's outcome or output differs and no value that it was handed does, something got out
//! by a way that is not recorded: a panic, a file, a channel. The firmest deviation is taken to be it.

use super::switches::{Rule, Rules};
use crate::locate::deviation::{Candidate, Deviation, Ends, Reach};

pub fn unrecorded_way<'t>(
    rules: Rules,
    ends: Ends,
    reshaped: &[Candidate<'t>],
    deviations: &mut Vec<Deviation<'t>>,
) {
    if !rules.has(Rule::UnrecordedWay) {
        return;
    }
    if let Some(firmest) = deviations.iter_mut().min_by_key(|found| found.is_tentative) {
        firmest.reach = Reach::Observable;
    } else if !ends.is_edited {
        deviations
            .extend(reshaped.first().map(|first| Deviation::new(first.clone(), Reach::Observable)));
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Scene, call};

    #[test]
    fn a_test_that_now_fails_has_observed_what_seemed_masked() {
        let run = |size: u32| [call("save").making([call("size").gives(size)]).gives(true)];
        let [with, without] =
            Scene::new(run(1), run(2)).failing().with_and_without(Rule::UnrecordedWay);
        assert_eq!([with, without], [["Observable Container size"], ["Masked Container size"]]);
    }

    #[test]
    fn or_else_a_call_that_is_no_longer_made() {
        let scene =
            Scene::new([call("save").making([call("flush")])], [call("save"), call("flush")]);
        let [with, without] = scene.failing().with_and_without(Rule::UnrecordedWay);
        assert_eq!(with, ["Observable Follower save"]);
        assert!(without.is_empty());
    }
}

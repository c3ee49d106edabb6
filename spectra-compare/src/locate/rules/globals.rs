//! A caller does not pass globals, so it is no candidate for a call that differs only in those.

use super::switches::{Rule, Rules};
use crate::pairing::Calls;
use crate::values::Change;
use value_spectra::internal::{CallId, Mode};

pub fn differs_only_in_globals(
    calls: &Calls,
    rules: Rules,
    id: CallId,
    entry: &[Change<'_>],
) -> bool {
    // A `static mut` is read as a `&mut` argument is, so only its name tells it from one.
    let is_global = |(mode, name): &&(Mode, String)| {
        *mode == Mode::Global || name.starts_with(char::is_uppercase)
    };
    let globals = || calls.tree.site(id).slots.iter().filter(is_global);
    rules.has(Rule::Globals)
        && entry.iter().all(|change| globals().any(|slot| change.overlaps(&slot.1)))
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Scene, call};

    #[test]
    fn the_caller_of_a_function_that_reads_a_changed_global_is_innocent() {
        let run = |n: u32| {
            [
                call("set").gives(n),
                call("report").making([call("get").with("LIMIT", n).gives(n)]).gives(n),
            ]
        };
        let scene = Scene::new(run(1), run(2)).edited(["set", "report"]);
        let [with, without] = scene.with_and_without(Rule::Globals);
        assert_eq!(with, ["Observable Container set"]);
        assert_eq!(without, ["Observable Container set", "Observable Follower report"]);
    }
}

//! A call whose exit says little has not absorbed what deviated inside it. It may have passed that
//! on through state that is hidden.

use super::switches::{Rule, Rules};
use crate::pairing::Calls;
use crate::values::Contrast;
use value_spectra::internal::CallId;

pub fn may_have_hidden_effect(
    calls: &Calls,
    rules: Rules,
    id: CallId,
    exit: &Contrast<'_>,
) -> bool {
    let call = calls.call(id);
    let is_partial = exit.is_partial || call.entry.is_partial || call.exit.is_partial;
    // What a closure captures is not recorded.
    rules.has(Rule::HiddenEffect) && (is_partial || calls.is_closure(id) || calls.says_nothing(id))
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Hidden, Scene, call};

    #[test]
    fn a_deviation_passes_through_a_writer() {
        let run = |tag: &'static str| {
            [call("render")
                .making([call("write").with("out", Hidden).making([call("tag").gives(tag)])])
                .gives(tag)]
        };
        let [with, without] = Scene::new(run("h1"), run("h2")).with_and_without(Rule::HiddenEffect);
        assert_eq!(with, ["Observable Container tag"]);
        assert_eq!(without, ["Masked Container tag", "Observable Container render"]);
    }
}

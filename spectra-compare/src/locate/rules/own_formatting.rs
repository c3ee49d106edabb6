//! Behind raw pointers, only a type's own formatting shows a change. That is believed where changed
//! code ran, and the formatting itself was not edited.

use super::switches::{Rule, Rules};
use crate::locate::deviation::Sign;
use crate::pairing::Paired;
use crate::side::{NEW, Pair};
use crate::values::Contrast;

pub fn own_formatting<'t>(
    paired: &Paired<'_>,
    rules: Rules,
    frame: Pair,
    [entry, exit]: [&Contrast<'t>; 2],
) -> Option<Sign<'t>> {
    let mut types = exit.shown.iter().filter_map(|change| change.shown_by.as_deref());
    let is_believed = rules.has(Rule::OwnFormatting)
        && entry.shown.is_empty()
        && !exit.shown.is_empty()
        && !types.any(|name| paired.code.is_formatting_edited(name))
        && paired.runs_changed_code(frame[NEW]);
    is_believed.then(|| Sign::Exit(exit.shown.clone()))
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Formatted, Scene, call};

    #[test]
    fn bits_behind_a_pointer_are_compared_as_their_type_shows_them() {
        let scene = || {
            Scene::new(
                [call("insert").gives(Formatted("01"))],
                [call("insert").gives(Formatted("11"))],
            )
        };
        let [with, without] = scene().edited(["insert"]).with_and_without(Rule::OwnFormatting);
        assert_eq!(with, ["Observable Container insert"]);
        assert!(without.is_empty());
        assert!(scene().located(Default::default()).is_empty());
    }
}

//! Two calls with hidden input may look alike and still not be the same call. Where there is reason
//! to doubt it, a difference between them only counts if it reaches test code.

use super::switches::{Rule, Rules};

pub fn is_chance_pair(rules: Rules, sees_all_input: bool, may_not_correspond: bool) -> bool {
    rules.has(Rule::ChancePair) && !sees_all_input && may_not_correspond
}

#[cfg(test)]
mod tests {
    use super::Rule;
    use crate::testing::{Hidden, Scene, call};

    #[test]
    fn a_cursor_that_is_read_at_another_place_is_no_deviation() {
        let (peek, skip) = (
            |byte: u8| call("peek").with("at", Hidden).gives(byte),
            || call("skip").with("at", Hidden),
        );
        let base = [call("parse").making([skip(), skip(), peek(b' ')]).gives(true)];
        let new = [call("parse").making([skip(), skip(), skip(), peek(b'x')]).gives(true)];
        let [with, without] = Scene::new(base, new).with_and_without(Rule::ChancePair);
        assert!(with.is_empty(), "{with:?}");
        assert_eq!(without, ["Masked Container peek"]);
    }
}

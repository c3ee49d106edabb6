//! Reads what libtest prints. A test can write between its lines, so each answer rests on little.

use std::collections::BTreeSet;

/// Follows the name of a test that is still running.
pub(super) const IS_SLOW: &str = " has been running for over 60 seconds";

/// The names in its closing list of failures, if it got as far as that.
pub(super) fn failures(printed: &str) -> Option<Vec<&str>> {
    let (list, _) = printed.rsplit_once("\nfailures:\n")?.1.split_once("\ntest result: FAILED")?;
    Some(list.lines().filter_map(|line| line.strip_prefix("    ")).collect())
}

/// What the failing test with this `name` printed.
pub(super) fn message<'p>(printed: &'p str, name: &str) -> &'p str {
    let own =
        printed.rsplit_once(&format!("\n---- {name} stdout ----\n")).map_or("", |split| split.1);
    let ends = ["\n---- ", "\nfailures:\n"].map(|next| own.find(next).unwrap_or(own.len()));
    &own[..ends[0].min(ends[1])]
}

/// Where the line of the test with this `name` starts. libtest prints it when the test ends; or, if
/// tests run one at a time, when it begins.
pub(super) fn line_of(printed: &str, name: &str) -> Option<usize> {
    let manners = ["", " - should panic"].into_iter();
    manners.filter_map(|manner| printed.find(&format!("test {name}{manner} ... "))).next()
}

/// The names of the tests that have ended so far with this `word`: `ok` or `FAILED`.
pub(super) fn ended_with<'p>(printed: &'p str, word: &str) -> BTreeSet<&'p str> {
    let lines = printed.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    let own = lines.filter(|line| line.1 == word);
    own.map(|line| line.0.trim_end_matches(" - should panic")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: &str = "
running 3 tests
test a ... ok
a child says failures:
test b - should panic ... FAILED
test c ... FAILED

failures:

---- b stdout ----
note: test did not panic
---- c stdout ----
left: 1

failures:
    b
    c

test result: FAILED. 1 passed; 2 failed";

    #[test]
    fn only_a_closing_list_says_which_tests_failed() {
        assert_eq!(failures(PRINTED), Some(vec!["b", "c"]));
        assert_eq!(failures(PRINTED.split("test result").next().unwrap()), None);
        assert_eq!(
            ["b", "c"].map(|name| message(PRINTED, name)),
            ["note: test did not panic", "left: 1\n"]
        );
        assert_eq!(
            ["a", "b", "d"].map(|name| line_of(PRINTED, name).is_some()),
            [true, true, false]
        );
        assert_eq!(ended_with(PRINTED, "FAILED"), ["b", "c"].into());
    }
}

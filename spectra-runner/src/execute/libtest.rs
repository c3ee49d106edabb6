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

/// The line that says how a test has ended.
pub(super) struct ResultLine<'p> {
    pub name: &'p str,
    /// Such as `ok` or `FAILED`.
    pub word: &'p str,
    /// How much had been printed once it was there.
    pub end: usize,
}

/// In the order in which the tests ended.
pub(super) fn result_lines(printed: &str) -> impl Iterator<Item = ResultLine<'_>> {
    let mut end = 0;
    printed.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        let (name, word) = line.trim_end().strip_prefix("test ")?.split_once(" ... ")?;
        Some(ResultLine { name: name.trim_end_matches(" - should panic"), word, end })
    })
}

/// The names of the tests that have ended so far with this `word`.
pub(super) fn ended_with<'p>(printed: &'p str, word: &str) -> BTreeSet<&'p str> {
    result_lines(printed).filter(|line| line.word == word).map(|line| line.name).collect()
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

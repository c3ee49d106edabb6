//! The candidates of all tests go in, as votes for functions. The functions to report come out,
//! best first, so that each deviation is explained once.
//!
//! No value reaches this stage, so nothing that shortens or redacts one can change the order.

use crate::locate::Reach;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One candidate of one deviation. `T` is whatever the caller wants back.
#[derive(Clone, Copy)]
pub(crate) struct Vote<T> {
    pub test: usize,
    /// Which of the test's deviations.
    pub deviation: usize,
    /// Which of the deviation's candidates.
    pub place: usize,
    pub reach: Reach,
    /// Its test newly fails, or prints something else.
    pub is_felt: bool,
    /// The function's code may differ between the versions.
    pub is_edited: bool,
    pub subject: T,
}

impl<T> Vote<T> {
    fn deviation(&self) -> (usize, usize) {
        (self.test, self.deviation)
    }
}

/// The votes of each of the functions that explain the same deviations equally well.
pub(crate) type Rivals<T> = Vec<Vec<Vote<T>>>;

/// Takes the function that stands best, strikes the deviations that it explains, and goes on.
pub(crate) fn rank<F: Ord + Copy, T>(
    votes: impl IntoIterator<Item = (F, Vote<T>)>,
) -> Vec<Rivals<T>> {
    let mut left = BTreeMap::<F, Vec<Vote<T>>>::new();
    votes.into_iter().for_each(|(function, vote)| left.entry(function).or_default().push(vote));
    let mut ranked = Vec::new();
    while let Some((&best, _)) = left.iter().min_by_key(|(_, votes)| sort_key(votes)) {
        let won = left.remove(&best).unwrap_or_default();
        let explained: FxHashSet<_> = won.iter().map(Vote::deviation).collect();
        let shared = |votes: &[Vote<T>]| {
            real(votes).filter(|vote| explained.contains(&vote.deviation())).count()
        };
        let (count, is_edited) = (shared(&won), won[0].is_edited);
        let rivals = left.extract_if(.., |_, votes| {
            count > 0 && shared(votes) == count && votes[0].is_edited >= is_edited
        });
        ranked.push(std::iter::once(won).chain(rivals.map(|rival| rival.1)).collect());
        left.retain(|_, votes| {
            votes.retain(|vote| !explained.contains(&vote.deviation()));
            !votes.is_empty()
        });
    }
    ranked
}

fn real<T>(votes: &[Vote<T>]) -> impl Iterator<Item = &Vote<T>> {
    votes.iter().filter(|vote| vote.reach > Reach::Structural)
}

/// Orders the candidates, the likeliest root first.
fn sort_key<T>(votes: &[Vote<T>]) -> impl Ord + use<T> {
    let reach = votes.iter().map(|vote| vote.reach).max();
    let tests = real(votes).map(|vote| vote.test).collect::<FxHashSet<_>>().len();
    let is_felt = votes.iter().any(|vote| vote.is_felt && vote.reach == Reach::Observable);
    (Reverse((reach, is_felt, tests, votes[0].is_edited)), real(votes).map(|vote| vote.place).min())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each deviation is in a test of its own. A capital is an edited function, and `!` is felt.
    fn order(deviations: &[(Reach, &str)]) -> Vec<String> {
        let votes = deviations.iter().enumerate().flat_map(|(test, &(reach, candidates))| {
            candidates.trim_end_matches('!').chars().enumerate().map(move |(place, subject)| {
                (
                    subject,
                    Vote {
                        test,
                        deviation: 0,
                        place,
                        reach,
                        is_felt: candidates.ends_with('!'),
                        is_edited: subject.is_uppercase(),
                        subject,
                    },
                )
            })
        });
        rank(votes)
            .iter()
            .map(|rivals| rivals.iter().map(|votes| votes[0].subject).collect())
            .collect()
    }

    #[test]
    fn the_function_that_explains_most_tests_explains_them_alone() {
        let all = ["ax", "bx", "x", "c"].map(|candidates| (Reach::Observable, candidates));
        assert_eq!(order(&all), ["x", "c"]);
    }

    #[test]
    fn reach_comes_before_tests() {
        assert_eq!(
            order(&[(Reach::Masked, "a"), (Reach::Masked, "a"), (Reach::Observable, "b")]),
            ["b", "a"]
        );
    }

    #[test]
    fn a_test_that_fails_counts_more_than_any_that_only_deviate() {
        let all = ["a", "a", "b!"].map(|candidates| (Reach::Observable, candidates));
        assert_eq!(order(&all), ["b", "a"]);
    }

    #[test]
    fn equals_are_rivals_in_their_order_unless_only_one_is_edited() {
        assert_eq!(order(&[(Reach::Observable, "ba")]), ["ba"]);
        assert_eq!(order(&[(Reach::Observable, "bZ")]), ["Z"]);
    }
}

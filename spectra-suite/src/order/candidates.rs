//! The orders worth running. A test is its index in its program.

use super::state::{Accesses, State};
use std::collections::{BTreeMap, BTreeSet};

/// State that is only presumed to be written gets no more pairs than this.
const MAX_PRESUMED: usize = 400;

/// How many orders there are of up to `length` out of `tests`.
pub(super) fn count_permutations(tests: usize, length: usize) -> usize {
    let of_length = |length| {
        (0..length).map(|taken| tests.saturating_sub(taken)).fold(1, usize::saturating_mul)
    };
    (1..=length.min(tests)).map(of_length).fold(0, usize::saturating_add)
}

/// Up to `limit` orders of at most `length` tests, short ones first, in which each test but the
/// last `affects` a later one.
pub(super) fn permutations(
    tests: usize,
    length: usize,
    limit: usize,
    affects: &dyn Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut orders: Vec<_> = (0..tests).map(|test| vec![test]).collect();
    let mut next = 0;
    while let Some(order) =
        orders.get(next).filter(|order| order.len() < length && orders.len() < limit).cloned()
    {
        let fits = |first: &usize| {
            !order.contains(first) && order.iter().any(|&later| affects(*first, later))
        };
        orders.extend((0..tests).filter(fits).map(|first| [&[first], &order[..]].concat()));
        next += 1;
    }
    orders
}

/// The pairs of a writer and a reader of one state, up to about `limit`; and the states that have too many.
pub(super) fn conflicts(
    tests: &[&Accesses],
    limit: usize,
) -> (BTreeSet<(usize, usize)>, Vec<State>) {
    let mut users = BTreeMap::<&State, (Vec<usize>, Vec<usize>)>::new();
    for (index, test) in tests.iter().enumerate() {
        test.writes.keys().for_each(|state| users.entry(state).or_default().0.push(index));
        test.reads.iter().for_each(|state| users.entry(state).or_default().1.push(index));
    }
    let mut users = Vec::from_iter(users);
    users.sort_by_key(|(_, (writers, readers))| writers.len() * readers.len());
    let (mut pairs, mut crowded) = (BTreeSet::new(), Vec::new());
    for (state, (mut writers, readers)) in users {
        let all = writers.len();
        if all * readers.len() > MAX_PRESUMED {
            writers.retain(|&writer| !tests[writer].writes[state].is_presumed());
        }
        if pairs.len() + writers.len() * readers.len() > limit {
            writers.clear();
        }
        crowded.extend((writers.len() < all).then(|| state.clone()));
        pairs.extend(
            writers.iter().flat_map(|&writer| readers.iter().map(move |&reader| (writer, reader))),
        );
    }
    pairs.retain(|(writer, reader)| writer != reader);
    (pairs, crowded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_permutation_comes_once() {
        for (tests, length) in (0..6).flat_map(|tests| (1..5).map(move |length| (tests, length))) {
            let orders = permutations(tests, length, usize::MAX, &|_, _| true);
            assert_eq!(
                [orders.len(), BTreeSet::from_iter(&orders).len()],
                [count_permutations(tests, length); 2]
            );
        }
        assert_eq!(count_permutations(200, 2), 40_000);
        assert_eq!(count_permutations(200, 99), usize::MAX);
    }
}

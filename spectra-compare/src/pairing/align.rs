//! Aligns two rows of calls: equal stretches directly, the rest by a weighted common subsequence
//! in a moving window, so that time grows linearly with a long loop.

use super::key::Key;
use super::sieve::{Sieve, common_keys};
use crate::thresholds::{RESUMED, SAME_ENTRY, SAME_FUNCTION, WINDOW};
use rustc_hash::FxHashMap;

/// The indexes of two calls of one function, or of a call that only one row has.
pub(crate) type Step = [Option<u32>; 2];

pub(crate) fn align(left: &[Key], right: &[Key]) -> Vec<Step> {
    let mut steps = Vec::with_capacity(left.len().max(right.len()));
    let mut places = None;
    let (mut i, mut j) = (0, 0);
    while i < left.len() && j < right.len() {
        if left[i] == right[j] {
            steps.push([Some(i as u32), Some(j as u32)]);
            (i, j) = (i + 1, j + 1);
            continue;
        }
        let (near_left, near_right) =
            (&left[i..left.len().min(i + WINDOW)], &right[j..right.len().min(j + WINDOW)]);
        let is_last = i + WINDOW >= left.len() && j + WINDOW >= right.len();
        let resumes_in_step = near_left.iter().zip(near_right).any(|(left, right)| left == right);
        let block = match is_last || resumes_in_step {
            true => None,
            false => inserted_block(
                left,
                right,
                [i, j],
                places.get_or_insert_with(|| {
                    common_keys([left, right].map(|row| row.iter().copied())).map(sorted)
                }),
            ),
        };
        let moves = block.unwrap_or_else(|| window(near_left, near_right, is_last));
        for [takes_left, takes_right] in moves {
            steps.push([takes_left.then_some(i as u32), takes_right.then_some(j as u32)]);
            (i, j) = (i + usize::from(takes_left), j + usize::from(takes_right));
        }
    }
    steps.extend((i..left.len()).map(|i| [Some(i as u32), None]));
    steps.extend((j..right.len()).map(|j| [None, Some(j as u32)]));
    steps
}

/// Places in a row, in the order of their keys.
type Places = Vec<(u32, Key)>;

fn sorted(mut places: Places) -> Places {
    places.sort_unstable_by_key(|&(at, key)| (key, at));
    places
}

/// Steps over a stretch that only one row has, if the rows are equal for a while after it.
fn inserted_block(
    left: &[Key],
    right: &[Key],
    [i, j]: [usize; 2],
    places: &[Places; 2],
) -> Option<Vec<[bool; 2]>> {
    let distance = |side: usize, key: &Key, from: usize| {
        let next = places[side].partition_point(|&(at, other)| (other, at as usize) < (*key, from));
        places[side].get(next).filter(|found| found.1 == *key).map(|found| found.0 as usize - from)
    };
    let in_left = distance(0, &right[j], i).map(|length| (length, [true, false]));
    let in_right = distance(1, &left[i], j).map(|length| (length, [false, true]));
    let resumes = |&(length, [in_left, _]): &(usize, [bool; 2])| {
        let (i, j) = if in_left { (i + length, j) } else { (i, j + length) };
        left[i..].iter().zip(&right[j..]).take(RESUMED).all(|(left, right)| left == right)
    };
    in_left
        .into_iter()
        .chain(in_right)
        .filter(resumes)
        .min()
        .map(|(length, step)| vec![step; length])
}

/// The best moves through one window. Only the first half is trusted, unless it `is_last`.
fn window(left: &[Key], right: &[Key], is_last: bool) -> Vec<[bool; 2]> {
    let reach = if is_last { WINDOW } else { WINDOW / 2 };
    if is_in_step(left, right) {
        return vec![[true, true]; left.len().min(reach)];
    }
    let weight = |i: usize, j: usize| match (
        left[i].function == right[j].function,
        left[i].entry == right[j].entry,
    ) {
        (true, true) => SAME_ENTRY,
        (true, false) => SAME_FUNCTION,
        (false, _) => 0,
    };
    let mut best = [[0; WINDOW + 1]; WINDOW + 1];
    for i in (0..left.len()).rev() {
        for j in (0..right.len()).rev() {
            best[i][j] =
                (best[i + 1][j + 1] + weight(i, j)).max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut moves, mut i, mut j) = (Vec::new(), 0, 0);
    while i < left.len().min(reach) && j < right.len().min(reach) {
        let (skip_left, skip_right) = (best[i + 1][j], best[i][j + 1]);
        let step = if weight(i, j) > 0 && best[i][j] == best[i + 1][j + 1] + weight(i, j) {
            [true, true]
        } else if skip_left > skip_right
            || (skip_left == skip_right && left.len() - i >= right.len() - j)
        {
            [true, false]
        } else {
            [false, true]
        };
        (i, j) = (i + usize::from(step[0]), j + usize::from(step[1]));
        moves.push(step);
    }
    moves
}

/// Whether the same functions are called in the same order, and no shift could pair more equal calls.
fn is_in_step(left: &[Key], right: &[Key]) -> bool {
    let sieve = Sieve::small(right);
    left.iter().map(|key| key.function).eq(right.iter().map(|key| key.function))
        && !left
            .iter()
            .zip(right)
            .any(|(key, beside)| key != beside && sieve.may_have(*key) && right.contains(key))
}

/// Pairs calls whose order means nothing. Each has several labels, the most telling first.
pub(crate) fn match_as_sets<const N: usize>(left: &[[Key; N]], right: &[[Key; N]]) -> Vec<Step> {
    let mut partners = vec![None; left.len()];
    let mut is_taken = vec![false; right.len()];
    for label in 0..N {
        let mut free = FxHashMap::<Key, Vec<usize>>::default();
        for j in (0..right.len()).rev().filter(|&j| !is_taken[j]) {
            free.entry(right[j][label]).or_default().push(j);
        }
        for (partner, labels) in
            partners.iter_mut().zip(left).filter(|(partner, _)| partner.is_none())
        {
            *partner =
                free.get_mut(&labels[label]).and_then(Vec::pop).inspect(|&j| is_taken[j] = true);
        }
    }
    let unmatched = (0..right.len()).filter(|&j| !is_taken[j]).map(|j| [None, Some(j as u32)]);
    partners
        .iter()
        .enumerate()
        .map(|(i, partner)| [Some(i as u32), partner.map(|j| j as u32)])
        .chain(unmatched)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn row() -> impl Strategy<Value = Vec<Key>> {
        prop::collection::vec(
            (0..4u64, 0..60u64).prop_map(|(function, entry)| Key { function, entry }),
            0..200,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..ProptestConfig::default() })]

        #[test]
        fn takes_each_call_once_in_order_and_pairs_one_function(left in row(), right in row()) {
            let steps = align(&left, &right);
            prop_assert!(steps.iter().filter_map(|step| step[0]).eq(0..left.len() as u32));
            prop_assert!(steps.iter().filter_map(|step| step[1]).eq(0..right.len() as u32));
            for step in steps {
                if let [Some(i), Some(j)] = step {
                    prop_assert_eq!(left[i as usize].function, right[j as usize].function);
                }
            }
        }

        #[test]
        fn finds_the_rest_after_an_insertion_of_any_length(at in 0..300usize, length in 1..400u64) {
            let left: Vec<_> = (0..300).map(|entry| Key { function: 1, entry }).collect();
            let mut right = left.clone();
            right.splice(at..at, (0..length).map(|entry| Key { function: 1, entry: 1000 + entry }));
            let equal = align(&left, &right).into_iter().filter(|step| matches!(*step, [Some(i), Some(j)] if left[i as usize] == right[j as usize]));
            prop_assert_eq!(equal.count(), left.len());
        }

        #[test]
        fn a_set_matches_itself_in_any_order(left in row()) {
            let left: Vec<_> = left.into_iter().map(|key| [key, Key { entry: 0, ..key }]).collect();
            let right: Vec<_> = left.iter().rev().copied().collect();
            let is_equal = |step: &Step| matches!(*step, [Some(i), Some(j)] if left[i as usize] == right[j as usize]);
            prop_assert!(match_as_sets(&left, &right).iter().all(is_equal));
        }
    }
}

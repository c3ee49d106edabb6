//! A greedy set cover.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// The indexes of few `sets` that have every element, none of which is needless; and how many
/// elements there are.
pub(crate) fn cover(sets: &[Vec<u64>]) -> (Vec<usize>, usize) {
    let mut covering = HashMap::<u64, u32>::new();
    let mut gains: BinaryHeap<_> =
        sets.iter().enumerate().map(|(index, set)| (set.len(), Reverse(index))).collect();
    let mut chosen = Vec::new();
    // A set's gain only falls, so one that is still the best after a recount is the best.
    while let Some((earlier, Reverse(index))) = gains.pop().filter(|best| best.0 > 0) {
        match sets[index].iter().filter(|element| !covering.contains_key(element)).count() {
            gain if gain < earlier => gains.push((gain, Reverse(index))),
            _ => {
                sets[index].iter().for_each(|&element| *covering.entry(element).or_default() += 1);
                chosen.push(index);
            }
        }
    }
    chosen.retain(|&index| {
        let is_needed = sets[index].iter().any(|element| covering[element] == 1);
        if !is_needed {
            sets[index]
                .iter()
                .for_each(|element| _ = covering.entry(*element).and_modify(|count| *count -= 1));
        }
        is_needed
    });
    (chosen, covering.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn a_cover_has_every_element_and_no_needless_set() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let mut set = |_| (0..20).filter(|_| random.u8(..5) == 0).collect::<Vec<u64>>();
            let sets: Vec<_> = (0..12).map(&mut set).collect();
            let size = |indexes: &[usize]| {
                indexes.iter().flat_map(|&index| &sets[index]).collect::<HashSet<_>>().len()
            };
            let (chosen, kept) = cover(&sets);
            assert_eq!([size(&chosen), size(&Vec::from_iter(0..sets.len()))], [kept; 2]);
            for dropped in 0..chosen.len() {
                assert!(size(&[&chosen[..dropped], &chosen[dropped + 1..]].concat()) < kept);
            }
        }
    }
}

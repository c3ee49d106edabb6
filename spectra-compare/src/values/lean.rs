//! A value that follows the random numbers differs between the versions as soon as one draws an extra
//! number. It is then larger or smaller by chance. One that is smaller under seed after seed was changed.

use super::change::Reading;
use crate::thresholds::LEANING_SEEDS;
use std::cmp::Ordering;

/// What the pairs of values under several seeds say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lean {
    Chance,
    /// So far they lie one way, but they are too few.
    Perhaps,
    OneWay,
}

/// Each pair has the base's value first, and its two values differ.
pub(super) fn lean(pairs: &[[Reading<'_>; 2]]) -> Lean {
    lean_of_texts(&Vec::from_iter(pairs.iter().map(|pair| pair.each_ref().map(Reading::to_string))))
}

fn lean_of_texts(pairs: &[[String; 2]]) -> Lean {
    let by_value = |[base, new]: &[String; 2]| match (base.parse::<f64>(), new.parse::<f64>()) {
        (Ok(base), Ok(new)) => base.total_cmp(&new),
        _ => base.cmp(new),
    };
    let by_length = |[base, new]: &[String; 2]| base.len().cmp(&new.len());
    let is_one_way = |order: fn(&[String; 2]) -> Ordering| {
        [Ordering::Less, Ordering::Greater]
            .iter()
            .any(|way| pairs.iter().all(|pair| order(pair) == *way))
    };
    match is_one_way(by_value) || is_one_way(by_length) {
        false => Lean::Chance,
        true if pairs.len() < LEANING_SEEDS => Lean::Perhaps,
        true => Lean::OneWay,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use value_spectra::internal::mix;

    fn of(seeds: usize, pair: impl Fn(u64, u64) -> [String; 2]) -> Lean {
        lean_of_texts(&Vec::from_iter(
            (0..seeds as u64).map(|seed| pair(mix(seed, 1), mix(seed, 2))),
        ))
    }

    #[test]
    fn an_offset_a_factor_or_another_length_leans_and_a_later_draw_does_not() {
        let numbers = |pair: [u64; 2]| pair.map(|number| number.to_string());
        assert_eq!(of(3, |n, _| numbers([n % 100 + 1000, n % 100])), Lean::Perhaps);
        assert_eq!(of(LEANING_SEEDS, |n, _| numbers([n % 100 + 1, n % 100 * 2 + 2])), Lean::OneWay);
        assert_eq!(
            of(LEANING_SEEDS, |a, b| [format!("{a:016x}"), format!("{:08x}", b >> 32)]),
            Lean::OneWay
        );
        assert_eq!(of(LEANING_SEEDS, |a, b| numbers([a % 1000, b % 1000])), Lean::Chance);
    }
}

//! Delta debugging: the fewest items that still have some effect.

/// A part of `items`, in their order, of which `holds` is true, and from which no one item can be
/// dropped. `holds` must be true of them all, and is not asked of none.
pub fn shrink<T: Clone, E>(
    mut items: Vec<T>,
    mut holds: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let mut size = items.len().div_ceil(2);
    while items.len() > 1 {
        let (mut start, before) = (0, items.len());
        while start < items.len() {
            let rest = [&items[..start], &items[items.len().min(start + size)..]].concat();
            match !rest.is_empty() && holds(&rest)? {
                true => items = rest,
                false => start += size,
            }
        }
        if size == 1 && items.len() == before {
            break;
        }
        size = size.div_ceil(2);
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::shrink;

    #[test]
    fn finds_exactly_the_needed_items_in_few_steps() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let all: Vec<u32> = (0..random.u32(1..200)).collect();
            let count = random.usize(1..=3);
            let mut needed = random.choose_multiple(all.clone(), count);
            needed.sort_unstable();
            let mut asked = 0;
            let holds = |items: &[u32]| {
                asked += 1;
                Ok::<_, ()>(needed.iter().all(|item| items.contains(item)))
            };
            assert_eq!(shrink(all, holds), Ok(needed.clone()));
            assert!(asked <= 20 * needed.len(), "{asked} for {needed:?}");
        }
    }
}

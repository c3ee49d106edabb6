//! A change, as text.

use crate::side::NEW;
use crate::values::Change;
use serde::Serialize;

/// How many bytes of a value are shown.
pub(super) const SHOWN_LENGTH: usize = 160;
/// How far into two values the place where they part is looked for. No precision can be greater.
const SEARCHED: usize = u16::MAX as usize;

/// One part of a value that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// From the argument's name, or `return`, down to the field: `self.items[2].price`.
    pub path: String,
    /// The base version's value there, shortened where it is long.
    pub base: String,
    /// The new version's.
    pub new: String,
    /// A hash of the new value before it was shortened.
    #[serde(skip)]
    pub(crate) whole: u64,
}

impl Difference {
    pub(crate) fn all(changes: &[Change<'_>]) -> Vec<Difference> {
        let shown = |change: &Change<'_>| {
            let [base, new] =
                excerpts(change.sides.each_ref().map(|side| format!("{side:.SEARCHED$}")));
            Difference { path: change.path.clone(), base, new, whole: change.sides[NEW].digest() }
        };
        changes.iter().map(shown).collect()
    }
}

/// Two texts, shortened around the place where they part.
fn excerpts(texts: [String; 2]) -> [String; 2] {
    let common = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    let fits = texts.iter().all(|text| text.len() <= SHOWN_LENGTH);
    let start = match fits || common < SHOWN_LENGTH / 2 {
        true => 0,
        false => texts[0].floor_char_boundary(common - SHOWN_LENGTH / 4),
    };
    texts.map(|text| {
        let end = text.floor_char_boundary(start + SHOWN_LENGTH);
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_part() {
        let around = |middle| format!("{0}{middle}{0}", "é".repeat(500));
        let [base, new] = excerpts([around("left"), around("right")]);
        assert!(base.contains("left") && new.contains("right"));
        assert!(base.starts_with('…') && base.ends_with('…') && base.len() < SHOWN_LENGTH + 10);
    }
}

//! What a literal may have been meant to be.

use super::item::Edit;
use super::lexed::{Lexed, flat};
use std::collections::BTreeSet;
use syn::Lit;

/// So many of the literals that the edit removed are tried in other places.
const MAX_LOST: usize = 4;
/// A text that the base lacks may be a slip for one of so many of the base's.
const MAX_ALIKE: usize = 3;
/// The most characters by which such a slip is off, or half of those between its quotes.
const MAX_DISTANCE: usize = 2;

/// The literals of the base version, as they are written.
#[derive(Default)]
pub struct Literals {
    lost: Vec<String>,
    known: BTreeSet<String>,
}

/// Whether it is made of bytes, and its quote.
fn kind(text: &str) -> (bool, Option<char>) {
    (text.starts_with('b'), text.chars().next_back().filter(|last| matches!(last, '"' | '\'')))
}

/// The literals next to this one.
fn neighbours(literal: &Lit) -> Vec<String> {
    let beside = |value: u128| [value.checked_sub(1), value.checked_add(1)].into_iter().flatten();
    match literal {
        Lit::Bool(flag) => vec![(!flag.value).to_string()],
        Lit::Str(text) if !text.value().is_empty() => vec!["\"\"".to_owned()],
        Lit::Int(number) => (number.base10_parse().into_iter().flat_map(beside))
            .map(|value| format!("{value}{}", number.suffix()))
            .collect(),
        Lit::Byte(byte) => beside(byte.value().into())
            .filter_map(|value| Some(format!("b'{}'", u8::try_from(value).ok()?.escape_ascii())))
            .collect(),
        Lit::Char(letter) => beside(u32::from(letter.value()).into())
            .filter_map(|value| Some(format!("{:?}", char::from_u32(value as u32)?)))
            .collect(),
        _ => vec![],
    }
}

impl Literals {
    /// Those that `edits` removed, and all those in the base's `code`.
    pub fn new<'s>(
        edits: impl Iterator<Item = &'s Edit>,
        code: impl Iterator<Item = &'s str>,
    ) -> Literals {
        let lost = edits.flat_map(|edit| edit.literals[0].difference(&edit.literals[1]));
        let lost = BTreeSet::from_iter(lost).into_iter().take(MAX_LOST).cloned().collect();
        let mut known = BTreeSet::new();
        for lexed in code.map(|code| Lexed::new(code.to_owned())) {
            let literals = flat(&lexed.tokens).into_iter().filter(|token| token.is_literal());
            known.extend(literals.map(|token| token.text.clone()));
        }
        Literals { lost, known }
    }

    /// What to try in the place of `literal`, which is written as `own`.
    pub(super) fn instead_of(&self, literal: &Lit, own: &str) -> Vec<String> {
        let fits = |other: &&String| {
            *other != own && kind(other) == kind(own) && !matches!(literal, Lit::Bool(_))
        };
        let is_new_text = kind(own).1 == Some('"') && !self.known.contains(own);
        let known = self.known.iter().filter(|_| is_new_text).filter(fits);
        let by_distance =
            BTreeSet::from_iter(known.map(|other| (strsim::levenshtein(own, other), other)));
        let most = MAX_DISTANCE.min(own.len().saturating_sub(2) / 2);
        let alike = by_distance.into_iter().take_while(|each| each.0 <= most).take(MAX_ALIKE);
        let earlier = alike.map(|each| each.1).chain(self.lost.iter().filter(fits)).cloned();
        let mut seen = BTreeSet::new();
        earlier.chain(neighbours(literal)).filter(|text| seen.insert(text.clone())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(own: &str) -> Vec<String> {
        let base = r#"fn f() { m!("&" => "amp"); g("quote", 'q') }"#;
        Literals::new([].into_iter(), [base].into_iter())
            .instead_of(&syn::parse_str(own).unwrap(), own)
    }

    #[test]
    fn a_new_text_gives_way_to_a_like_one_of_the_base() {
        assert_eq!(tried(r#""quoet""#), [r#""quote""#, r#""""#]);
        assert_eq!(tried(r#""amp""#), [r#""""#]);
    }

    #[test]
    fn a_number_or_a_character_gives_way_to_its_neighbours() {
        assert_eq!(
            ["0u8", "b']'", "'t'"].map(tried),
            [&["1u8"][..], &[r"b'\\'", "b'^'"], &["'s'", "'u'"]]
        );
    }
}

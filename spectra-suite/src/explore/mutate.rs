//! Makes a new input of an old one.

use super::dictionary::{Dictionary, Values};
use super::seed::Hole;
use super::tokens;
use fastrand::Rng;
use std::collections::BTreeMap;
use value_spectra::internal::batch::{Literal, Varied};
use value_spectra_instrument::explore::Kind;

const MAX_LENGTH: usize = 1500;
/// A number above this may be a size, and make a run slow.
pub(super) const LARGE: i128 = 1 << 12;
/// Letters of each length in UTF-8, those whose case changes their length, and marks that parsers treat apart.
const ODD_LETTERS: &str = "éßİǆ\u{301}\u{a0}\u{2028}\u{feff}世界🦀\0\t\n\r\u{1b}\u{7f}";
const ALPHABETS: [std::ops::RangeInclusive<char>; 6] =
    ['a'..='b', 'a'..='e', 'a'..='z', '0'..='9', ' '..='~', '\u{100}'..='\u{4ff}'];

/// How long a text of this `length` may become. A test's own may be longer than any that the search makes.
fn room(length: usize) -> usize {
    if length > MAX_LENGTH { length + 8 } else { MAX_LENGTH }
}

pub(super) struct Mutator<'m> {
    pub random: &'m mut Rng,
    pub dictionary: &'m Dictionary,
    pub holes: &'m BTreeMap<u32, Hole>,
    /// Large numbers have only made this seed run out of time or memory.
    pub shuns_large: bool,
}

impl Mutator<'_> {
    /// `parent`, changed only where one of the holes that it `read` has one of `texts`. Those arrived at an
    /// edit, and may be a small part of a long input.
    pub fn vary_inside(
        &mut self,
        parent: &Varied,
        read: &[u32],
        texts: &[String],
    ) -> Option<Varied> {
        let part = self.random.choice(texts).filter(|part| !part.is_empty())?;
        let place = |number: &u32| {
            let Hole::Literal { usual, kind } = self.holes.get(number)? else { return None };
            let Literal::Bytes(whole) = parent.get(number).unwrap_or(usual) else { return None };
            Some((*number, std::str::from_utf8(whole).ok().filter(|_| *kind != Kind::Name)?))
        };
        let places = read.iter().filter_map(place).flat_map(|(number, whole)| {
            whole.match_indices(&**part).map(move |found| (number, whole, found.0))
        });
        let (number, whole, at) = self.random.choice(Vec::from_iter(places))?;
        let varied = [&whole[..at], &self.text(part), &whole[at + part.len()..]].concat();
        Some(parent.clone().into_iter().chain([(number, Literal::Bytes(varied.into()))]).collect())
    }

    /// `parent`, with a few of the holes that it `read` filled in another way.
    pub fn vary(&mut self, parent: &Varied, read: &[u32]) -> Varied {
        let mut input = parent.clone();
        let holes = read.iter().filter_map(|number| self.holes.get_key_value(number));
        let holes = holes.filter(|hole| !matches!(hole.1, Hole::Literal { kind: Kind::Name, .. }));
        let (literals, choices): (Vec<_>, Vec<_>) =
            holes.partition(|hole| matches!(hole.1, Hole::Literal { .. }));
        let mut last = None;
        for _ in 0..1 + self.random.u32(..32).trailing_zeros().min(5) {
            let pool = if choices.is_empty() || (!literals.is_empty() && self.random.u8(..4) > 0) {
                &literals
            } else {
                &choices
            };
            let Some((&number, hole)) =
                last.filter(|_| self.random.u8(..3) == 0).or(self.random.choice(pool).copied())
            else {
                break;
            };
            last = Some((self.holes.get_key_value(&number)).expect("it was just found there"));
            let value = match hole {
                Hole::Choice { ways, usual, .. } => {
                    let now =
                        input.get(&number).cloned().unwrap_or(Literal::Number((*usual).into()));
                    let others = ways
                        .iter()
                        .map(|&way| Literal::Number(way.into()))
                        .filter(|way| *way != now);
                    self.random.choice(Vec::from_iter(others)).unwrap_or(now)
                }
                Hole::Literal { kind, usual } => {
                    let twin = self.random.choice(&literals).and_then(|(other, hole)| match hole {
                        Hole::Literal { kind: own, usual } if own == kind => {
                            Some(input.get(other).unwrap_or(usual).clone())
                        }
                        _ => None,
                    });
                    let now = input.get(&number).unwrap_or(usual);
                    self.literal(
                        *kind,
                        now,
                        twin.filter(|twin| {
                            std::mem::discriminant(twin) == std::mem::discriminant(now)
                        }),
                    )
                }
            };
            input.insert(number, value);
        }
        input
    }

    /// `twin` is another of the input's literals of this kind.
    fn literal(&mut self, kind: Kind, now: &Literal, twin: Option<Literal>) -> Literal {
        match (now, kind) {
            _ if let Some(twin) = twin.clone().filter(|_| self.random.u8(..12) == 0) => twin,
            (Literal::List(items), Kind::Argument) => Literal::List(self.arguments(items.clone())),
            (Literal::List(items), _) => {
                let (mut items, first) = (items.clone(), items.first().cloned());
                let start = first.unwrap_or(match kind {
                    Kind::Float => Literal::Float(0.0),
                    Kind::Text | Kind::Bytes => Literal::Bytes(vec![]),
                    _ => Literal::Number(97),
                });
                self.sequence(&mut items, &mut |own, old| {
                    own.literal(kind, old.unwrap_or(&start), None)
                });
                items.truncate(MAX_LENGTH / 8);
                Literal::List(items)
            }
            (Literal::Number(number), Kind::Bool) => Literal::Number((*number == 0).into()),
            (Literal::Number(_), Kind::Char) => Literal::Number(u32::from(self.letter()).into()),
            (Literal::Number(_), Kind::Byte) => Literal::Number(self.byte().into()),
            (Literal::Number(number), _) => Literal::Number(self.number(*number)),
            (Literal::Float(number), _) => {
                let whole = self.number(*number as i128) as f64;
                let all = [
                    whole,
                    whole / 10.0,
                    whole + 0.5,
                    -number,
                    number * 2.0,
                    number / 2.0,
                    number.next_up(),
                    self.random.f64(),
                    1e300,
                    1e-300,
                ];
                Literal::Float(all[self.random.usize(..all.len())].clamp(f64::MIN, f64::MAX))
            }
            (Literal::Bytes(bytes), Kind::Bytes | Kind::Content)
                if self.random.u8(..if kind == Kind::Bytes { 2 } else { 12 }) == 0 =>
            {
                let mut bytes = bytes.clone();
                self.sequence(&mut bytes, &mut |own, _| own.byte());
                Literal::Bytes(bytes)
            }
            (Literal::Bytes(bytes), _) => {
                Literal::Bytes(self.text(&String::from_utf8_lossy(bytes)).into())
            }
        }
    }

    fn values(&mut self) -> &Values {
        let Dictionary { edits, near, guards, tests, .. } = self.dictionary;
        [edits, near, near, guards, tests][self.random.usize(..5)]
    }

    fn arguments(&mut self, mut all: Vec<Literal>) -> Vec<Literal> {
        let at = [0, all.len(), self.random.usize(..=all.len())][self.random.usize(..3)];
        match (self.random.u8(..8), all.get(at)) {
            (0, Some(_)) => _ = all.remove(at),
            (1 | 2, Some(old)) => all[at] = self.literal(Kind::Text, old, None),
            (3, Some(_)) => all[at] = self.option_value(),
            (0..=5, _) => all.insert(at, self.option()),
            _ => _ = all.splice(at..at, [self.option(), self.option_value()]),
        }
        all
    }

    fn option(&mut self) -> Literal {
        let [all, edited] = &self.dictionary.arguments;
        let known = if edited.texts.is_empty() || self.random.bool() { all } else { edited };
        Literal::Bytes(self.random.choice(&known.texts).cloned().unwrap_or_default())
    }

    fn option_value(&mut self) -> Literal {
        match self.random.u8(..3) {
            0 => self.option(),
            1 => Literal::Bytes(self.number(1).to_string().into()),
            _ => Literal::Bytes(self.text("a").into()),
        }
    }

    fn known_number(&mut self) -> Option<i128> {
        let at = self.random.usize(..);
        let numbers = &self.values().numbers;
        numbers.get(at.checked_rem(numbers.len())?).copied()
    }

    fn known_text(&mut self, is_whole: bool) -> Option<Vec<char>> {
        let at = self.random.usize(..);
        let Dictionary { tests, started, .. } = self.dictionary;
        let texts = match is_whole {
            true if started.texts.is_empty() || self.random.bool() => &tests.texts,
            true => &started.texts,
            false => &self.values().texts,
        };
        Some(String::from_utf8_lossy(texts.get(at.checked_rem(texts.len())?)?).chars().collect())
    }

    fn number(&mut self, now: i128) -> i128 {
        let beside = self.random.i128(-1..=1);
        let number = match self.random.u8(..14) {
            0..=2 if let Some(known) = self.known_number() => known.saturating_add(beside),
            0..=3 => self.random.i128(0..4),
            4 | 5 => now.saturating_add(self.random.i128(-4..=4)),
            6 => self.random.i128(0..40),
            7 => self.random.i128(0..1000),
            8 => (1 << self.random.u32(3..11)) + beside,
            9 => {
                ((1 << [7, 8, 15, 16, 31, 32, 63, 64][self.random.usize(..8)])
                    + self.random.i128(-2..=0))
                    * if self.random.u8(..5) == 0 { -1 } else { 1 }
            }
            10 => (self.random.u64(..) >> self.random.u32(..64)).into(),
            11 => now ^ (1 << self.random.u32(..8)),
            12 => [now / 2, now.saturating_mul(2), now.saturating_mul(10)][self.random.usize(..3)],
            _ => now.saturating_neg(),
        };
        if self.shuns_large && number > LARGE.max(now) && self.random.u8(..) > 0 {
            number % LARGE
        } else {
            number
        }
    }

    fn byte(&mut self) -> u8 {
        if self.random.bool() { self.letter() as u8 } else { self.random.u8(..) }
    }

    fn letter(&mut self) -> char {
        let known = match self.random.u8(..10) {
            0 => self.random.choice(Vec::from_iter(ODD_LETTERS.chars())),
            1 => self.known_number().and_then(|number| char::from_u32(number.try_into().ok()?)),
            2 | 3 => self.known_text(false).and_then(|text| self.random.choice(text)),
            4 => Some(' '),
            5 => Some(self.random.digit(10)),
            _ => None,
        };
        known.unwrap_or_else(|| self.random.char(' '..='~'))
    }

    /// A length: mostly short, and sometimes long.
    fn length(&mut self) -> usize {
        let most = [3, 3, 8, 8, 20, 70, 300][self.random.usize(..7)];
        self.random.usize(1..=most)
    }

    fn text(&mut self, now: &str) -> String {
        // The longer a text, the likelier it is to have a grammar.
        if self.random.usize(..48) < 8 + now.len().min(20) {
            let is_whole = self.random.bool();
            let other = String::from_iter(self.known_text(is_whole).unwrap_or_default());
            if let Some(varied) =
                tokens::varied(self.random, now, &other).filter(|own| own.len() < room(now.len()))
            {
                return varied;
            }
        }
        let mut letters = Vec::from_iter(now.chars());
        let at = [
            0,
            letters.len(),
            self.random.usize(..=letters.len()),
            self.random.usize(..=letters.len()),
        ][self.random.usize(..4)];
        match self.random.u8(..14) {
            0 if let Some(known) = self.known_text(true) => letters = known,
            1 | 2 if let Some(known) = self.known_text(false) => {
                let end = if self.random.bool() { at } else { letters.len().min(at + known.len()) };
                letters.splice(at..end, known);
            }
            3 => {
                let (alphabet, length) =
                    (&ALPHABETS[self.random.usize(..ALPHABETS.len())], self.length());
                let fresh = Vec::from_iter((0..length).map(|_| self.random.char(alphabet.clone())));
                letters.splice(if self.random.bool() { 0..letters.len() } else { at..at }, fresh);
            }
            4 if let Some(start) =
                (at..letters.len()).chain(0..at).find(|&at| letters[at].is_ascii_digit()) =>
            {
                let digits = String::from_iter(
                    letters[start..].iter().take_while(|letter| letter.is_ascii_digit()),
                );
                let number = self.number(digits.parse().unwrap_or_default()).unsigned_abs();
                letters.splice(start..start + digits.len(), number.to_string().chars());
            }
            _ => self.sequence(&mut letters, &mut |own, _| own.letter()),
        }
        letters.into_iter().take(room(now.len())).collect()
    }

    /// `fresh` makes an item, of the one that it replaces if there is one.
    fn sequence<T: Clone>(
        &mut self,
        items: &mut Vec<T>,
        fresh: &mut dyn FnMut(&mut Self, Option<&T>) -> T,
    ) {
        let (at, length) = (self.random.usize(..=items.len()), self.length());
        let (end, most) = (items.len().min(at + length), room(items.len()));
        match self.random.u8(..13) {
            0..=2 if at < items.len() => items[at] = fresh(self, Some(&items[at])),
            3 if at < items.len() => _ = items.remove(at),
            4 => _ = items.drain(at..end),
            5 => items.truncate(at),
            6 if at + 1 < items.len() => {
                items.swap(at, if self.random.bool() { at + 1 } else { self.random.usize(..=at) })
            }
            7 => {
                let place = self.random.usize(..=items.len());
                items.splice(place..place, items[at..end].to_vec());
            }
            8 => {
                let item = items.get(at).cloned().unwrap_or_else(|| fresh(self, None));
                items.splice(at..if self.random.bool() { at } else { end }, vec![item; length]);
            }
            9 => {
                let more = Vec::from_iter((0..length.min(24)).map(|_| fresh(self, None)));
                items.splice(at..at, more);
            }
            _ => items.insert(at, fresh(self, None)),
        }
        items.truncate(most);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_keeps_its_kind_and_meets_the_edits_constants_and_the_types_limits() {
        let mut dictionary = Dictionary::default();
        dictionary.edits.read("n >= 5000");
        let kinds = [
            (Kind::Integer, Literal::Number(1)),
            (Kind::Text, Literal::Bytes("ada".into())),
            (Kind::Char, Literal::List(vec![])),
        ];
        let holes = BTreeMap::from_iter(
            (0..).zip(kinds.map(|(kind, usual)| Hole::Literal { kind, usual })),
        );
        let mut mutator = Mutator {
            random: &mut Rng::with_seed(1),
            dictionary: &dictionary,
            holes: &holes,
            shuns_large: false,
        };
        let all =
            Vec::from_iter((0..20_000).flat_map(|_| mutator.vary(&Varied::new(), &[0, 1, 2])));
        for (number, value) in &all {
            match (number, value) {
                (0, Literal::Number(_)) => {}
                (1, Literal::Bytes(text)) => assert!(std::str::from_utf8(text).is_ok()),
                (2, Literal::List(items)) => {
                    assert!(items.iter().all(|item| matches!(item, Literal::Number(0..=0x10ffff))))
                }
                other => panic!("{other:?}"),
            }
        }
        for wanted in [4999, 5000, 5001, u32::MAX.into()]
            .map(Literal::Number)
            .into_iter()
            .chain([Literal::Bytes(vec![])])
        {
            assert!(all.iter().any(|each| each.1 == wanted), "{wanted:?}");
        }
    }
}

//! Writes the variants of each part into its file: side by side behind a switch, or one in its place.

use crate::edits::Part;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, btree_map};
use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::rc::Rc;

/// Another text for one part, or for an expression in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variant {
    pub part: usize,
    /// The first byte of what it stands for, and the one after the last.
    pub bytes: [usize; 2],
    pub text: Rc<str>,
    /// It takes the part's place, and so needs a build of its own.
    pub is_baked: bool,
}

impl Variant {
    /// One for all of a part.
    pub fn whole(parts: &[Part], part: usize, text: Rc<str>, is_baked: bool) -> Variant {
        Variant { part, bytes: [parts[part].bytes.start, parts[part].bytes.end], text, is_baked }
    }

    pub fn is_whole(&self, parts: &[Part]) -> bool {
        parts[self.part].bytes == (self.bytes[0]..self.bytes[1])
    }

    /// The switch that it stands behind.
    pub fn switch(&self) -> Owner {
        Owner::Switch(self.part, self.bytes)
    }
}

/// What some lines of an overlay hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Variant(Variant),
    /// An item of the base version that a variant needs.
    Remnant(PathBuf, String),
    /// The switch at these bytes of the part with this index, and the part's own text there.
    Switch(usize, [usize; 2]),
    /// The rest of the part with this index. A variant can break it from afar, as by a second move.
    Around(usize),
}

impl Owner {
    /// The least is given up first, since it takes the fewest variants with it.
    pub fn breadth(&self) -> u8 {
        match self {
            Owner::Variant(_) | Owner::Remnant(..) => 0,
            Owner::Switch(..) => 1,
            Owner::Around(_) => 2,
        }
    }
}

#[derive(Default)]
pub(super) struct Overlay {
    pub texts: BTreeMap<PathBuf, String>,
    /// The number of each variant's switch, and what that must be set to.
    pub numbers: BTreeMap<Variant, (usize, usize)>,
    owners: Vec<(PathBuf, RangeInclusive<u32>, Owner)>,
}

/// A file that is being written.
struct Draft<'o> {
    path: &'o PathBuf,
    text: String,
    line: u32,
    source: &'o str,
    /// How many bytes of `source` are dealt with.
    copied: usize,
    overlay: &'o mut Overlay,
}

impl Draft<'_> {
    fn write(&mut self, text: &str, owner: Option<Owner>) {
        let first = self.line;
        self.text += text;
        self.line += text.matches('\n').count() as u32;
        let owned = owner.map(|owner| (self.path.clone(), first..=self.line, owner));
        self.overlay.owners.extend(owned);
    }

    fn write_apart(&mut self, text: &str, owner: Owner) {
        self.write("\n", None);
        self.write(text, Some(owner));
    }

    fn copy_until(&mut self, end: usize, owner: Option<Owner>) {
        let start = std::mem::replace(&mut self.copied, end);
        self.write(&self.source[start..end], owner.filter(|_| start < end));
    }

    /// Writes the source up to `end`, with a switch for each of the `places` that starts before that.
    fn fill(&mut self, end: usize, places: &mut Places<'_>, owner: &Owner) {
        while let Some(variants) = places.next_if(|variants| variants[0].bytes[0] < end) {
            let ([first, last], switch) = (variants[0].bytes, variants[0].switch());
            self.copy_until(first, Some(owner.clone()));
            if let Some(&baked) = variants.iter().find(|variant| variant.is_baked) {
                self.write(&baked.text, Some(Owner::Variant(baked.clone())));
                self.copied = last;
                continue;
            }
            let number = self.overlay.numbers.len();
            let ways = (1..).zip(&variants).map(|(way, &variant)| (variant.clone(), (number, way)));
            self.overlay.numbers.extend(ways);
            // Each line has one owner. A whole body keeps its lines.
            self.write(if self.source[first..].starts_with('{') { "" } else { "\n" }, None);
            self.write(&format!("{{ match __spectra::variant({number}) {{ 0 => "), None);
            self.fill(last, places, &switch);
            for (way, &variant) in (1..).zip(&variants) {
                self.write(",", None);
                let text = format!("{way} => {}", variant.text);
                self.write_apart(&text, Owner::Variant(variant.clone()));
            }
            self.write_apart(", _ => __spectra::never() } }", switch);
            self.write("\n", None);
        }
        self.copy_until(end, Some(owner.clone()));
    }
}

/// The variants for each place of a file, the outer before the inner.
type Places<'v> = Peekable<btree_map::IntoValues<(usize, Reverse<usize>), Vec<&'v Variant>>>;

impl Overlay {
    pub fn new(
        parts: &[Part],
        variants: &[Variant],
        remnants: &BTreeSet<(PathBuf, String)>,
    ) -> Overlay {
        let (mut overlay, mut files) = (Overlay::default(), BTreeMap::new());
        for variant @ Variant { part, bytes: [first, last], .. } in variants {
            let source = &parts[*part].source;
            let file = files.entry(&source.path).or_insert((&source.lexed.text, BTreeMap::new()));
            file.1.entry((*first, Reverse(*last))).or_insert_with(Vec::new).push(variant);
        }
        for (path, (source, places)) in files {
            let mut draft = Draft {
                path,
                text: String::new(),
                line: 1,
                source,
                copied: 0,
                overlay: &mut overlay,
            };
            let mut places = places.into_values().peekable();
            while let Some(part) = places.peek().map(|variants| variants[0].part) {
                draft.copy_until(parts[part].bytes.start, None);
                draft.fill(parts[part].bytes.end, &mut places, &Owner::Around(part));
            }
            draft.copy_until(source.len(), None);
            for (_, text) in remnants.iter().filter(|remnant| remnant.0 == *path) {
                draft.write_apart(text, Owner::Remnant(path.clone(), text.clone()));
            }
            let text = draft.text;
            overlay.texts.insert(path.clone(), text);
        }
        overlay
    }

    /// What to take out for a compile error that names these places.
    pub fn at_fault(&self, places: &[(PathBuf, u32)]) -> Option<&Owner> {
        let owner = |(path, line): &(PathBuf, u32)| {
            self.owners.iter().rfind(|owner| owner.0 == *path && owner.1.contains(line))
        };
        places.iter().filter_map(owner).map(|found| &found.2).min_by_key(|owner| owner.breadth())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "fn f() {\n    g(1);\n    h(2)\n}";

    fn overlay(changes: &[(&str, &str)]) -> (Overlay, Vec<Variant>) {
        let variant = |&(from, to): &(&str, &str)| {
            let start = SOURCE.find(from).unwrap();
            Variant {
                part: 0,
                bytes: [start, start + from.len()],
                text: to.into(),
                is_baked: false,
            }
        };
        let variants = Vec::from_iter(changes.iter().map(variant));
        (Overlay::new(&[Part::only_in(SOURCE)], &variants, &BTreeSet::new()), variants)
    }

    #[test]
    fn variants_of_one_place_share_a_switch_and_an_inner_place_has_its_own() {
        let (overlay, variants) = overlay(&[("g(1)", "g(0)"), ("g(1)", "k(1)"), ("1", "7")]);
        let numbers = Vec::from_iter(variants.iter().map(|variant| overlay.numbers[variant]));
        assert_eq!(numbers, [(0, 1), (0, 2), (2, 1)]);
    }

    #[test]
    fn an_error_is_laid_on_the_least_that_it_names() {
        let (overlay, variants) = overlay(&[("g(1)", "g(0)")]);
        let (path, text) = overlay.texts.first_key_value().unwrap();
        let place = |code| {
            (path.clone(), text.lines().position(|line| line.contains(code)).unwrap() as u32 + 1)
        };
        let at_fault = |codes: &[&'static str]| {
            overlay.at_fault(&Vec::from_iter(codes.iter().map(|&code| place(code)))).cloned()
        };
        assert_eq!(at_fault(&["h(2)"]), Some(Owner::Around(0)));
        assert_eq!(at_fault(&["h(2)", "g(1)"]), Some(variants[0].switch()));
        assert_eq!(at_fault(&["g(1)", "g(0)"]), Some(Owner::Variant(variants[0].clone())));
    }
}

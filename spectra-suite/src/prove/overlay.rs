//! Writes the variants of each part into its file: side by side behind a switch, or one in its place.

use crate::edits::Part;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use value_spectra_instrument::source::{Splice, Spliced};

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
    /// A variant that replaces the whole part.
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
    /// Ranks owners by how many variants are lost with them. The narrowest is given up first.
    pub fn breadth(&self) -> u8 {
        match self {
            Owner::Variant(_) | Owner::Remnant(..) => 0,
            Owner::Switch(..) => 1,
            Owner::Around(_) => 2,
        }
    }
}

/// The files of one build, with their variants written in.
#[derive(Default)]
pub(super) struct Overlay {
    pub texts: BTreeMap<PathBuf, String>,
    /// The number of each variant's switch, and what that must be set to.
    pub numbers: BTreeMap<Variant, (usize, usize)>,
    owners: Vec<(PathBuf, RangeInclusive<u32>, Owner)>,
    /// By its index, the lines of each part in those files.
    moved: BTreeMap<usize, RangeInclusive<u32>>,
}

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
            let own = remnants.iter().filter(|remnant| remnant.0 == *path);
            // A data file is written as it was, to the byte.
            if let Some(whole) = places
                .get(&(0, Reverse(source.len())))
                .filter(|_| path.extension().is_none_or(|ending| ending != "rs"))
            {
                overlay.texts.insert(path.clone(), parts[whole[0].part].edits[0].undo.text.clone());
                continue;
            }
            overlay.write_file(
                path,
                source,
                parts,
                places.into_values().collect(),
                own.map(|each| &each.1),
            );
        }
        overlay
    }

    /// `places` has the variants for each place of the file, outer places before inner ones.
    fn write_file<'r>(
        &mut self,
        path: &Path,
        source: &str,
        parts: &[Part],
        places: Vec<Vec<&Variant>>,
        remnants: impl Iterator<Item = &'r String>,
    ) {
        // The splices that end a place come before those that start one, the inner ends first.
        let (mut starts, mut ends) = (Vec::new(), VecDeque::new());
        for variants in &places {
            let ([first, last], switch) = (variants[0].bytes, variants[0].switch());
            if variants.iter().any(|variant| variant.is_baked) {
                // Several removed items may come back at one place.
                for &baked in variants
                    .iter()
                    .filter(|variant| variant.is_baked)
                    .take(if first == last { usize::MAX } else { 1 })
                {
                    let splice = Splice { bytes: first..last, text: baked.text.to_string() };
                    let splice = if first == last { splice.on_own_lines() } else { splice };
                    starts.push((splice, Owner::Variant(baked.clone())));
                }
                continue;
            }
            // Each line has one owner. A whole body keeps its lines.
            let number = self.numbers.len();
            let gap = if source[first..].starts_with('{') { "" } else { "\n" };
            let opening = format!("{gap}{{ match __spectra::variant({number}) {{ 0 => ");
            starts.push((Splice::insert(first, opening), switch.clone()));
            ends.push_front((Splice::insert(last, "\n, _ => __spectra::never() } }\n"), switch));
            for (index, &variant) in variants.iter().enumerate().rev() {
                self.numbers.insert(variant.clone(), (number, index + 1));
                let arm = Splice::insert(last, format!("\n, {} => {}", index + 1, variant.text));
                ends.push_front((arm, Owner::Variant(variant.clone())));
            }
        }
        let remnants = remnants.map(|text| {
            (
                Splice::insert(source.len(), text).on_own_lines(),
                Owner::Remnant(path.into(), text.clone()),
            )
        });
        let all = Vec::from_iter(ends.into_iter().chain(starts).chain(remnants));
        let spliced = Spliced::new(source, 0..source.len(), all.iter().map(|each| &each.0));
        // A switch owns the lines from its start to its end.
        let mut lines = BTreeMap::<Owner, RangeInclusive<u32>>::new();
        for part in places
            .iter()
            .map(|variants| variants[0].part)
            .filter(|&part| parts[part].declares.is_none())
        {
            lines.insert(Owner::Around(part), spliced.lines(spliced.moved(&parts[part].bytes)));
        }
        for (index, (_, owner)) in
            all.into_iter().enumerate().filter(|each| !each.1.0.text.trim().is_empty())
        {
            let own = spliced.lines_of_splice(index);
            let end = *lines.get(&owner).unwrap_or(&own).end();
            lines.insert(owner, *own.start()..=end);
        }
        let own = parts
            .iter()
            .enumerate()
            .filter(|each| each.1.source.path == path && !each.1.bytes.is_empty());
        for (index, part) in own {
            let bytes = spliced.moved(&part.bytes);
            // A part that lay inside another has gone with that.
            if spliced.text.get(bytes.clone()).is_some_and(|text| !text.trim().is_empty()) {
                self.moved.insert(index, spliced.lines(bytes));
            }
        }
        self.owners.extend(lines.into_iter().map(|(owner, lines)| (path.into(), lines, owner)));
        self.texts.insert(path.into(), spliced.text);
    }

    /// The indexes of the parts that have any of these places.
    pub fn parts_at(&self, parts: &[Part], places: &[(PathBuf, u32)]) -> BTreeSet<usize> {
        let has = |index: usize, (path, line): &(PathBuf, u32)| {
            let Part { source, bytes, .. } = &parts[index];
            let [first, last] = source.lexed.lines(bytes);
            let lines = if self.texts.contains_key(path) {
                self.moved.get(&index).cloned()
            } else {
                Some(first..=last)
            };
            source.path == *path && lines.is_some_and(|lines| lines.contains(line))
        };
        (0..parts.len()).filter(|&index| places.iter().any(|place| has(index, place))).collect()
    }

    /// What to take out for a compile error that names these places. A line belongs to its innermost owner.
    pub fn at_fault(&self, places: &[(PathBuf, u32)]) -> Option<&Owner> {
        let owner = |(path, line): &(PathBuf, u32)| {
            let around =
                self.owners.iter().filter(|owner| owner.0 == *path && owner.1.contains(line));
            around.min_by_key(|owner| (owner.1.end() - owner.1.start(), owner.2.breadth()))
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

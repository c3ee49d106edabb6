//! Writes the variants of each part into its file: side by side behind a switch, or one in its place.

use crate::edits::Part;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::rc::Rc;

/// Another text for one part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variant {
    pub part: usize,
    pub text: Rc<str>,
    /// It takes the part's place, and so needs a build of its own.
    pub is_baked: bool,
}

/// What some lines of an overlay hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Variant(Variant),
    /// An item of the base version that a variant needs.
    Remnant(PathBuf, String),
    /// The switch of the part with this index, and its own text.
    Switch(usize),
}

#[derive(Default)]
pub(super) struct Overlay {
    pub texts: BTreeMap<PathBuf, String>,
    /// What each variant's switch must be set to.
    pub numbers: BTreeMap<Variant, usize>,
    owners: Vec<(PathBuf, RangeInclusive<u32>, Owner)>,
}

/// A file that is being written.
struct Draft<'o> {
    path: &'o PathBuf,
    text: String,
    line: u32,
    owners: &'o mut Vec<(PathBuf, RangeInclusive<u32>, Owner)>,
}

impl Draft<'_> {
    fn write(&mut self, text: &str, owner: Option<Owner>) {
        let first = self.line;
        self.text += text;
        self.line += text.matches('\n').count() as u32;
        self.owners.extend(owner.map(|owner| (self.path.clone(), first..=self.line, owner)));
    }

    fn write_apart(&mut self, text: &str, owner: Owner) {
        self.write("\n", None);
        self.write(text, Some(owner));
    }
}

impl Overlay {
    /// `parts` are in the order of their files and places.
    pub fn new(parts: &[Part], variants: &[Variant], remnants: &[(PathBuf, String)]) -> Overlay {
        let (mut overlay, mut files) =
            (Overlay::default(), BTreeMap::<_, BTreeMap<usize, Vec<&Variant>>>::new());
        variants.iter().for_each(|variant| {
            files
                .entry(&parts[variant.part].source.path)
                .or_default()
                .entry(variant.part)
                .or_default()
                .push(variant)
        });
        for (path, own) in files {
            let (mut draft, mut copied, mut source) =
                (Draft { path, text: String::new(), line: 1, owners: &mut overlay.owners }, 0, "");
            for (index, variants) in own {
                let bytes = parts[index].bytes.clone();
                source = &parts[index].source.lexed.text;
                draft.write(&source[copied..bytes.start], None);
                copied = bytes.end;
                if let Some(&baked) = variants.iter().find(|variant| variant.is_baked) {
                    draft.write(&baked.text, Some(Owner::Variant(baked.clone())));
                    continue;
                }
                draft.write(
                    &format!("{{ match __spectra::variant({index}) {{ 0 => {},", &source[bytes]),
                    Some(Owner::Switch(index)),
                );
                for (number, variant) in (1..).zip(variants) {
                    draft.write_apart(
                        &format!("{number} => {},", variant.text),
                        Owner::Variant(variant.clone()),
                    );
                    overlay.numbers.insert(variant.clone(), number);
                }
                draft.write_apart("_ => __spectra::never() } }", Owner::Switch(index));
            }
            draft.write(&source[copied..], None);
            for (_, text) in remnants.iter().filter(|remnant| remnant.0 == *path) {
                draft.write_apart(text, Owner::Remnant(path.clone(), text.clone()));
            }
            overlay.texts.insert(path.clone(), draft.text);
        }
        overlay
    }

    /// What to take out for a compile error that names these places.
    pub fn at_fault(&self, places: &[(PathBuf, u32)]) -> Option<&Owner> {
        let owner = |(path, line): &(PathBuf, u32)| {
            self.owners.iter().find(|owner| owner.0 == *path && owner.1.contains(line))
        };
        places
            .iter()
            .filter_map(owner)
            .map(|found| &found.2)
            .min_by_key(|owner| matches!(owner, Owner::Switch(_)))
    }
}

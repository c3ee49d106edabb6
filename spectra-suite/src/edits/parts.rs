//! The functions, constants and declarations that an experiment can give another text.

use super::sources::{Source, Sources};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use value_spectra::internal::{Constant, Function, Run};
use value_spectra_compare::internal::Comparer;
use value_spectra_instrument::experiment::{Edit, Splice, spliced};

/// A function's body, a constant's value, a declaration, or a file that is no recorded source.
pub(crate) struct Part {
    pub source: Rc<Source>,
    pub bytes: Range<usize>,
    /// One build can hold several texts for it.
    pub takes_switch: bool,
    /// Only a body has one.
    pub function: Option<Function>,
    /// How reports name a declaration or a file. Other parts may stop compiling when it is undone.
    pub declares: Option<String>,
    /// Its own name, without a path.
    pub name: String,
    /// The keys of the functions whose calls use it: its own, or those that name it.
    pub users: BTreeSet<String>,
    /// The base version lacks it. Its edits are those since the code that it was made of, if any.
    pub is_new: bool,
    /// The file of the base version that its edits start from.
    pub base: Option<Rc<Source>>,
    pub edits: Vec<Edit>,
    /// What goes first in its body where some edits are undone, and where all are.
    pub(super) preludes: [String; 2],
}

/// Edits, each as the index of its part and its own.
pub(crate) type Undone = BTreeSet<(usize, usize)>;

/// Where an item stands: its file, its name, and the line of that.
type Address<'c> = (&'c str, &'c str, u32);

pub(crate) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter))
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    words(text).any(|each| each == word)
}

fn address(function: &Function) -> Address<'_> {
    (&function.file, function.name(), function.line)
}

impl Part {
    fn at(sources: &mut Sources<'_>, (file, name, line): Address<'_>) -> Option<Part> {
        Part::named(sources.get(file)?, name, line)
    }

    /// The function `f`, which starts this text.
    #[cfg(test)]
    pub fn only_in(text: &str) -> Part {
        Part::named(Rc::new(Source::of_text(text)), "f", 1).unwrap()
    }

    fn named(source: Rc<Source>, name: &str, line: u32) -> Option<Part> {
        let item = source.lexed.item(name, line)?;
        let (bytes, takes_switch) = (item.bytes.clone(), item.takes_switch);
        Some(Part { takes_switch, ..Part::new(source, bytes, name) })
    }

    pub(super) fn new(source: Rc<Source>, bytes: Range<usize>, name: &str) -> Part {
        Part {
            source,
            bytes,
            takes_switch: false,
            function: None,
            declares: None,
            name: name.to_owned(),
            users: BTreeSet::new(),
            is_new: false,
            base: None,
            edits: vec![],
            preludes: Default::default(),
        }
    }

    /// A function, with no edits.
    pub fn of(sources: &mut Sources<'_>, function: &Function) -> Option<Part> {
        Some(Part {
            function: Some(function.clone()),
            users: [function.key.clone()].into(),
            ..Part::at(sources, address(function))?
        })
    }

    fn since(
        self,
        sources: &mut Sources<'_>,
        (file, name, line): Address<'_>,
        own_line: u32,
    ) -> Option<Part> {
        let base = sources.get(file)?;
        let (own, before) =
            (self.source.lexed.item(&self.name, own_line)?, base.lexed.item(name, line)?);
        let (edits, preludes) = (own.edits_since(&before), own.preludes_for(&before));
        Some(Part { base: Some(base), edits, preludes, ..self })
    }

    /// The base's version of its function, with the edits that would make it this one.
    pub fn original(
        &self,
        comparer: &Comparer<'_>,
        [base, new]: [&mut Sources<'_>; 2],
    ) -> Option<Part> {
        let now = self.function.as_ref()?;
        let mut changed = comparer.changed_functions().map(|each| each.0);
        let before = changed.find(|[_, own]| own.is_some_and(|own| own.key == now.key))?[0]?;
        Part::of(base, before)?.since(new, address(now), before.line)
    }

    /// A new function is often code that was moved out of one of the base's `origins`.
    fn moved_from(self, sources: &mut Sources<'_>, origins: &[&Function]) -> Part {
        let files = Vec::from_iter(
            origins.iter().filter_map(|origin| Some((sources.get(&origin.file)?, origin))),
        );
        let own =
            self.function.as_ref().and_then(|own| self.source.lexed.item(own.name(), own.line));
        let alike = files.iter().filter_map(|(file, origin)| {
            Some((file, file.lexed.item(origin.name(), origin.line)?.origin_of(own.as_ref()?)?))
        });
        let best = alike.max_by(|a, b| a.1.0.total_cmp(&b.1.0)).zip(own.as_ref());
        let (base, edits) = best
            .map(|((file, (_, block)), own)| (Some(file.clone()), own.edits_since(&block)))
            .unwrap_or_default();
        Part { is_new: true, base, edits, ..self }
    }

    /// All that the new version has edited or added. What lies inside another part belongs to that.
    /// It takes long to find where code was moved from, which is only done for the keys `followed`.
    pub fn edited(
        comparer: &Comparer<'_>,
        [base, new]: [&mut Sources<'_>; 2],
        followed: &BTreeSet<&String>,
    ) -> Vec<Part> {
        let (mut parts, mut users) = (Vec::new(), BTreeMap::<&str, BTreeSet<String>>::new());
        let is_edited = |[before, now]: &[Option<&Function>; 2]| {
            before.map(|each| each.fingerprint) != now.map(|each| each.fingerprint)
        };
        let origins = Vec::from_iter(
            comparer
                .changed_functions()
                .map(|each| each.0)
                .filter(is_edited)
                .filter_map(|each| each[0])
                .filter(|each| each.is_product()),
        );
        for ([before, now], constants) in comparer.changed_functions() {
            let Some(now) = now else { continue };
            constants
                .into_iter()
                .for_each(|name| _ = users.entry(name).or_default().insert(now.key.clone()));
            if now.is_product() && before.is_none_or(|before| before.fingerprint != now.fingerprint)
            {
                let part = Part::of(new, now);
                parts.extend(if let Some(before) = before {
                    part.and_then(|part| part.since(base, address(before), now.line))
                } else {
                    let origins = if followed.contains(&now.key) { &origins[..] } else { &[] };
                    part.map(|part| part.moved_from(base, origins))
                });
            }
        }
        let (before, now) = (&base.catalog.constants, &new.catalog.constants);
        for constant in now {
            let named = before.iter().filter(|old| old.name == constant.name);
            let is_edited = named.clone().all(|old| old.fingerprint != constant.fingerprint);
            let old = named
                .min_by_key(|old| (old.file != constant.file, old.line.abs_diff(constant.line)));
            if let (Some(Constant { file, name, line, .. }), Some(users)) =
                (old.filter(|_| is_edited), users.get(&*constant.name))
            {
                let part = Part::at(new, (&constant.file, &constant.name, constant.line))
                    .and_then(|part| part.since(base, (file, name, *line), constant.line));
                // A macro that writes functions is undone through those.
                parts.extend(
                    part.filter(|part| !parts.iter().any(|inner| part.encloses(inner)))
                        .map(|part| Part { users: users.clone(), ..part }),
                );
            }
        }
        Part::outermost(parts)
    }

    /// In the order of their files and places, without those that lie inside another.
    pub fn outermost(mut parts: Vec<Part>) -> Vec<Part> {
        parts.sort_by_key(|part| (part.source.path.clone(), part.bytes.start));
        parts.dedup_by(|inner, outer| outer.encloses(inner));
        parts
    }

    pub fn encloses(&self, other: &Part) -> bool {
        self.source.path == other.source.path && self.bytes.contains(&other.bytes.start)
    }

    /// Whether it is the signature of the function that has this `body`.
    pub fn heads(&self, body: &Part) -> bool {
        let between = self.source.lexed.text.get(self.bytes.end..body.bytes.start);
        self.source.path == body.source.path
            && self.declares.is_some()
            && between.is_some_and(|text| text.trim().is_empty())
    }

    pub fn ran_in(&self, run: &Run) -> bool {
        self.users.iter().any(|key| run.called.binary_search(key).is_ok())
    }

    /// How reports name its function.
    pub fn path(&self) -> Option<String> {
        self.function.as_ref().map(|function| function.path_as(None))
    }

    /// Whether this line of a file lies in it.
    pub fn holds(&self, file: &str, line: u32) -> bool {
        let [first, last] = self.source.lexed.lines(&self.bytes);
        self.source.name == file
            && (self.function.as_ref().map_or(first, |function| function.line)..=last)
                .contains(&line)
    }

    /// Whether its text has this name.
    pub fn names(&self, name: &str) -> bool {
        has_word(&self.source.lexed.text[self.bytes.clone()], name)
    }

    /// Whether the base version lacks this line.
    pub fn is_edited_at(&self, line: u32) -> bool {
        self.is_new || self.edits.iter().any(|edit| (edit.lines[0]..=edit.lines[1]).contains(&line))
    }

    /// Each line that was edited or added, with the offset of each edit on it. Deleted code has the line
    /// that follows it.
    pub fn edited_lines(&self) -> Vec<(u32, usize)> {
        let lexed = &self.source.lexed;
        let of_edit = |edit: &Edit| match edit.undo.bytes.is_empty() {
            true => vec![(edit.lines[0], edit.undo.bytes.start)],
            false => lexed.code_lines(&edit.undo.bytes),
        };
        if self.is_new {
            lexed.code_lines(&self.bytes)
        } else {
            self.edits.iter().flat_map(of_edit).collect()
        }
    }

    /// Its text without the edits that have these indexes.
    pub fn text_without(&self, edits: &[usize]) -> Rc<str> {
        let (start, text) = (
            self.bytes.start + 1,
            self.preludes[usize::from(edits.len() == self.edits.len())].clone(),
        );
        let prelude =
            Some(Splice { bytes: start..start, text }).filter(|prelude| !prelude.text.is_empty());
        self.text_with(prelude.iter().chain(edits.iter().map(|&edit| &self.edits[edit].undo)))
    }

    pub fn text_with<'s>(&self, splices: impl IntoIterator<Item = &'s Splice>) -> Rc<str> {
        spliced(&self.source.lexed.text, self.bytes.clone(), splices).into()
    }
}

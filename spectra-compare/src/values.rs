//! Compares states field by field. What is opaque, skipped, or of a changed type never differs.

use crate::identity::{Identities, NEW};
use crate::root::Difference;
use crate::rules::Rules;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use value_spectra::internal::{Node, Shape, Value, ValueRef};

/// No more differences than this are looked for in one slot.
const MAX_CHANGES: usize = 512;
/// How much of two values is searched for where they part: the most that formatting takes.
const SEARCHED: usize = u16::MAX as usize;
/// How many bytes of a value are shown.
pub(crate) const SHOWN_LENGTH: usize = 160;

/// A difference, before noise is taken out.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub difference: Difference,
    /// Only the formatting of the type with this name shows it.
    pub shown_by: Option<String>,
}

/// What comparing two states found.
#[derive(Default)]
pub(crate) struct Changes {
    pub found: Vec<Change>,
    /// Some part could not be compared.
    pub has_unknown: bool,
    /// The slots in which the search stopped early.
    pub overflowed: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Differ<'a> {
    pub identities: &'a Identities<'a>,
    pub rules: &'a Rules,
    #[cfg_attr(not(feature = "outputs"), expect(dead_code))]
    pub reads_json: bool,
}

type Pair<'v> = [ValueRef<'v>; 2];

/// Two parts to compare, under the last `segment` of a path whose first `parent` bytes are set.
struct Task<'v> {
    parent: usize,
    segment: Segment<'v>,
    pair: Pair<'v>,
}

enum Segment<'v> {
    Same,
    Field(&'v str),
    Position(usize),
    Index(usize),
    Key(ValueRef<'v>),
    Shown(&'v Shape),
}

enum Verdict {
    Equal,
    Differs,
    Unknown,
}

/// Where one version has put a struct inside a newtype, the two structs.
fn unwrapped<'v>(shapes: [&Shape; 2], pair: Pair<'v>) -> Option<Pair<'v>> {
    let is_newtype = |shape: &Shape| shape.name().1.is_none() && shape.fields == ["0"];
    let side = (0..2).find(|&side| is_newtype(shapes[side]) && !is_newtype(shapes[1 - side]))?;
    let mut inner = pair;
    inner[side] = pair[side].children().next()?;
    let is_alike = matches!(inner[side].node(), Node::Record(shape) if shape.fields == shapes[1 - side].fields);
    is_alike.then_some(inner)
}

impl Differ<'_> {
    /// Slots are paired by name.
    pub fn states(&self, base: &[(&str, Value<'_>)], new: &[(&str, Value<'_>)]) -> Changes {
        let mut changes = Changes::default();
        let lacks =
            |state: &[(&str, Value<'_>)], name: &str| !state.iter().any(|slot| slot.0 == name);
        for (name, value) in new {
            match base.iter().find(|slot| slot.0 == *name) {
                Some(slot) => self.value(name, [slot.1.root(), value.root()], &mut changes),
                None => changes.has_unknown = true,
            }
        }
        changes.has_unknown |= base.iter().any(|slot| lacks(new, slot.0));
        changes
    }

    fn value(&self, name: &str, pair: Pair<'_>, changes: &mut Changes) {
        let mut path = name.to_owned();
        let mut tasks = vec![Task { parent: path.len(), segment: Segment::Same, pair }];
        let limit = changes.found.len() + MAX_CHANGES;
        while let Some(Task { parent, segment, pair }) = tasks.pop() {
            if changes.found.len() >= limit {
                return changes.overflowed.push(name.to_owned());
            }
            path.truncate(parent);
            let _ = match segment {
                Segment::Field(name) => write!(path, ".{name}"),
                Segment::Position(index) => write!(path, ".{index}"),
                Segment::Index(index) => write!(path, "[{index}]"),
                Segment::Key(key) => write!(path, "[{key:.60}]"),
                Segment::Same | Segment::Shown(_) => Ok(()),
            };
            let first = tasks.len();
            let verdict = self.step(&path, pair, &mut |segment, pair| {
                tasks.push(Task { parent: path.len(), segment, pair })
            });
            tasks[first..].reverse();
            match verdict {
                Verdict::Equal => {}
                Verdict::Unknown => changes.has_unknown = true,
                Verdict::Differs if let Some(fields) = self.fields(&path, pair) => {
                    changes.found.extend(
                        fields.into_iter().map(|difference| Change { difference, shown_by: None }),
                    );
                }
                Verdict::Differs => {
                    let [base, new] = excerpts(pair.map(|value| format!("{value:.SEARCHED$}")));
                    let shown_by = if let Segment::Shown(shape) = segment {
                        Some(shape.name().0.to_owned())
                    } else {
                        None
                    };
                    changes.found.push(Change {
                        difference: Difference {
                            path: path.clone(),
                            base,
                            new,
                            whole: whole(pair[1]),
                        },
                        shown_by,
                    });
                }
            }
        }
    }

    /// Judges two nodes, and hands their parts to `descend`.
    fn step<'v>(
        &self,
        path: &str,
        pair: Pair<'v>,
        descend: &mut dyn FnMut(Segment<'v>, Pair<'v>),
    ) -> Verdict {
        use Node::*;
        let judge = |is_equal| if is_equal { Verdict::Equal } else { Verdict::Differs };
        let children = || {
            pair[0].children().zip(pair[1].children()).map(|(base, new)| [base, new]).enumerate()
        };
        match pair.map(ValueRef::node) {
            [a @ (Unsigned(_) | Negative(_)), b @ (Unsigned(_) | Negative(_))] => judge(a == b),
            [Bool(a), Bool(b)] => judge(a == b),
            [Char(a), Char(b)] => judge(a == b),
            [Unit, Unit] => Verdict::Equal,
            [F32(a), F32(b)] => judge(self.rules.is_close(a.into(), b.into())),
            [F64(a), F64(b)] => judge(self.rules.is_close(a, b)),
            [Bytes(a), Bytes(b)] if a != b && self.rules.is_unordered(path) => {
                judge(sorted(a.iter()) == sorted(b.iter()))
            }
            [Text(a) | Bytes(a), Text(b) | Bytes(b)] | [Shown(a), Shown(b)] => judge(a == b),
            [Debug(a), Debug(b)]
                if a == b || leading_name(a) == leading_name(b) || !a.contains(&b'{') =>
            {
                judge(a == b)
            }
            [a @ Digest { .. }, b @ Digest { .. }] => judge(a == b),
            [Digest { len, hash }, Text(text) | Bytes(text)]
            | [Text(text) | Bytes(text), Digest { len, hash }] => {
                judge(len == text.len() && hash == value_spectra::internal::digest(text))
            }
            [Seen(a), Seen(b)] if a == b => Verdict::Equal,
            [Record(a), Record(b)] => self.records([a, b], pair, descend),
            [Tuple(a), Tuple(b)] if a == b => {
                children().for_each(|(index, pair)| descend(Segment::Position(index), pair));
                Verdict::Equal
            }
            [List { is_cut: false }, List { is_cut: false }] if self.rules.is_unordered(path) => {
                judge(sorted(texts(pair[0])) == sorted(texts(pair[1])))
            }
            [List { is_cut: a }, List { is_cut: b }]
                if a || b || pair[0].children().count() == pair[1].children().count() =>
            {
                children().for_each(|(index, pair)| descend(Segment::Index(index), pair));
                if a || b { Verdict::Unknown } else { Verdict::Equal }
            }
            [List { .. }, List { .. }] => Verdict::Differs,
            [Set { is_cut: false }, Set { is_cut: false }] => {
                members(pair.map(|set| set.children().map(|item| (item, item)).collect()), descend)
            }
            [Map { is_cut: false }, Map { is_cut: false }] => members(
                pair.map(|map| {
                    map.children().step_by(2).zip(map.children().skip(1).step_by(2)).collect()
                }),
                descend,
            ),
            _ => Verdict::Unknown,
        }
    }

    fn records<'v>(
        &self,
        shapes: [&'v Shape; 2],
        pair: Pair<'v>,
        descend: &mut dyn FnMut(Segment<'v>, Pair<'v>),
    ) -> Verdict {
        if let Some(pair) = unwrapped(shapes, pair) {
            descend(Segment::Same, pair);
            return Verdict::Equal;
        }
        match shapes.map(Shape::name) {
            [(a, _), (b, _)]
                if a != b
                    && (shapes[0].fields != shapes[1].fields || !self.is_renamed_type(shapes)) =>
            {
                return Verdict::Unknown;
            }
            [(owner, Some(a)), (_, Some(b))] if a != b => {
                return if self.identities.is_renamed_variant(owner, [a, b]) {
                    Verdict::Unknown
                } else {
                    Verdict::Differs
                };
            }
            [(_, a), (_, b)] if a != b => return Verdict::Unknown,
            _ => {}
        }
        let is_same_shape = shapes[0].fields == shapes[1].fields;
        // Positions are no names: once one is added, the others may have moved.
        if !is_same_shape && shapes[0].fields.first().is_some_and(|name| name == "0") {
            return Verdict::Unknown;
        }
        let base: Vec<_> = shapes[0].fields.iter().zip(pair[0].children()).collect();
        let mut is_whole = is_same_shape;
        let is_wrapper = matches!(shapes[0].name().0, "Option" | "Result" | "Poll");
        for (name, new) in shapes[1].fields.iter().zip(pair[1].children()) {
            let segment = match name.starts_with('<') {
                true => Segment::Shown(shapes[1]),
                false if is_wrapper => Segment::Same,
                false => Segment::Field(name),
            };
            match base.iter().find(|field| field.0 == name) {
                Some(field) if self.is_resized_array(shapes[1], name, [field.1, new]) => {
                    is_whole = false
                }
                Some(field) => descend(segment, [field.1, new]),
                None => {}
            }
        }
        if is_whole { Verdict::Equal } else { Verdict::Unknown }
    }

    fn is_resized_array(&self, shape: &Shape, field: &str, pair: Pair<'_>) -> bool {
        let length = |value: ValueRef<'_>| match value.node() {
            Node::Bytes(bytes) => Some(bytes.len()),
            Node::List { is_cut: false } => Some(value.children().count()),
            _ => None,
        };
        matches!(pair.map(length), [Some(base), Some(new)] if base != new)
            && self.identities.catalogs[NEW].arrays.contains(&format!("{}.{field}", shape.name().0))
    }

    /// Structs with the same named fields are one type under two names.
    fn is_renamed_type(&self, shapes: [&Shape; 2]) -> bool {
        shapes.iter().all(|shape| shape.name().1.is_none())
            && shapes[0].fields.first().is_some_and(|name| name != "0")
            && !shapes[0].text.starts_with("Range")
    }

    /// In a program whose output is compared by field, so is the JSON on its way there.
    #[cfg_attr(not(feature = "outputs"), expect(unused_variables))]
    fn fields(&self, path: &str, pair: Pair<'_>) -> Option<Vec<Difference>> {
        match pair.map(ValueRef::node) {
            #[cfg(feature = "outputs")]
            [Node::Text(base) | Node::Bytes(base), Node::Text(new) | Node::Bytes(new)]
                if self.reads_json =>
            {
                crate::outputs::Outputs::of_texts(path, [base, new], self.rules)
            }
            _ => None,
        }
    }
}

/// Compares sets and maps, given as keys with their values.
fn members<'v>(
    [base, new]: [Vec<(ValueRef<'v>, ValueRef<'v>)>; 2],
    descend: &mut dyn FnMut(Segment<'v>, Pair<'v>),
) -> Verdict {
    if base.len() != new.len() {
        return Verdict::Differs;
    }
    let mut by_key = FxHashMap::<_, Vec<_>>::default();
    base.iter()
        .enumerate()
        .rev()
        .for_each(|(index, entry)| by_key.entry(entry.0.to_string()).or_default().push(index));
    let mut unmatched = Vec::new();
    for &(key, value) in &new {
        match by_key.get_mut(&key.to_string()).and_then(Vec::pop) {
            Some(index) => descend(Segment::Key(key), [base[index].1, value]),
            None => unmatched.push(key),
        }
    }
    // Keys whose text differs may still be equal but for unknown parts.
    sorted(by_key.into_values().flatten())
        .into_iter()
        .zip(unmatched)
        .for_each(|(index, key)| descend(Segment::Field("key"), [base[index].0, key]));
    Verdict::Equal
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

fn texts(list: ValueRef<'_>) -> impl Iterator<Item = String> {
    list.children().map(|item| item.to_string())
}

/// The type's name at the start of a struct's `Debug` text.
fn leading_name(text: &[u8]) -> &[u8] {
    text.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// A hash of all of a value.
pub(crate) fn whole(value: ValueRef<'_>) -> u64 {
    value_spectra::internal::digest(value.to_string().as_bytes())
}

/// Both texts, from shortly before where they part.
pub(crate) fn excerpts(texts: [String; 2]) -> [String; 2] {
    let common = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    let fits = texts.iter().all(|text| text.len() <= SHOWN_LENGTH);
    let start = if fits || common < SHOWN_LENGTH / 2 {
        0
    } else {
        texts[0].floor_char_boundary(common - SHOWN_LENGTH / 4)
    };
    texts.map(|text| {
        let end = text.floor_char_boundary(start + SHOWN_LENGTH);
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    })
}

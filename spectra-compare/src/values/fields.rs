//! Compares states field by field. What is opaque, skipped, or of a changed type never differs.

use super::change::{Change, Reading};
use super::privacy::without_private;
use super::tolerance::Tolerance;
use crate::change::CodeChange;
use crate::side::{BASE, NEW};
use crate::thresholds::MAX_CHANGES;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::rc::Rc;
use value_spectra::internal::{Node, Shape, Value, ValueRef};

/// What comparing two states found.
#[derive(Default)]
pub(super) struct Changes<'t> {
    pub found: Vec<Change<'t>>,
    /// Some part could not be compared.
    pub has_unknown: bool,
    /// The slots in which the search stopped early.
    pub overflowed: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Differ<'a> {
    pub code: &'a CodeChange<'a>,
    pub tolerance: &'a Tolerance,
    #[cfg_attr(not(feature = "outputs"), expect(dead_code))]
    pub reads_json: bool,
    /// Private fields are unknown, unless a value around them prints itself in another way.
    pub is_outside: bool,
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

enum Equality {
    Equal,
    Different,
    Unknown,
}

/// Where one version has made a newtype of a struct, what both hold.
fn unwrapped<'v>(shapes: [&Shape; 2], pair: Pair<'v>) -> Option<Pair<'v>> {
    let is_newtype = |shape: &Shape| shape.name().1.is_none() && shape.fields == ["0"];
    // A struct of one field may have lost that field's name, or gained one.
    if shapes[0].name() == shapes[1].name()
        && is_newtype(shapes[0]) != is_newtype(shapes[1])
        && shapes.iter().all(|shape| shape.fields.len() == 1)
    {
        let fields = [pair[0].children().next()?, pair[1].children().next()?];
        if fields.iter().all(|field| !matches!(field.node(), Node::Record(_))) {
            return Some(fields);
        }
    }
    let side = (0..2).find(|&side| is_newtype(shapes[side]) && !is_newtype(shapes[1 - side]))?;
    let mut inner = pair;
    inner[side] = pair[side].children().next()?;
    let is_alike = matches!(inner[side].node(), Node::Record(shape) if shape.fields == shapes[1 - side].fields);
    is_alike.then_some(inner)
}

impl Differ<'_> {
    /// It, for what code outside the product can tell.
    pub fn outside(self) -> Self {
        Differ { is_outside: true, ..self }
    }

    /// Slots are paired by name.
    pub fn states<'t>(&self, base: &[(&str, Value<'t>)], new: &[(&str, Value<'t>)]) -> Changes<'t> {
        let mut changes = Changes::default();
        let lacks =
            |state: &[(&str, Value<'_>)], name: &str| !state.iter().any(|slot| slot.0 == name);
        for (name, value) in new {
            match base.iter().find(|slot| slot.0 == *name) {
                Some(slot) => self.value(name, [&slot.1, value], &mut changes),
                None => changes.has_unknown = true,
            }
        }
        changes.has_unknown |= base.iter().any(|slot| lacks(new, slot.0));
        changes
    }

    pub fn value<'t>(&self, name: &str, values: [&Value<'t>; 2], changes: &mut Changes<'t>) {
        let (mut path, pair) = (name.to_owned(), values.map(Value::root));
        let mut tasks = vec![Task { parent: path.len(), segment: Segment::Same, pair }];
        let limit = changes.found.len() + MAX_CHANGES;
        let part =
            |pair: Pair<'_>| [BASE, NEW].map(|side| Reading::Value(values[side].part(pair[side])));
        // With how many tasks lie outside it.
        let mut around: Option<(usize, Rc<Change<'t>>)> = None;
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
            around.take_if(|around| first < around.0);
            if let (None, [Some(base), Some(new)]) = (&around, pair.map(ValueRef::text))
                && base != new
            {
                around = Some((first, Rc::new(Change::new(&path, part(pair)))));
            }
            let differ = Differ { is_outside: self.is_outside && around.is_none(), ..*self };
            let equality = differ.step(&path, pair, &mut |segment, pair| {
                tasks.push(Task { parent: path.len(), segment, pair })
            });
            tasks[first..].reverse();
            match equality {
                Equality::Equal => {}
                Equality::Unknown => changes.has_unknown = true,
                Equality::Different if let Some(fields) = self.fields(&path, pair) => {
                    changes.found.extend(fields)
                }
                Equality::Different => {
                    let around = around.as_ref().map(|around| around.1.clone());
                    let shown_by = match segment {
                        Segment::Shown(shape) => Some(shape.name().0.to_owned()),
                        _ => None,
                    };
                    changes.found.push(Change {
                        shown_by,
                        around,
                        ..Change::new(&path, part(pair))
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
    ) -> Equality {
        use Node::*;
        let judge = |is_equal| if is_equal { Equality::Equal } else { Equality::Different };
        let children = || {
            pair[0].children().zip(pair[1].children()).map(|(base, new)| [base, new]).enumerate()
        };
        match pair.map(ValueRef::node) {
            [a @ (Unsigned(_) | Negative(_)), b @ (Unsigned(_) | Negative(_))] => judge(a == b),
            [Bool(a), Bool(b)] => judge(a == b),
            [Char(a), Char(b)] => judge(a == b),
            [Unit, Unit] => Equality::Equal,
            [F32(a), F32(b)] => judge(self.tolerance.is_close(a.into(), b.into())),
            [F64(a), F64(b)] => judge(self.tolerance.is_close(a, b)),
            [Bytes(a), Bytes(b)] if a != b && self.tolerance.is_unordered(path) => {
                judge(sorted(a.iter()) == sorted(b.iter()))
            }
            [Text(a) | Bytes(a), Text(b) | Bytes(b)] | [Shown(a), Shown(b)] => judge(a == b),
            [Debug { text: a, .. }, Debug { text: b, .. }]
                if a != b && self.differs_only_in_private([a, b]) =>
            {
                Equality::Unknown
            }
            // Structs of two names are of two types. Variants of one enum are not.
            [Debug { text: a, owner }, Debug { text: b, owner: other }]
                if leading_name(a) == leading_name(b)
                    || !a.contains(&b'{')
                    || (!owner.is_empty() && (owner == other || !b.contains(&b'{'))) =>
            {
                judge(a == b)
            }
            [a @ Digest { .. }, b @ Digest { .. }] => judge(a == b),
            [Digest { len, hash }, Text(text) | Bytes(text)]
            | [Text(text) | Bytes(text), Digest { len, hash }] => {
                judge(len == text.len() && hash == value_spectra::internal::digest(text))
            }
            [Seen(a), Seen(b)] if a == b => Equality::Equal,
            [Record(a), Record(b)] => self.records([a, b], pair, descend),
            [Tuple(a), Tuple(b)] if a == b => {
                children().for_each(|(index, pair)| descend(Segment::Position(index), pair));
                Equality::Equal
            }
            [List { is_cut: false }, List { is_cut: false }]
                if self.tolerance.is_unordered(path) =>
            {
                judge(sorted(texts(pair[0])) == sorted(texts(pair[1])))
            }
            [List { is_cut: a }, List { is_cut: b }]
                if a || b || pair[0].children().count() == pair[1].children().count() =>
            {
                children().for_each(|(index, pair)| descend(Segment::Index(index), pair));
                if a || b { Equality::Unknown } else { Equality::Equal }
            }
            [List { .. }, List { .. }] => Equality::Different,
            [Set { is_cut: false }, Set { is_cut: false }] => {
                members(pair.map(|set| set.children().map(|item| (item, item)).collect()), descend)
            }
            [Map { is_cut: false }, Map { is_cut: false }] => members(
                pair.map(|map| {
                    map.children().step_by(2).zip(map.children().skip(1).step_by(2)).collect()
                }),
                descend,
            ),
            _ => Equality::Unknown,
        }
    }

    fn records<'v>(
        &self,
        shapes: [&'v Shape; 2],
        pair: Pair<'v>,
        descend: &mut dyn FnMut(Segment<'v>, Pair<'v>),
    ) -> Equality {
        if let Some(pair) = unwrapped(shapes, pair) {
            descend(Segment::Same, pair);
            return Equality::Equal;
        }
        match shapes.map(Shape::name) {
            [(a, _), (b, _)]
                if a != b
                    && (shapes[0].fields != shapes[1].fields || !self.is_renamed_type(shapes)) =>
            {
                return Equality::Unknown;
            }
            [(owner, Some(a)), (_, Some(b))] if a != b => {
                return if self.code.is_renamed_variant(owner, [a, b]) {
                    Equality::Unknown
                } else {
                    Equality::Different
                };
            }
            [(_, a), (_, b)] if a != b => return Equality::Unknown,
            _ => {}
        }
        let is_same_shape = shapes[0].fields == shapes[1].fields;
        // Positions are no names: once one is added, the others may have moved.
        if !is_same_shape && shapes[0].fields.first().is_some_and(|name| name == "0") {
            return Equality::Unknown;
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
                Some(field)
                    if self.is_resized_array(shapes[1], name, [field.1, new])
                        || self.hides(shapes, name) =>
                {
                    is_whole = false
                }
                Some(field) => descend(segment, [field.1, new]),
                None => {}
            }
        }
        if is_whole { Equality::Equal } else { Equality::Unknown }
    }

    fn hides(&self, shapes: [&Shape; 2], field: &str) -> bool {
        self.is_outside
            && self.code.catalogs.iter().zip(shapes).all(|(catalog, shape)| {
                let (owner, variant) = shape.name();
                let private = catalog.private_fields.get(owner).filter(|_| variant.is_none());
                private.is_some_and(|private| private.contains(field))
            })
    }

    pub fn differs_only_in_private(&self, texts: [&[u8]; 2]) -> bool {
        let (foreign, own) =
            (&self.tolerance.private_types, &self.code.catalogs[NEW].private_fields);
        let are_private =
            |name: &str| foreign.contains(name) || (self.is_outside && own.contains_key(name));
        (self.is_outside || !foreign.is_empty())
            && without_private(texts[BASE], &are_private)
                == without_private(texts[NEW], &are_private)
    }

    fn is_resized_array(&self, shape: &Shape, field: &str, pair: Pair<'_>) -> bool {
        let length = |value: ValueRef<'_>| match value.node() {
            Node::Bytes(bytes) => Some(bytes.len()),
            Node::List { is_cut: false } => Some(value.children().count()),
            _ => None,
        };
        matches!(pair.map(length), [Some(base), Some(new)] if base != new)
            && self.code.catalogs[NEW].arrays.contains(&format!("{}.{field}", shape.name().0))
    }

    /// Structs with the same named fields are one type under two names.
    fn is_renamed_type(&self, shapes: [&Shape; 2]) -> bool {
        shapes.iter().all(|shape| shape.name().1.is_none())
            && shapes[0].fields.first().is_some_and(|name| name != "0")
            && !shapes[0].text.starts_with("Range")
    }

    /// In a program whose output is compared by field, so is the JSON on its way there.
    #[cfg_attr(not(feature = "outputs"), expect(unused_variables))]
    fn fields(&self, path: &str, pair: Pair<'_>) -> Option<Vec<Change<'static>>> {
        match pair.map(ValueRef::node) {
            #[cfg(feature = "outputs")]
            [Node::Text(base) | Node::Bytes(base), Node::Text(new) | Node::Bytes(new)]
                if self.reads_json =>
            {
                super::documents::of_texts(path, [base, new], self.tolerance)
            }
            _ => None,
        }
    }
}

/// Compares sets and maps, given as keys with their values.
fn members<'v>(
    [base, new]: [Vec<(ValueRef<'v>, ValueRef<'v>)>; 2],
    descend: &mut dyn FnMut(Segment<'v>, Pair<'v>),
) -> Equality {
    if base.len() != new.len() {
        return Equality::Different;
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
    Equality::Equal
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

//! The parts of which a captured value is made.

use crate::recorder::hash::digest;

/// A name from a journal, read as that of a struct or variant and its fields.
#[derive(Debug, PartialEq)]
pub struct Shape {
    /// The whole name.
    pub text: String,
    /// The names of the fields.
    pub fields: Vec<String>,
    pub(super) hash: u64,
}

impl Shape {
    pub(super) fn new(text: &str) -> Shape {
        Shape {
            text: text.to_owned(),
            fields: text.split(' ').skip(1).map(str::to_owned).collect(),
            hash: digest(text.as_bytes()),
        }
    }

    /// The type's name, and the variant's.
    pub fn name(&self) -> (&str, Option<&str>) {
        let name = self.text.split(' ').next().unwrap_or_default();
        // This is asked of each record that is compared, and a search for two letters is far slower.
        let parts =
            name.split_once(':').and_then(|(owner, rest)| Some((owner, rest.strip_prefix(':')?)));
        parts.map_or((name, None), |(owner, variant)| (owner, Some(variant)))
    }
}

/// One node of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Node<'t> {
    Unsigned(u128),
    Negative(i128),
    F32(f32),
    F64(f64),
    Bool(bool),
    Char(char),
    Unit,
    /// A string or path.
    Text(&'t [u8]),
    Bytes(&'t [u8]),
    /// Text or bytes too long to keep.
    Digest {
        len: usize,
        hash: u64,
    },
    /// The `Debug` text of a type that has no view.
    Debug {
        text: &'t [u8],
        /// It is a variant of the enum with this name, or else this is empty.
        owner: &'t [u8],
    },
    /// What a type's own formatting says of memory that its fields hide.
    Shown(&'t [u8]),
    Record(&'t Shape),
    Tuple(usize),
    List {
        is_cut: bool,
    },
    Set {
        is_cut: bool,
    },
    /// Keys and values alternate.
    Map {
        is_cut: bool,
    },
    /// Only the type is known.
    Opaque(&'t Shape),
    /// A shared pointer's target, met before in this value.
    Seen(usize),
    /// Left out by a budget.
    Skipped,
    /// Left out on purpose.
    Absent,
}

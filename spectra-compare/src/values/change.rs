//! A part of a state that differs, with both of its values whole.

use crate::side::NEW;
use std::fmt;
use std::rc::Rc;
use value_spectra::internal::{Ending, Value, ValueRef, digest, mix};

/// The name of the slot that holds a call's result.
pub(crate) const RESULT: &str = "return";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change<'t> {
    /// From the slot's name down to the part: `self.items[2].price`.
    pub path: String,
    /// Base first.
    pub sides: [Reading<'t>; 2],
    /// Only the formatting of the type with this name shows it.
    pub shown_by: Option<String>,
    /// The outermost value around it whose type prints it in another way on each side.
    pub around: Option<Rc<Change<'t>>>,
}

/// What one version has in a place.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reading<'t> {
    Value(Value<'t>),
    /// No result, since the call ended in this way.
    Ending(Ending),
    /// A text, with a mark in place of each word that varies between runs.
    Steady(String),
    /// A part of a program's output, or its lack.
    #[cfg(feature = "outputs")]
    Output(Option<serde_json::Value>),
}

impl<'t> Change<'t> {
    pub fn new(path: &str, sides: [Reading<'t>; 2]) -> Change<'t> {
        Change { path: path.to_owned(), sides, shown_by: None, around: None }
    }

    /// Whether it lies at `path`, inside it, or around it. The empty path covers all.
    pub fn overlaps(&self, path: &str) -> bool {
        let leads = |outer: &str, inner: &str| {
            let rest = inner.strip_prefix(outer);
            rest.is_some_and(|rest| {
                outer.is_empty() || rest.is_empty() || rest.starts_with(['.', '['])
            })
        };
        leads(&self.path, path) || leads(path, &self.path)
    }

    pub fn digest(all: &[Change<'_>]) -> u64 {
        digest_places(all.iter().map(|each| (each.path.as_str(), each.sides[NEW].digest())))
    }
}

/// A hash of what the new version has in each place, given as a path and a [`Reading::digest`].
/// Users store it when they accept a change, so every release must compute the same.
pub(crate) fn digest_places<'p>(places: impl Iterator<Item = (&'p str, u64)>) -> u64 {
    places.fold(0, |hash, (path, value)| mix(mix(hash, digest(path.as_bytes())), value))
}

impl Reading<'_> {
    pub fn digest(&self) -> u64 {
        match self {
            Reading::Ending(Ending::Panicked) => 1,
            Reading::Ending(Ending::Returned | Ending::Left | Ending::Cancelled) => 2,
            Reading::Ending(Ending::Unfinished) => 3,
            _ => digest(self.to_string().as_bytes()),
        }
    }

    pub fn value(&self) -> Option<ValueRef<'_>> {
        if let Reading::Value(value) = self { Some(value.root()) } else { None }
    }
}

/// A precision shortens a value, as it does a [`ValueRef`].
impl fmt::Display for Reading<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reading::Value(value) => value.root().fmt(formatter),
            Reading::Steady(text) => formatter.write_str(text),
            Reading::Ending(Ending::Panicked) => formatter.write_str("<panicked>"),
            Reading::Ending(Ending::Cancelled) => formatter.write_str("<cancelled>"),
            Reading::Ending(Ending::Unfinished) => formatter.write_str("<never returned>"),
            Reading::Ending(Ending::Returned | Ending::Left) => formatter.write_str("<returned>"),
            #[cfg(feature = "outputs")]
            Reading::Output(Some(json)) => write!(formatter, "{json}"),
            #[cfg(feature = "outputs")]
            Reading::Output(None) => formatter.write_str("<nothing>"),
        }
    }
}

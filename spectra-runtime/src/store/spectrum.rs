//! The elements of a spectrum.

use super::catalog::Function;
use super::journal::call::{CallId, Ending};
use super::journal::tree::Tree;
use super::journal::value::Value;
use std::fmt;

/// One call: a function, its entry state and its exit state.
///
/// It displays as `max(entry(0, 1), exit(0, 1, 1))`: the arguments and globals at entry, then the
/// same at exit and the result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Execution {
    function: String,
    entry: Vec<(String, String)>,
    exit: Vec<(String, String)>,
}

impl Execution {
    pub(super) fn new(function: &Function, tree: &Tree, id: CallId) -> Execution {
        let text = |(name, value): (&str, Value<'_>)| (name.to_owned(), value.root().to_string());
        let entry: Vec<_> = tree.entry(id).into_iter().map(text).collect();
        let mut exit = match tree.call(id).ending {
            Ending::Returned => entry.clone(),
            Ending::Panicked => vec![("return".to_owned(), "<panicked>".to_owned())],
            Ending::Left => vec![("return".to_owned(), "<not seen>".to_owned())],
            Ending::Cancelled => vec![("return".to_owned(), "<cancelled>".to_owned())],
            Ending::Unfinished => vec![("return".to_owned(), "<unfinished>".to_owned())],
        };
        for (name, value) in tree.exit(id).into_iter().map(text) {
            match exit.iter_mut().find(|slot| slot.0 == name) {
                Some(slot) => slot.1 = value,
                None => exit.push((name, value)),
            }
        }
        Execution { function: function.path_as(tree.site(id).instance.as_deref()), entry, exit }
    }

    /// The function's path, from the name of its crate.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The argument or global with this name, at entry, as text.
    pub fn entry(&self, name: &str) -> Option<&str> {
        find(&self.entry, name)
    }

    /// The argument or global with this name, at exit, as text. The result is named `return`.
    pub fn exit(&self, name: &str) -> Option<&str> {
        find(&self.exit, name)
    }
}

fn find<'s>(state: &'s [(String, String)], name: &str) -> Option<&'s str> {
    state.iter().find(|slot| slot.0 == name).map(|slot| slot.1.as_str())
}

impl fmt::Display for Execution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = |state: &[(String, String)]| {
            state.iter().map(|slot| slot.1.as_str()).collect::<Vec<_>>().join(", ")
        };
        let name = self.function.rsplit("::").next().unwrap_or_default();
        write!(formatter, "{name}(entry({}), exit({}))", values(&self.entry), values(&self.exit))
    }
}

//! An ignore rule from the user's settings.

use crate::matcher::Matcher;
use crate::values::Selector;

/// Sets aside the deviations of a function.
#[derive(Clone, Debug)]
pub struct Ignore {
    /// Matches the function's path.
    pub function: Matcher,
    /// Only this part of its state.
    pub value: Option<Selector>,
    /// Only in the tests whose name this matches.
    pub test: Option<Matcher>,
}

impl Ignore {
    pub(crate) fn applies(&self, function: &str, test: &str) -> bool {
        self.function.is_match(function)
            && self.test.as_ref().is_none_or(|only| only.is_match(test))
    }

    pub(crate) fn covers(&self, path: &str) -> bool {
        self.value.as_ref().is_none_or(|selector| selector.covers(path))
    }
}

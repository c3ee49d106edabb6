//! Two versions go in. What was edited comes out: functions and constants, and the edits in each.

mod lines;
mod parts;
mod sources;

pub(crate) use lines::{innermost, tally};
pub(crate) use parts::{Part, Undone, has_word, is_in_word, words};
pub(crate) use sources::Sources;

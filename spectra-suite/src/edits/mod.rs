//! Two versions go in. What was edited comes out: functions, constants and declarations, and the edits in each.

mod declared;
mod files;
mod lines;
mod parts;
mod sources;

pub(crate) use declared::declared_parts;
pub(crate) use files::edited_files;
pub(crate) use lines::{innermost, tally};
pub(crate) use parts::{Part, Undone, has_word, is_in_word, words};
pub(crate) use sources::Sources;

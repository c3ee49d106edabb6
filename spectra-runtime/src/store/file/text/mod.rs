//! A recording as text that people review. It has behaviour alone, and so stays the same when code
//! moves. `docs/format.md` gives the syntax.

mod read;
mod scan;
mod values;
mod write;

pub(super) use read::read;
pub(super) use write::{Functions, case};

/// The first line is this and the version.
pub(super) const HEADING: &str = "spectra baseline ";
pub(super) const VERSION: u32 = 1;

/// Values that nest deeper than this are left out.
const MAX_DEPTH: usize = 200;
const INDENT: &str = "  ";
/// Stands for what differs between the runs of one version.
const VARIES: &str = "<varies>";
const GAP: &str = "<calls left out>";
/// Follows a call whose callees are those of the last line like it.
const AS_BEFORE: &str = " ...";

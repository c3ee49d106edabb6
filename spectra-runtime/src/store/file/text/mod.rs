//! A recording as text that people review. It has behaviour alone, and so stays the same when code
//! moves. `docs/format.md` gives the syntax.

mod read;
mod scan;
mod syntax;
mod values;
mod write;

pub(super) use read::read;
pub(super) use syntax::{HEADING, VERSION};
pub(super) use write::{Functions, case};

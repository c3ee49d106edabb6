//! Other texts for a function, a constant or a declaration, to run in its place: with some of its edits undone,
//! with one small repair, or with each statement traced. `grafts` does the same for a file's tests.

mod declared;
mod edits;
mod grafts;
mod item;
mod lexed;
mod literals;
mod operands;
mod pieces;
mod remnants;
mod repairs;
mod steps;

pub use crate::source::{Splice, Spliced, append, is_body, spliced};
pub use declared::Declared;
pub use grafts::{Graft, grafts};
pub use item::{Edit, Item};
pub use lexed::Lexed;
pub use literals::Literals;
pub use remnants::remnants;
pub use repairs::{Repair, Way, repairs};
pub use steps::steps;

//! What goes beyond the paper's two heuristics: one rule to a file, with the test that needs it.
//!
//! A rule reads typed values, never their text. It stays if it keeps a run quiet, or saves a
//! finding, or names the right function in two crates or more. `docs/architecture.md` says how to
//! measure that.

mod chance_pair;
mod edited_frames;
mod hidden_effect;
mod new_function;
mod own_formatting;
mod race;
mod switches;
mod unpaired_calls;
mod unrecorded_way;

pub(super) use chance_pair::is_chance_pair;
pub(super) use edited_frames::edited_frames;
pub(super) use hidden_effect::may_have_hidden_effect;
pub(super) use new_function::{new_entry_point, new_function};
pub(super) use own_formatting::own_formatting;
pub(super) use race::race;
pub use switches::{Rule, Rules};
pub(super) use unpaired_calls::{Searching, unpaired_calls};
pub(super) use unrecorded_way::unrecorded_way;

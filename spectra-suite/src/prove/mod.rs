//! A comparison and both builds go in. The comparison comes out with each root tested: confirmed on
//! its edits, moved to where the cause really is, or narrowed to some lines.
//!
//! `lab` runs a test with any edits undone, and `search` finds the
//! fewest edits that cause one symptom. `groups` does so among declarations, and
//! `partner` tests the other direction. `causes` explains each test, and `vanished`, `narrow` and `repair` take the rest.

mod causes;
mod chance;
mod forward;
mod groups;
mod intent;
mod lab;
mod narrow;
mod overlay;
mod partner;
mod pointing;
mod proof;
mod repair;
mod rivals;
mod roots;
mod search;
mod settle;
mod vanished;
mod witness;

pub(crate) use proof::Proof;
pub(crate) use rivals::Rivals;
pub(crate) use witness::HowItRan;

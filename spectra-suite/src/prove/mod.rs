//! A comparison and both builds go in. The comparison comes out with each root tested: confirmed on
//! its edits, moved to where the cause really is, or narrowed to some lines.
//!
//! `lab` runs a test with any edits undone, and `search` finds the
//! fewest edits that cause one symptom. `causes` does so for each test, and `narrow` and `repair` take the rest.

mod causes;
mod chance;
mod lab;
mod narrow;
mod overlay;
mod pointing;
mod proof;
mod repair;
mod roots;
mod search;
mod settle;
mod witness;

pub(crate) use proof::Proof;
pub(crate) use witness::HowItRan;

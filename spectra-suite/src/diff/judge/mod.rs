//! Plain cargo is the judge of how a test ends. A recorded run has other sources, a process of its own
//! and seeded random numbers, and a test may pass or fail for any of those. So every test also runs as
//! `cargo test` runs it: on a light build if all pass there, and else on a plain one.
//! `rounds` makes those runs, and `evidence` says what they show.

mod evidence;
mod rounds;

pub(super) use rounds::{StandIn, judge};

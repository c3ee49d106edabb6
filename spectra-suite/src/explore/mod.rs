//! A finished comparison goes in. It comes out with the roots that other inputs show, each with a test.
//!
//! `seeds` chooses the scripts to vary, and `rig` builds them for both versions. `search` varies
//! their literals until the versions differ, `finding` makes sure of that and shrinks the input, and
//! `reproducer` writes it as a test. `verify` keeps the tests that do as they should.
//!
//! `run` does that for every edit. `leads` does it for masked roots, through the public API alone.
//! `repairs` has varied inputs choose among the repairs of a suspected root.

mod approach;
mod clock;
mod corpus;
mod dictionary;
mod distance;
mod effects;
mod finding;
mod kept;
mod leads;
mod library;
mod mutate;
mod privacy;
mod programs;
mod repairs;
mod reproducer;
mod rig;
mod run;
mod samples;
mod save;
mod search;
mod seed;
mod seeds;
mod tokens;
mod trail;
mod verify;

pub use leads::Leads;
pub(crate) use repairs::try_repairs;
pub(crate) use run::Explore;
pub use run::Exploring;

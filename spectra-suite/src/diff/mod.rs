//! Two snapshots go in, and a comparison comes out whose deviations were confirmed by reruns.

mod affected;
mod both;
mod confirm;
mod hangs;
mod lend;
mod pass;
mod plain;
mod recorded;
mod request;
mod screen;
mod sightings;
mod standings;
mod suite;
mod unseen;

pub(crate) use pass::Pass;
pub use request::{Diff, Selection};

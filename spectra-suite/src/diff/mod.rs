//! Two snapshots go in, and a comparison comes out whose deviations were confirmed by reruns.

mod affected;
mod both;
mod confirm;
mod plain;
mod sightings;
mod unseen;

pub use both::{Diff, Selection};

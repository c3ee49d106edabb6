//! Two snapshots go in, and a comparison comes out whose deviations were confirmed by reruns.

mod affected;
mod both;
mod confirm;
mod sightings;

pub use both::{Diff, Selection};

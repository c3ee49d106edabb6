//! Tests or inputs go in, and few come out that stand for them all.

mod cover;
mod inputs;
mod suite;

pub use inputs::Sample;
pub use suite::{Minimized, Preserve, minimize};

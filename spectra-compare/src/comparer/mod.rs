//! Takes tests through the stages: those of two versions, and the trials of an experiment.

mod trials;
mod whole;

pub use trials::Trace;
pub use whole::Comparer;

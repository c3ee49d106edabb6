//! What one command leaves for the next: the last comparison, and the tests known to be flaky.

mod flakes;
mod last;

pub use flakes::Flakes;
pub use last::{Last, LastWriter};

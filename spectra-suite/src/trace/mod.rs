//! One version and a filter go in. The run of one test comes out, and on request the lines of one call.

mod lines;
mod run;

pub use lines::Step;
pub use run::{Trace, Traced};

//! Two snapshots go in, and a comparison comes out. `pipeline` has the stages, in order.

mod built;
mod doctests;
mod judge;
mod new_tests;
mod pass;
mod pipeline;
mod request;
mod run;

pub(crate) use pass::Pass;
pub use request::{Diff, NewTests, Selection};

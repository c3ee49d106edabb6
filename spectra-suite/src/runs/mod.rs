//! A build and a [`Plan`] go in, and the runs of a test come out.

mod each;
mod plan;
mod subject;

pub(crate) use each::{for_each_test, labels, runnable};
pub use plan::Plan;
pub(crate) use subject::{
    FIRST_TIMEOUT, SLOWDOWN, Subject, fails_only_with_its_seed, timeout_after,
};

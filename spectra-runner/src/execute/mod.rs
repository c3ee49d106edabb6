//! A build, one of its tests and an [`Attempt`] go in. A run comes out: how the test ended, what it
//! printed, and its journal. A program's input and a service's requests are run in the same way.

mod attempt;
mod batch;
mod confine;
mod first_run;
mod launch;
mod libtest;
mod ordered;
mod plain;
mod program;
mod service;
mod suspects;
mod test;

pub use attempt::{Attempt, Detail};
pub use confine::can_confine;
pub use first_run::FirstRun;
pub use ordered::{Ordered, Sequence};
pub use plain::Ended;
pub use service::{Service, Start};

//! Both builds go in. Each test runs on both, in a process of its own, and a [`TestResult`] comes out.
//!
//! `runner` has the order of the runs, and `reruns` rules out noise. The others spare it work, or tell it
//! what one run of each version cannot show.

mod affected;
mod first_look;
mod hangs;
mod past_budget;
mod reruns;
mod result;
mod roots_seen;
mod runner;
mod second_build;

pub(super) use first_look::FirstLook;
pub(super) use result::{Ran, Tally, TestResult};
pub(super) use runner::Runner;

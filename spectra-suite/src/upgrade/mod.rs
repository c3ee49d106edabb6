//! A comparison of two versions whose lockfiles differ goes in. It comes out with each finding that
//! the workspace's own edits do not explain followed into a dependency.
//!
//! `changes` pairs the packages of the two lockfiles, `culprit` finds the fewest upgrades that cause
//! a finding, and `inside` compares the versions again with those packages recorded.

mod changes;
mod culprit;
mod inside;

pub(crate) use changes::Changes;
pub(crate) use inside::follow;

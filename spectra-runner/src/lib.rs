//! Internal to spectra, with no stable interface. A revision in, a recording out.
//!
//! A [`Project`] takes a [`Snapshot`] of a revision, copies it to a scratch tree, instruments and
//! builds it there, and gives back a [`Build`] whose tests can be run one process at a time.

mod build;
mod cargo;
mod catalog;
mod degrade;
mod doctests;
mod error;
mod git;
mod home;
mod impact;
mod inputs;
mod instrument;
mod modules;
mod options;
mod ordered;
mod parallel;
mod process;
mod program;
mod project;
mod run;
mod scratch;
mod service;
mod shim;
mod shrink;
mod snapshot;
mod store;
mod system;
mod targets;
mod toolchain;

pub use build::Build;
pub use error::{Doing, Error, Result};
pub use git::{Commit, Revision};
pub use home::Home;
pub use impact::Impact;
pub use inputs::{Input, read_text};
pub use options::{Binary, Options, Partition, Progress};
pub use ordered::{Ordered, Sequence};
pub use parallel::in_parallel;
pub use process::{check_interrupt, interrupt, pipe};
pub use project::{Project, Slot};
pub use run::{Attempt, Detail};
pub use service::{Service, Start};
pub use shim::run_as_shim;
pub use shrink::shrink;
pub use snapshot::Snapshot;
pub use store::{clean, clean_all};
pub use targets::Test;

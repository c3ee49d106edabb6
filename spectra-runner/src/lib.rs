//! Internal to spectra, with no stable interface. A revision in, recorded runs out.
//!
//! Three stages, each of which uses only those before it: `checkout` gives a [`Snapshot`] of a
//! revision, `build` turns that into a [`Build`], and `execute` runs its tests. All keep their files
//! in the `cache`.

mod build;
mod cache;
mod checkout;
mod error;
mod execute;
mod progress;
mod support;

pub use build::{
    Binary, Build, Complaint, Dependencies, Dependency, Edit, Input, LightBuild, Lints, Options,
    Overlap, Partition, PlainBuild, SourceFile, Test, read_text, run_as_shim,
};
pub use cache::clean_all;
pub use checkout::{Commit, Home, Project, Revision, Slot, Snapshot, clean};
pub use error::{Error, Result};
pub use execute::{
    Attempt, Detail, Ended, FirstRun, Ordered, Sequence, Service, Start, can_confine,
};
pub use progress::Progress;
pub use support::parallel::{alongside, cores, in_parallel};
pub use support::process::{check_interrupt, interrupt, pipe};
pub use support::shrink::shrink;
pub use support::usage::processor_time;

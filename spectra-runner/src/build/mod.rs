//! A snapshot and [`Options`] go in. A [`Build`] comes out: the instrumented test programs, the
//! tests in each, and the catalog of the functions that they record.

mod cargo;
mod catalog;
mod compile;
mod configuration;
mod degrade;
mod degraded;
mod dependencies;
mod doctests;
mod downgrade;
mod edit;
mod experiment;
mod inputs;
mod instrument;
mod items;
mod light;
mod lints;
mod modules;
mod options;
mod plain;
mod published;
mod reachable;
mod sharing;
mod shim;
mod site;
mod source_file;
mod staleness;
mod strict;
mod table;
mod targets;
mod toolchain;
mod version;

pub use dependencies::{Dependencies, Dependency};
pub use edit::Edit;
pub use experiment::Complaint;
pub use inputs::{Input, read_text};
pub use light::LightBuild;
pub use lints::Lints;
pub use options::{Binary, Options, Partition};
pub use plain::PlainBuild;
pub(crate) use shim::DOCTEST_LOG;
pub use shim::run_as_shim;
pub use source_file::SourceFile;
pub use targets::Test;
pub(crate) use targets::{Harness, Program};
pub use version::Build;

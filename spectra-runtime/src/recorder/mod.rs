//! The recorder: calls in, a journal out.
//!
//! This folder has no dependencies, because it is compiled twice: into this crate, and alone, as
//! the crate that the command injects (`cfg(spectra_injected)`). It never uses the global
//! allocator, which belongs to the program under test.

mod branch;
pub(crate) mod budget;
mod buffer;
mod dispatch;
mod encoder;
mod frame;
pub(crate) mod hash;
mod names;
#[cfg(spectra_nightly)]
mod nightly;
pub(crate) mod site;
mod table;
mod task;
mod text;
pub(crate) mod thread;
mod views;
#[cfg(spectra_injected)]
mod whole;
pub(crate) mod wire;

#[cfg(spectra_injected)]
#[path = "journal.rs"]
pub(crate) mod sink;
#[cfg(not(spectra_injected))]
#[path = "session.rs"]
pub(crate) mod sink;
#[cfg(spectra_injected)]
mod system;

/// What generated code calls.
pub mod api {
    pub use super::branch::{Branch, FromResidual, Step};
    pub use super::dispatch::{Absent, ByDebug, ByName, ByView, Capture, Part, Probe, Slots};
    pub use super::encoder::Encoder;
    pub use super::frame::{Frame, declines_debug, never, once};
    #[cfg(spectra_nightly)]
    pub use super::nightly::{ConstFrame, Tee, show_debug, show_display};
    #[cfg(spectra_injected)]
    pub use super::sink::{Printed, start_recording};
    pub use super::task::task;
    pub use super::thread::may_record;
    pub use super::views::{AnyGlobal, Global, RacyStatic};
    #[cfg(spectra_injected)]
    pub use super::whole::Whole;
    pub use crate::__spectra_part as part;
    pub use std::fmt::Error as FmtError;
    pub use std::result::Result::Err;
    pub use std::{column, concat, file, format_args, line, module_path, stringify};
}

/// Moves a branch out of the way of the shortest path, on which a taken jump is a large share of the
/// cost. `std::hint::cold_path` would ask for a newer compiler than the user may have.
#[cold]
#[inline]
fn aside() {}

//! The recorder: calls in, a journal out.
//!
//! This folder has no dependencies, because it is compiled twice: into this crate, and alone, as
//! the crate that the command injects (`cfg(spectra_injected)`). It never uses the global
//! allocator, which belongs to the program under test.

/// Defines a function that a `const fn` may call, and that does nothing at compile time.
#[cfg(spectra_injected)]
macro_rules! when_running {
    ($(#[$doc:meta])* pub fn $name:ident $(<$type:ident>)? ($($argument:ident: $kind:ty),*) = $action:ident;) => {
        $(#[$doc])*
        #[cfg(spectra_nightly)]
        pub const fn $name $(<$type: ?Sized>)? ($($argument: $kind),*) {
            const fn compiling $(<$type: ?Sized>)? ($(_: $kind),*) {}
            std::intrinsics::const_eval_select(($($argument,)*), compiling $(::<$type>)?, $action $(::<$type>)?)
        }

        $(#[$doc])*
        #[cfg(not(spectra_nightly))]
        pub fn $name $(<$type: ?Sized>)? ($($argument: $kind),*) {
            $action($($argument),*)
        }
    };
}

pub(crate) mod access;
#[cfg(any(spectra_injected, feature = "store"))]
#[cfg_attr(spectra_injected, allow(dead_code))]
pub mod batch;
mod branch;
pub(crate) mod budget;
mod buffer;
mod call;
mod current;
mod dispatch;
mod encoder;
mod frame;
pub(crate) mod hash;
mod hint;
mod names;
#[cfg(spectra_nightly)]
mod nightly;
mod polls;
pub(crate) mod site;
mod table;
mod task;
mod text;
mod thread;
mod views;
pub(crate) mod wire;

#[cfg(spectra_injected)]
mod experiment;
#[cfg(spectra_injected)]
mod exploring;
#[cfg(all(
    spectra_injected,
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(target_feature = "crt-static")
))]
mod glibc;
#[cfg(spectra_injected)]
mod printed;
#[cfg(spectra_injected)]
mod reach;
#[cfg(spectra_injected)]
#[path = "journal.rs"]
mod sink;
#[cfg(spectra_injected)]
mod switch;
#[cfg(spectra_injected)]
mod system;
#[cfg(spectra_injected)]
mod watcher;

#[cfg(not(spectra_injected))]
pub(crate) mod attach;
#[cfg(not(spectra_injected))]
#[path = "session.rs"]
pub(crate) mod sink;

/// What generated code calls.
pub mod api {
    pub use super::branch::{Branch, FromResidual, Step};
    pub use super::current::may_record;
    #[cfg(spectra_injected)]
    pub use super::current::start_recording;
    pub use super::dispatch::{Absent, ByDebug, ByName, ByView, Probe, Slots, part};
    pub use super::encoder::{Capture, Encoder, Part};
    #[cfg(spectra_injected)]
    pub use super::experiment::{step, variant};
    #[cfg(spectra_injected)]
    pub use super::exploring::*;
    pub use super::frame::{Frame, declines_debug, never, once};
    #[cfg(spectra_nightly)]
    pub use super::nightly::{
        ConstFrame, Tee, print_debug, print_display, seen, show_debug, show_display,
    };
    #[cfg(spectra_injected)]
    pub use super::printed::Printed;
    #[cfg(spectra_injected)]
    pub use super::reach::reach;
    #[cfg(spectra_injected)]
    pub use super::switch::runs_base;
    pub use super::task::{async_block, made_here, task};
    pub use super::views::{AnyGlobal, Global, RacyStatic};
    pub use std::fmt::Error as FmtError;
    pub use std::result::Result::Err;
    pub use std::{concat, file, module_path, stringify};
}

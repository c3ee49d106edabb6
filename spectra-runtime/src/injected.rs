//! The root of the recorder that the command compiles alone and injects as `__spectra`.

#![cfg_attr(spectra_nightly, feature(specialization, core_intrinsics, const_eval_select, formatting_options, lazy_get, linkage, panic_backtrace_config))]
#![allow(incomplete_features, internal_features, stable_features)]

mod recorder;

pub use recorder::api::*;
pub use recorder::api as __private;

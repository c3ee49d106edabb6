//! The awkward signatures of `fixtures/hazards`, each with `#[spectra]` and under `record`.

#![deny(warnings)]
#![allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]

include!(concat!(env!("OUT_DIR"), "/signatures/lib.rs"));

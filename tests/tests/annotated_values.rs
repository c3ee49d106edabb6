//! The awkward values of `fixtures/hazards`, each with `#[spectra]` and under `record`.
//!
//! `formatting` is left out: the attribute falls back to `Debug` on purpose.

#![allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]

macro_rules! hazards {
    ($($name:ident)*) => {$(
        pub mod $name {
            include!(concat!(env!("OUT_DIR"), "/values/", stringify!($name), ".rs"));
        }
    )*};
}

hazards!(big containers graphs locks memory teardown);

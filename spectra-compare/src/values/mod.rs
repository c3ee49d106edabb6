//! A paired test goes in. For any two of its calls, a [`Contrast`] comes out: their states are equal,
//! different or unknown, part by part. What varies between the runs of one version is unknown.
//!
//! Values stay whole and typed here. They become text in `explain`.

mod across_runs;
mod change;
mod contrast;
#[cfg(feature = "outputs")]
mod documents;
mod fields;
mod lean;
mod observed;
mod printed;
mod privacy;
mod selector;
mod streaks;
mod tolerance;
mod unseen;
mod variation;

pub(crate) use change::{Change, RESULT, Reading, digest_places};
pub(crate) use contrast::{Contrast, Moment, Noise, States};
#[cfg(feature = "outputs")]
pub(crate) use documents::Documents;
#[cfg(feature = "outputs")]
pub use documents::document;
pub(crate) use observed::Observed;
pub(crate) use printed::{first_printed_difference, printed_difference};
pub use selector::Selector;
pub(crate) use streaks::Streaks;
pub use tolerance::Tolerance;
pub(crate) use unseen::{Lack, compare_sums};

//! Internal to spectra, with no stable interface. The questions that take many runs of a suite.
//!
//! Each question has a folder. They share `runs`, which runs one test, `edits`, which says what was edited, and `memory`, which lasts
//! from one command to the next.

mod bisect;
mod diff;
mod edits;
mod explore;
mod flaky;
mod memory;
mod minimize;
mod order;
mod prove;
mod review;
mod runs;
mod stored;
mod trace;
mod upgrade;

pub use bisect::{Bisect, Bisected};
pub use diff::{Diff, NewTests, Selection};
pub use explore::{Exploring, Leads};
pub use flaky::{Flake, Flakiness, Parting, flaky};
pub use memory::{Flakes, Last, LastWriter};
pub use minimize::{Minimized, Preserve, Sample, minimize};
pub use order::{
    Algorithm, Dependence, Dependent, Orders, Search, SharedState, TooManyRuns, run_in_order,
};
pub use review::review;
pub use runs::Plan;
pub use stored::{Recorded, ShareResult, compare_stored, missing_share, record};
pub use trace::{Step, Trace, Traced};

//! What a test calls while its literals are varied. Such a run is not recorded, and no outcome of
//! the user's tests depends on it, so this folder allocates and locks freely.

mod folder;
mod literals;
mod probes;
mod runs;
mod start;

pub use literals::{choose, vary, vary_list};
pub use probes::{local, side, tick};
pub use runs::{explore, observe};

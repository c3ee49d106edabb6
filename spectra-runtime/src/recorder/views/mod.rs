//! Structured views of std's types.

mod cells;
mod collections;
mod declare;
mod iterators;
mod pointers;
mod records;
mod scalars;

pub use cells::{AnyGlobal, Global, RacyStatic};

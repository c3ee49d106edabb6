//! The bytes that the recorder wrote go in, and a [`tree::Tree`] of calls with their values comes out.

pub(crate) mod call;
mod chunks;
mod display;
mod events;
pub(crate) mod node;
pub(crate) mod observations;
pub(crate) mod strands;
pub(crate) mod streams;
pub(crate) mod sums;
mod tokens;
pub(crate) mod tree;
pub(crate) mod value;
pub(crate) mod watch;
pub(crate) mod windows;

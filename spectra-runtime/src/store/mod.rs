//! Recordings: what they hold, how they are read, and how they are stored.

pub(crate) mod archive;
pub(crate) mod case;
pub(crate) mod catalog;
mod chunks;
mod codec;
mod display;
pub(crate) mod error;
mod events;
pub(crate) mod recording;
pub(crate) mod source;
pub(crate) mod spectrum;
mod strands;
pub(crate) mod streams;
mod tokens;
pub(crate) mod tree;
pub(crate) mod value;
pub(crate) mod watch;
pub(crate) mod windows;

//! Recordings: what they hold, how their calls are read, and how they are stored.

pub(crate) mod case;
pub(crate) mod catalog;
pub(crate) mod error;
pub(crate) mod file;
pub(crate) mod journal;
pub(crate) mod recording;
pub(crate) mod spectrum;

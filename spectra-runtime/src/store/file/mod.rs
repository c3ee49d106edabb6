//! A recording's file, in each format that was released. `docs/format.md` gives the bytes.
//!
//! Each format has a module whose structs are its own, so the types that the rest of the program
//! uses can change without changing what a stored byte means.

mod archive;
mod blocks;
mod packing;
mod text;
mod v1;
mod v2;

pub(crate) use archive::save_text;
pub use archive::{Archive, ArchiveWriter};

//! The user's database, which is only read, and the private copy that services write to.

mod address;
mod branch;
mod source;
mod tables;
mod writes;

pub use address::Address;
pub use branch::Branch;
pub use source::Source;
pub(crate) use tables::Table;

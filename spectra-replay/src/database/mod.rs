//! The user's database, which is only read, and the private copy that services write to.

mod address;
mod branch;
mod changes;
mod libpq;
mod source;
mod tables;
mod tls;
mod writes;

pub use address::Address;
pub use branch::Branch;
pub use changes::Changes;
pub(crate) use changes::{Change, TableChanges, picked};
pub use source::Source;

//! The user's repository and a [`Revision`] go in. A [`Snapshot`] of that revision's files comes
//! out, which can be laid out as a scratch tree. Nothing here writes to the repository.

mod environment;
mod export;
mod git;
mod home;
mod included;
mod including;
mod project;
mod scratch;
mod shadow;
mod snapshot;

pub(crate) use git::LOCATING_VARIABLES;
pub use git::{Commit, Revision};
pub use home::{Home, clean};
pub(crate) use included::{INCLUDED, Included};
pub use project::{Project, Slot};
pub(crate) use scratch::Scratch;
pub use snapshot::Snapshot;

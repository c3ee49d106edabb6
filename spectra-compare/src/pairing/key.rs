//! What alignment knows of a call.

/// Hashes of its function, and of its entry state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub function: u64,
    pub entry: u64,
}

//! What every stage needs: files, processes and threads.

pub(crate) mod files;
pub(crate) mod parallel;
pub(crate) mod process;
pub(crate) mod shrink;
pub(crate) mod system;
pub(crate) mod usage;

//! Why a recording could not be read or written.

use std::path::{Path, PathBuf};

/// Why a recording could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The file system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
    /// The file is something else.
    #[error("{} is not a spectra recording", path.display())]
    #[non_exhaustive]
    Foreign { path: PathBuf },
    /// A later release wrote the file.
    #[error("{} has format version {version}, which is newer than this spectra reads; upgrade spectra", path.display())]
    #[non_exhaustive]
    Newer { path: PathBuf, version: u32 },
    /// The end of the file is missing.
    #[error("{} is truncated; copy or record it again", path.display())]
    #[non_exhaustive]
    Truncated { path: PathBuf },
    /// A baseline's text does not follow its syntax, as after a merge.
    #[error("cannot read line {line} of {}: expected {expected}; mend it, or record it again", path.display())]
    #[non_exhaustive]
    Unreadable { path: PathBuf, line: usize, expected: &'static str },
    /// The bytes are not those that were written.
    #[error("{} is damaged ({reason}); copy or record it again", path.display())]
    #[non_exhaustive]
    Damaged { path: PathBuf, reason: &'static str },
}

/// Bytes that do not follow the format.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the recorded calls cannot be read: {0}")]
pub struct Malformed(pub &'static str);

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Error {
        let path = path.to_owned();
        move |cause| Error::Io { action, path: path.clone(), cause }
    }
}

impl Malformed {
    pub(crate) const UNDECODABLE: Malformed = Malformed("a block does not decode");

    /// The bytes stop in the middle of something, as they do after a crash.
    pub(crate) const ENDED: Malformed = Malformed("they end too soon");
}

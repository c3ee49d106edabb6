//! The marks that the writer and the reader agree on.

/// The first line is this and the version.
pub const HEADING: &str = "spectra baseline ";
pub const VERSION: u32 = 1;

/// Values that nest deeper than this are left out.
pub const MAX_DEPTH: usize = 200;
pub const INDENT: &str = "  ";
/// Stands for what differs between the runs of one version.
pub const VARIES: &str = "<varies>";
pub const GAP: &str = "<calls left out>";
/// Follows a call whose callees are those of the last line like it.
pub const AS_BEFORE: &str = " ...";

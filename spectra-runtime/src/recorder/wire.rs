//! The bytes of a journal. `docs/format.md` describes them.

/// The first byte of an event.
pub mod event {
    pub const RETURN: u8 = 0;
    pub const PANIC: u8 = 1;
    /// The call ended, and its result was not seen.
    pub const LEAVE: u8 = 2;
    /// A budget left out calls here.
    pub const GAP: u8 = 3;
    pub const RESUME: u8 = 4;
    pub const SUSPEND: u8 = 5;
    pub const ENTER: u8 = 6;
    /// The task being polled is dropped instead, so its open calls will not finish.
    pub const CANCEL: u8 = 7;
    /// A future is made, which an executor may poll later.
    pub const MADE: u8 = 8;
    /// `ENTER_SHORT + n` enters the site with name `n`.
    pub const ENTER_SHORT: u8 = 16;
}

/// The first byte of a value. Bytes below `UINT_12` stand for themselves.
pub mod value {
    pub const UINT_12: u8 = 0x80;
    pub const UINT_20: u8 = 0x90;
    pub const UINT_28: u8 = 0xc0;
    pub const UINT: u8 = 0xa0;
    pub const NEGATIVE: u8 = 0xa1;
    pub const F32: u8 = 0xa2;
    pub const F64: u8 = 0xa3;
    pub const FALSE: u8 = 0xa4;
    pub const TRUE: u8 = 0xa5;
    pub const CHAR: u8 = 0xa6;
    pub const UNIT: u8 = 0xa7;
    pub const STRING: u8 = 0xa8;
    pub const BYTES: u8 = 0xa9;
    pub const DIGEST: u8 = 0xaa;
    pub const DEBUG: u8 = 0xab;
    /// In such text, this follows the name of an enum whose variant has named fields.
    pub const AFTER_ENUM: u8 = 1;
    #[cfg(any(spectra_nightly, not(spectra_injected)))]
    pub const SHOWN: u8 = 0xac;
    pub const RECORD: u8 = 0xad;
    pub const TUPLE: u8 = 0xae;
    pub const LIST: u8 = 0xaf;
    pub const SET: u8 = 0xb0;
    pub const MAP: u8 = 0xb1;
    pub const END: u8 = 0xb2;
    /// Ends a collection of which a budget left out the rest.
    pub const CUT: u8 = 0xb3;
    pub const OPAQUE: u8 = 0xb4;
    pub const SEEN: u8 = 0xb5;
    pub const SKIPPED: u8 = 0xb6;
    pub const ABSENT: u8 = 0xb7;
    pub const UNCHANGED: u8 = 0xb8;
    pub const REPEAT: u8 = 0xb9;
}

/// A journal file is a row of chunks. Each starts with this header, in native byte order.
///
/// A lane's first chunk holds its latest bytes. The others are copies of it, from when it was full.
pub mod chunk {
    /// `u32`: twice the thread's number, counted from one; plus one where the chunk holds names.
    pub const LANE: usize = 0;
    /// `u32`: how many bytes after the header are written.
    pub const USED: usize = 4;
    /// `u32`: how many chunks came before these bytes. It is set after `USED` is cleared.
    pub const COPIES: usize = 8;
    /// `u32`: not zero in a last chunk, of no lane, where the journal reached its limit.
    pub const LOST: usize = 12;
    /// Four `u64`: the thread's [`Tally`](super::Tally).
    pub const TALLY: usize = 16;
    pub const HEADER: usize = 48;
    /// With the header.
    pub const SIZE: usize = 16 << 10;
}

/// A file of sums has a chunk for each function: its key, and then its buckets.
pub mod sums {
    /// The bytes for the key, which zeros fill.
    pub const KEY: usize = 64;
    pub const BUCKETS: usize = 64;
    /// The `u64` in a bucket: calls, entries, exits, and states that were cut.
    #[cfg_attr(not(spectra_injected), allow(dead_code))]
    pub const WORDS: usize = 4;
}

/// The environment variables by which the command steers the injected recorder.
pub mod variable {
    /// The folder for journals. Nothing is recorded without it.
    pub const JOURNAL: &str = "SPECTRA_JOURNAL\0";
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub const SEED: &str = "SPECTRA_SEED\0";
    pub const EXHAUSTIVE: &str = "SPECTRA_EXHAUSTIVE\0";
    /// Set where the files that the program writes are recorded.
    #[cfg_attr(not(all(spectra_nightly, target_os = "linux")), allow(dead_code))]
    pub const FILES: &str = "SPECTRA_FILES\0";
    /// The file behind standard error, where no more than a panic's message is needed of it.
    #[cfg_attr(not(all(spectra_nightly, target_os = "linux")), allow(dead_code))]
    pub const ERRORS: &str = "SPECTRA_ERRORS\0";
    /// `bold` to read what is not safe to, or `calls` to read no values.
    pub const DETAIL: &str = "SPECTRA_DETAIL\0";
    /// To look past the budget: the keys of the functions of which every call counts, or `*`. A `+`
    /// among them adds the first calls of all others.
    pub const WATCHED: &str = "SPECTRA_WATCHED\0";
    /// Set where a run that sums records as any other does, too.
    pub const RECORDS_TOO: &str = "SPECTRA_RECORDS_TOO\0";
    /// With watched functions, the folder for sums; or else the calls to record whole, as `key:buckets`.
    pub const SUMS: &str = "SPECTRA_SUMS\0";
    pub const LIFTED: &str = "SPECTRA_LIFTED\0";
    /// The types and variants that have a field left out, separated by commas.
    pub const CONCEALED: &str = "SPECTRA_CONCEALED\0";
    /// Calls that get a larger budget: `key:ordinal`, separated by commas.
    pub const FOCUS: &str = "SPECTRA_FOCUS\0";
    /// In an experiment, the way that each switch is to take: `switch:way`, separated by commas.
    pub const VARIANTS: &str = "SPECTRA_VARIANTS\0";
    /// In a build that holds both versions, the one to run: `old` or `new`.
    pub const VERSION: &str = "SPECTRA_VERSION\0";
    /// While exploring, the folder that holds a batch of inputs.
    pub const BATCH: &str = "SPECTRA_BATCH\0";
    /// Set where programs note in that folder how they were started. It is the path of the test's own
    /// program, which does not.
    pub const STARTER: &str = "SPECTRA_STARTER\0";
    /// The scratch tree and its target folder, which recorded text must not depend on. Each has up to
    /// two spellings, one to a line.
    pub const TREE: &str = "SPECTRA_TREE\0";
    pub const TARGET: &str = "SPECTRA_TARGET\0";
    /// A password that recorded text must not hold, in up to two spellings, one to a line.
    pub const SECRET: &str = "SPECTRA_SECRET\0";
}

/// The names by which the injected recorder says what a budget has left out of a thread.
pub mod lack {
    /// Before the key of a function of which calls or values were skipped.
    pub const SKIPPED: &str = "<skipped> ";
    /// Some value was too large or too deep.
    pub const CUT: &str = "<cut>";
}

/// The file beside the journals that lists the statements that ran, each as a little-endian `u64`.
pub const REACHED: &str = "reached";

/// The file with a line for each thread that ran an edited function and was told of no version: its
/// process's number, the length of [`RESULTS`] just then, and its own name. Such a process adds a line
/// without a name as it exits.
pub const SWITCHED: &str = "switched";
/// The file beside it to which the test program prints.
pub const RESULTS: &str = "switched-results";

/// How much one thread captured.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub struct Tally {
    pub calls: u64,
    pub values: u64,
    pub opaque: u64,
    pub skipped: u64,
}

/// Values at least this long are written once, and referred to afterwards.
pub const WORTH_SHARING: usize = 16;

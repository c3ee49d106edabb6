//! Every number that decides what is compared or reported, with its reason.

// Pairing.

/// How many calls ahead alignment looks for the place where two rows agree again. An edit inside a
/// loop's body adds or drops a few calls, and the cost is the square of this.
pub(crate) const WINDOW: usize = 48;
/// Two rows agree again once so many calls in a row do. One or two agree by chance.
pub(crate) const RESUMED: usize = 4;
/// What a pair of calls is worth to alignment. One with equal entries outweighs two without.
pub(crate) const SAME_ENTRY: u16 = 3;
pub(crate) const SAME_FUNCTION: u16 = 1;

// Values.

/// The search of one slot stops after so many changes. Noise is learned by path, so there must be
/// room for a clock in each element of a list.
pub(crate) const MAX_CHANGES: usize = 512;
/// The same for a program's outputs, of which a report shows three.
#[cfg(feature = "outputs")]
pub(crate) const MAX_OUTPUT_CHANGES: usize = 64;
/// A value is steady once it was the same in so many runs. One run says nothing of that.
pub(crate) const STEADY_RUNS: usize = 2;
/// A value with a random part has changed if it lies one way under so many seeds. By chance, that
/// happens to one value in half a million.
pub(crate) const LEANING_SEEDS: usize = 20;
/// After so many differing hashes of a function were each a real change, the rest are not decoded.
/// Stored acceptances depend on this number.
pub(crate) const CONVINCING: u32 = 64;

/// Where sums differ, so many calls and functions are recorded past the budget. That fits in a journal.
pub(crate) const MAX_LIFTED_CALLS: u64 = 1_000_000;
pub(crate) const MAX_LIFTED_FUNCTIONS: usize = 16;

// Locating.

/// Deviations of one function that are kept with their values. Later ones are only hashed. Stored
/// acceptances depend on this number.
pub(crate) const MAX_DEVIATIONS: usize = 16;
/// Calls nested deeper than this are not compared. It is what fits on [`STACK`].
pub(crate) const MAX_DEPTH: usize = 50_000;
/// How many of a frame's last calls of new functions are searched for a value. Each is decoded.
pub(crate) const MAX_MAKERS: usize = 4096;
/// A value is looked for so deep inside another, and among so many parts at each level. Further in,
/// an equal part is more often chance than cause.
pub(crate) const NEAR_THE_TOP: (usize, usize) = (5, 64);
/// Of so many differing parts of a value, the longest is followed. All of so many bytes count as equally long.
pub(crate) const MAX_FOLLOWED_CHANGES: usize = 8;
pub(crate) const LONG_VALUE: usize = 8;
/// A text with so many right bytes at its start can be told from others while it is being written.
pub(crate) const TELLING_START: usize = 4;
/// Among more edited functions than this, naming one for a changed output would be a guess.
pub(crate) const MAX_GUESSES: usize = 4;

// Proving.

/// An edit of so few tokens leaves no room for a smaller explanation.
pub const TINY_EDIT: usize = 6;
/// The most tokens of an edit in code that was moved to a new function. More is what was left behind.
pub const MOVED_EDIT: usize = 24;
/// Edits in several functions that have more tokens than this are a rewrite whose parts only fit each
/// other. That they must be undone together says nothing of which is at fault.
pub const SEPARATE_FAULTS: usize = 48;
/// The same for a declaration and all that needs it.
pub const LARGEST_GROUP: usize = 120;
/// A confirmed root with so many lines or more is worth narrowing.
pub const WIDE_ROOT: u32 = 6;
/// Edits or repairs that lie within so many lines are pointed at as one.
pub const NEAR_EDITS: u32 = 14;
/// The same for lines that ran. A statement is taken to have no more.
pub const NEAR_STEPS: u32 = 10;
/// Fewer varied inputs than this say nothing of a repair.
pub const TELLING_INPUTS: usize = 20;
/// A repair that breaks more than one in so many inputs is wrong. One that is right may uncover another change.
pub const BROKEN_SHARE: usize = 100;

// Explaining.

/// A suspected root lists so many other candidates. A longer list is not read.
pub(crate) const MAX_ALTERNATIVES: usize = 3;
/// Without an experiment, a function's edits are pointed at if they lie within so many lines. A wider
/// stretch says little more than the function does.
pub(crate) const FEW_LINES: u32 = 15;

// Threads.

/// The stack of the thread that walks the trees.
pub(crate) const STACK: usize = 256 << 20;
/// With fewer calls than this, starting a thread costs more than it saves.
pub(crate) const WORTH_A_THREAD: u64 = 20_000;

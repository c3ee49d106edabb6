//! What the descent hands down to a call, and back up from it.

use crate::evidence::Pair;
use crate::lead::Sign;

/// What has happened before a call, since the last frame whose whole input was seen.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    /// Values have deviated.
    pub is_tainted: bool,
    /// The calls made have differed, so equal-looking calls may not correspond.
    pub is_reshaped: bool,
    /// The hints before this one are of calls that cannot have changed its input.
    pub first_hint: usize,
}

/// What a frame passes up to its caller.
#[derive(Default)]
pub(super) struct Effect {
    /// The leads that may have reached the caller.
    pub leads: Vec<usize>,
    /// The leads that may only show calls that were paired by chance.
    pub doubts: Vec<usize>,
    /// Its exit differs.
    pub deviates: bool,
}

/// What the calls that a frame made show.
#[derive(Default)]
pub(super) struct Inside {
    pub leads: Vec<usize>,
    /// A callee's deviation comes before any follower.
    pub is_explained: bool,
    pub follower: Option<Sign>,
    /// The first call after the follower whose entry shows no difference, and whose exit does.
    pub relapse: Option<Pair>,
    /// The follower is test code, which the product handed another value.
    pub reaches_test: bool,
    pub reshape: Option<Sign>,
    /// The calls made differed before the follower.
    pub follows_reshape: bool,
    /// Deviations of callees that may be paired by chance.
    pub doubts: Vec<usize>,
}

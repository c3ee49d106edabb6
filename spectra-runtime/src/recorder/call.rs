//! What a running call remembers. It may move to another thread with its future.

use super::access::Access;

#[derive(Clone, Copy)]
pub struct Call {
    pub site: &'static str,
    /// The recorder that it began in, and the number that this gave the site.
    pub recorder: u32,
    pub name: u32,
    /// Which of its function's calls this is, under the present budget.
    pub ordinal: u32,
    /// The slots that can change during the call, as bits.
    pub live: u32,
    pub access: Access,
    pub unwinding: bool,
    pub focused: bool,
    /// If it is summed, the hash of its entry state, and the slots that were found live for that.
    #[cfg(spectra_injected)]
    pub entry: u64,
    #[cfg(spectra_injected)]
    pub summed_live: u32,
}

/// Stands as the recorder of a call that is summed, and not recorded.
#[cfg(spectra_injected)]
pub const SUMMED: u32 = u32::MAX;
/// The same, for a call that is recorded whatever the budget says.
#[cfg(spectra_injected)]
pub const LIFTED: u32 = u32::MAX - 1;
/// The same, for a call that is summed and recorded.
#[cfg(spectra_injected)]
pub const SUMMED_TOO: u32 = u32::MAX - 2;

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

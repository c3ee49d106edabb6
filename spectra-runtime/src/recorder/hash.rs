//! A fast 64-bit hash. Stored digests depend on it, so it is part of the file format.

const LEFT: u64 = 0x9e37_79b9_7f4a_7c15;
const RIGHT: u64 = 0xd1b5_4a32_d192_ed03;

/// Folds `word` into `state`.
#[inline]
pub fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word ^ LEFT) * u128::from(RIGHT);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(state.rotate_left(23))
}

/// The hash of `bytes`.
#[inline]
pub fn digest(bytes: &[u8]) -> u64 {
    // Copying a part of unknown length would be a call, and then a stall.
    let word = |part: &[u8]| match part.first_chunk() {
        Some(&whole) => u64::from_le_bytes(whole),
        None => part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    // Two lanes let the multiplications overlap.
    let (mut even, mut odd) = (bytes.len() as u64, RIGHT);
    let mut pairs = bytes.chunks_exact(16);
    for pair in &mut pairs {
        even = mix(even, word(&pair[..8]));
        odd = mix(odd, word(&pair[8..]));
    }
    pairs.remainder().chunks(8).fold(mix(even, odd), |state, part| mix(state, word(part)))
}

//! The compression of a run's streams, which every format shares.

use crate::store::error::Malformed;

/// LZ4 cannot expand its input further than this.
const MAX_EXPANSION: usize = 255;

pub(super) fn pack(bytes: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(bytes)
}

pub(super) fn unpack(bytes: &[u8]) -> Result<Vec<u8>, Malformed> {
    let sized = lz4_flex::block::uncompressed_size(bytes)
        .ok()
        .filter(|(size, rest)| *size <= rest.len() * MAX_EXPANSION);
    sized
        .and_then(|(size, rest)| lz4_flex::decompress(rest, size).ok())
        .ok_or(Malformed("a journal does not decompress"))
}

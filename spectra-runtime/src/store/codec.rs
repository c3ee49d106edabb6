//! The only module that knows bincode and LZ4. `docs/format.md` gives the bytes.

use super::error::Malformed;
use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// LZ4 cannot expand its input further than this.
const MAX_EXPANSION: usize = 255;

fn settings() -> impl Config {
    config::standard().with_little_endian().with_variable_int_encoding()
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, settings()).expect("plain data can be written to memory")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    // bincode allocates what a length claims, and takes its limit as a constant. A number of one
    // byte counts as eight against that limit.
    fn limited<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Option<(T, usize)> {
        bincode::serde::decode_from_slice(bytes, config::standard().with_limit::<LIMIT>()).ok()
    }
    let decoded = match bytes.len() {
        0..=0xf_ffff => limited::<T, { 1 << 24 }>(bytes),
        0x10_0000..=0xff_ffff => limited::<T, { 1 << 28 }>(bytes),
        _ => limited::<T, { u32::MAX as usize }>(bytes),
    };
    match decoded {
        Some((value, read)) if read == bytes.len() => Ok(value),
        _ => Err(Malformed("a block does not decode")),
    }
}

pub(super) fn compress(bytes: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(bytes)
}

pub(super) fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Malformed> {
    let sized = lz4_flex::block::uncompressed_size(bytes)
        .ok()
        .filter(|(size, rest)| *size <= rest.len() * MAX_EXPANSION);
    sized
        .and_then(|(size, rest)| lz4_flex::decompress(rest, size).ok())
        .ok_or(Malformed("a journal does not decompress"))
}

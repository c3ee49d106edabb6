//! The frame that every format shares: a preamble with the version, then checksummed blocks.

use crate::store::error::Error;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const MAGIC: [u8; 8] = *b"\x89SPECTRA";
/// Where the first block starts: after the magic number, the version, and the version's checksum.
pub(super) const FIRST: u64 = 16;
/// A block's kind, length and checksum, and the checksum of those.
const HEADER: usize = 17;

pub(super) struct Block {
    pub kind: u8,
    pub payload: Vec<u8>,
    /// Where the next block starts.
    pub end: u64,
}

/// A file that is read block by block, from any thread.
#[derive(Debug)]
pub(super) struct Blocks {
    pub path: PathBuf,
    file: Mutex<File>,
}

impl Blocks {
    pub fn open(path: &Path) -> Result<Blocks, Error> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        Ok(Blocks { path: path.to_owned(), file: Mutex::new(file) })
    }

    pub fn version(&self) -> Result<u32, Error> {
        let (found, path) = (self.read(0, FIRST)?, self.path.clone());
        if !MAGIC.starts_with(&found[..found.len().min(MAGIC.len())]) {
            return Err(Error::Foreign { path });
        } else if found.len() as u64 != FIRST {
            return Err(Error::Truncated { path });
        }
        match u32::from_le_bytes(std::array::from_fn(|byte| found[MAGIC.len() + byte])) {
            version @ 1.. if found == preamble(version) => Ok(version),
            _ => Err(self.damaged("its version does not match its checksum")),
        }
    }

    pub fn at(&self, offset: u64) -> Result<Block, Error> {
        let truncated = || Error::Truncated { path: self.path.clone() };
        let found: [u8; HEADER] =
            self.read(offset, HEADER as u64)?.try_into().map_err(|_| truncated())?;
        if found[13..] != crc32fast::hash(&found[..13]).to_le_bytes() {
            return Err(self.damaged("a block's header does not match its checksum"));
        }
        let length = u64::from_le_bytes(std::array::from_fn(|byte| found[1 + byte]));
        let payload = self.read(offset + HEADER as u64, length)?;
        if payload.len() as u64 != length {
            return Err(truncated());
        }
        if found != header(found[0], &payload) {
            return Err(self.damaged("a block does not match its checksum"));
        }
        Ok(Block { kind: found[0], payload, end: offset + HEADER as u64 + length })
    }

    pub fn ends_at(&self, offset: u64) -> Result<bool, Error> {
        Ok(self.read(offset, 1)?.is_empty())
    }

    pub fn damaged(&self, reason: &'static str) -> Error {
        Error::Damaged { path: self.path.clone(), reason }
    }

    /// Up to `length` bytes. Memory grows with what the file has, not with what it claims.
    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| (&*file).take(length).read_to_end(&mut bytes))
            .map_err(Error::io("read", &self.path))?;
        Ok(bytes)
    }
}

pub(super) fn preamble(version: u32) -> Vec<u8> {
    let version = version.to_le_bytes();
    [&MAGIC[..], &version, &crc32fast::hash(&version).to_le_bytes()].concat()
}

pub(super) fn header(kind: u8, payload: &[u8]) -> [u8; HEADER] {
    let mut header = [kind; HEADER];
    header[1..9].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[9..13].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    let checksum = crc32fast::hash(&header[..13]);
    header[13..].copy_from_slice(&checksum.to_le_bytes());
    header
}

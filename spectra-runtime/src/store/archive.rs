//! The file of a recording, read and written one case at a time. See `docs/format.md`.

use super::case::{Case, CaseId};
use super::catalog::Catalog;
use super::codec;
use super::error::Error;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tempfile::NamedTempFile;

const MAGIC: [u8; 8] = *b"\x89SPECTRA";
const VERSION: u32 = 1;
/// The magic number, the version, and the version's checksum.
const PREAMBLE: u64 = 16;
/// A block's kind, length and checksum, and the checksum of those.
const BLOCK_HEADER: usize = 17;
const CASE: u8 = 1;
/// The catalog comes last, so a file without it is truncated.
const CATALOG: u8 = 2;

/// A recording on disk.
#[derive(Debug)]
pub struct Archive {
    /// The code that it ran.
    pub catalog: Catalog,
    path: PathBuf,
    file: Mutex<File>,
    offsets: BTreeMap<CaseId, u64>,
}

fn failed(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    let path = path.to_owned();
    move |cause| Error::Io { action, path: path.clone(), cause }
}

impl Archive {
    /// Checks the whole file, holding one block in memory at a time.
    ///
    /// # Errors
    /// Where the file is missing, foreign, newer, truncated or damaged.
    pub fn open(path: &Path) -> Result<Archive, Error> {
        let file = File::open(path).map_err(failed("open", path))?;
        let mut archive = Archive {
            catalog: Catalog::default(),
            path: path.to_owned(),
            file: Mutex::new(file),
            offsets: BTreeMap::new(),
        };
        archive.check_preamble()?;
        let mut offset = PREAMBLE;
        loop {
            let (kind, payload) = archive.block(offset)?;
            let next = offset + (BLOCK_HEADER + payload.len()) as u64;
            match kind {
                CASE if archive
                    .offsets
                    .insert(archive.decode_case(&payload)?.id, offset)
                    .is_none() =>
                {
                    offset = next
                }
                CATALOG if archive.read(next, 1)?.is_empty() => {
                    archive.catalog =
                        codec::decode(&payload).map_err(|error| archive.damaged(error.0))?;
                    return Ok(archive);
                }
                CATALOG => return Err(archive.damaged("there are bytes after its end")),
                _ => return Err(archive.damaged("a block is out of place")),
            }
        }
    }

    /// The names of its cases, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &CaseId> {
        self.offsets.keys()
    }

    /// Reads one case.
    ///
    /// # Errors
    /// Where the file has changed since it was opened.
    pub fn case(&self, id: &CaseId) -> Result<Option<Case>, Error> {
        self.offsets.get(id).map(|&offset| self.decode_case(&self.block(offset)?.1)).transpose()
    }

    pub(super) fn damaged(&self, reason: &'static str) -> Error {
        Error::Damaged { path: self.path.clone(), reason }
    }

    fn decode_case(&self, payload: &[u8]) -> Result<Case, Error> {
        let case: Case = codec::decode(payload).map_err(|error| self.damaged(error.0))?;
        if case.runs.is_empty() { Err(self.damaged("a case has no run")) } else { Ok(case) }
    }

    fn check_preamble(&self) -> Result<(), Error> {
        let (found, path) = (self.read(0, PREAMBLE)?, self.path.clone());
        if !MAGIC.starts_with(&found[..found.len().min(MAGIC.len())]) {
            return Err(Error::Foreign { path });
        }
        let Some(&version) = found
            .get(MAGIC.len()..)
            .filter(|_| found.len() as u64 == PREAMBLE)
            .and_then(|rest| rest.first_chunk())
        else {
            return Err(Error::Truncated { path });
        };
        match u32::from_le_bytes(version) {
            version if version == 0 || found != preamble(version) => {
                Err(self.damaged("its version does not match its checksum"))
            }
            version if version > VERSION => Err(Error::Newer { path, version }),
            _ => Ok(()),
        }
    }

    fn block(&self, offset: u64) -> Result<(u8, Vec<u8>), Error> {
        let truncated = || Error::Truncated { path: self.path.clone() };
        let header: [u8; BLOCK_HEADER] =
            self.read(offset, BLOCK_HEADER as u64)?.try_into().map_err(|_| truncated())?;
        if header[13..] != crc32fast::hash(&header[..13]).to_le_bytes() {
            return Err(self.damaged("a block's header does not match its checksum"));
        }
        let length = u64::from_le_bytes(std::array::from_fn(|byte| header[1 + byte]));
        let payload = self.read(offset + BLOCK_HEADER as u64, length)?;
        if payload.len() as u64 != length {
            return Err(truncated());
        }
        if header != block_header(header[0], &payload) {
            return Err(self.damaged("a block does not match its checksum"));
        }
        Ok((header[0], payload))
    }

    /// Up to `length` bytes. Memory grows with what the file has, not with what it claims.
    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| (&*file).take(length).read_to_end(&mut bytes))
            .map_err(failed("read", &self.path))?;
        Ok(bytes)
    }
}

fn preamble(version: u32) -> Vec<u8> {
    let version = version.to_le_bytes();
    [&MAGIC[..], &version, &crc32fast::hash(&version).to_le_bytes()].concat()
}

fn block_header(kind: u8, payload: &[u8]) -> [u8; BLOCK_HEADER] {
    let mut header = [kind; BLOCK_HEADER];
    header[1..9].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[9..13].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    let checksum = crc32fast::hash(&header[..13]);
    header[13..].copy_from_slice(&checksum.to_le_bytes());
    header
}

/// Writes a recording beside its place, and moves it there once it is whole.
#[derive(Debug)]
pub struct ArchiveWriter {
    path: PathBuf,
    file: Mutex<NamedTempFile>,
}

impl ArchiveWriter {
    /// Starts a file that will replace `path`.
    ///
    /// # Errors
    /// Where its folder cannot be written to.
    pub fn create(path: &Path) -> Result<ArchiveWriter, Error> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file = tempfile::Builder::new()
            .prefix(".spectra-")
            .make_in(folder, |path| File::create_new(path));
        let mut file = file.map_err(failed("write", path))?;
        file.write_all(&preamble(VERSION)).map_err(failed("write", path))?;
        Ok(ArchiveWriter { path: path.to_owned(), file: Mutex::new(file) })
    }

    /// Adds a case.
    ///
    /// # Errors
    /// Where the disk is full.
    pub fn add(&self, case: &Case) -> Result<(), Error> {
        self.block(CASE, &codec::encode(case))
    }

    /// Ends the file, and puts it in place.
    ///
    /// # Errors
    /// Where the disk is full, or the place is taken by a folder.
    pub fn finish(self, catalog: &Catalog) -> Result<(), Error> {
        self.block(CATALOG, &codec::encode(catalog))?;
        let file = self.file.into_inner().unwrap_or_else(PoisonError::into_inner);
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist(&self.path)?))
            .map(drop)
            .map_err(failed("write", &self.path))
    }

    fn block(&self, kind: u8, payload: &[u8]) -> Result<(), Error> {
        let header = block_header(kind, payload);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(&header)
            .and_then(|()| file.write_all(payload))
            .map_err(failed("write", &self.path))
    }
}

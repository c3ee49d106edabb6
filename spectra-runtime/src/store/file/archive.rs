//! A recording on disk, read and written one case at a time. Any released format is read, and
//! the latest is written.

use super::blocks::{self, Block, Blocks};
use super::{v1, v2};
use crate::store::case::{Case, CaseId};
use crate::store::catalog::Catalog;
use crate::store::error::{Error, Malformed};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use tempfile::NamedTempFile;

const CASE: u8 = 1;
/// The catalog comes last, so a file without it is truncated.
const CATALOG: u8 = 2;

/// How one version of the format is read.
#[derive(Debug)]
struct Format {
    case_id: fn(&[u8]) -> Result<CaseId, Malformed>,
    case: fn(&[u8]) -> Result<Case, Malformed>,
    catalog: fn(&[u8]) -> Result<Catalog, Malformed>,
    skips_unknown_blocks: bool,
}

impl Format {
    fn of(version: u32) -> Option<Format> {
        match version {
            v1::VERSION => Some(Format {
                case_id: v1::case_id,
                case: v1::case,
                catalog: v1::catalog,
                skips_unknown_blocks: false,
            }),
            v2::VERSION => Some(Format {
                case_id: v2::case_id,
                case: v2::case,
                catalog: v2::catalog,
                skips_unknown_blocks: true,
            }),
            _ => None,
        }
    }
}

/// A recording on disk.
#[derive(Debug)]
pub struct Archive {
    /// The code that it ran.
    pub catalog: Catalog,
    blocks: Blocks,
    format: Format,
    offsets: BTreeMap<CaseId, u64>,
}

impl Archive {
    /// Checks the whole file, holding one block in memory at a time.
    ///
    /// # Errors
    /// Where the file is missing, foreign, newer, truncated or damaged.
    pub fn open(path: &Path) -> Result<Archive, Error> {
        let blocks = Blocks::open(path)?;
        let version = blocks.version()?;
        let format = Format::of(version).ok_or(Error::Newer { path: path.to_owned(), version })?;
        let damaged = |error: Malformed| blocks.damaged(error.0);
        let (mut offset, mut offsets) = (blocks::FIRST, BTreeMap::new());
        loop {
            let Block { kind, payload, end } = blocks.at(offset)?;
            match kind {
                CASE => {
                    let id = (format.case_id)(&payload).map_err(damaged)?;
                    if offsets.insert(id, offset).is_some() {
                        return Err(blocks.damaged("a test is in it twice"));
                    }
                }
                CATALOG if blocks.ends_at(end)? => {
                    let catalog = (format.catalog)(&payload).map_err(damaged)?;
                    return Ok(Archive { catalog, blocks, format, offsets });
                }
                CATALOG => return Err(blocks.damaged("there are bytes after its end")),
                _ if format.skips_unknown_blocks => {}
                _ => return Err(blocks.damaged("a block is of no known kind")),
            }
            offset = end;
        }
    }

    /// The names of its cases, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &CaseId> {
        self.offsets.keys()
    }

    /// Reads one case.
    ///
    /// # Errors
    /// Where the case is damaged, or the file has changed since it was opened.
    pub fn case(&self, id: &CaseId) -> Result<Option<Case>, Error> {
        let Some(&offset) = self.offsets.get(id) else { return Ok(None) };
        match (self.format.case)(&self.blocks.at(offset)?.payload) {
            Ok(case) if case.runs.is_empty() => Err(self.damaged("a case has no run")),
            Ok(case) => Ok(Some(case)),
            Err(error) => Err(self.damaged(error.0)),
        }
    }

    pub(crate) fn damaged(&self, reason: &'static str) -> Error {
        self.blocks.damaged(reason)
    }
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
        let mut file = file.map_err(Error::io("write", path))?;
        file.write_all(&blocks::preamble(v2::VERSION)).map_err(Error::io("write", path))?;
        Ok(ArchiveWriter { path: path.to_owned(), file: Mutex::new(file) })
    }

    /// Adds a case.
    ///
    /// # Errors
    /// Where the disk is full.
    pub fn add(&self, case: &Case) -> Result<(), Error> {
        self.block(CASE, &v2::encode_case(case))
    }

    /// Ends the file, and puts it in place.
    ///
    /// # Errors
    /// Where the disk is full, or the place is taken by a folder.
    pub fn finish(self, catalog: &Catalog) -> Result<(), Error> {
        self.block(CATALOG, &v2::encode_catalog(catalog))?;
        let file = self.file.into_inner().unwrap_or_else(PoisonError::into_inner);
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist(&self.path)?))
            .map(drop)
            .map_err(Error::io("write", &self.path))
    }

    fn block(&self, kind: u8, payload: &[u8]) -> Result<(), Error> {
        let header = blocks::header(kind, payload);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(&header)
            .and_then(|()| file.write_all(payload))
            .map_err(Error::io("write", &self.path))
    }
}

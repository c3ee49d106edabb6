//! A recording on disk, read and written one case at a time. Any released format is read, and
//! the latest is written.

use super::blocks::{self, Block, Blocks};
use super::{text, v1, v2};
use crate::store::case::{Case, CaseId};
use crate::store::catalog::Catalog;
use crate::store::error::{Error, Malformed};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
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
    path: PathBuf,
    cases: BTreeMap<CaseId, Place>,
    /// Text has none.
    file: Option<(Blocks, Format)>,
}

#[derive(Debug)]
enum Place {
    /// The offset of its block.
    Block(u64),
    Memory(Case),
}

impl Archive {
    /// Checks the whole file, holding one block in memory at a time.
    ///
    /// # Errors
    /// Where the file is missing, foreign, newer, truncated or damaged.
    pub fn open(path: &Path) -> Result<Archive, Error> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .map_err(Error::io("read", path))?;
        if String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').starts_with(text::HEADING)
        {
            return Archive::open_text(path);
        }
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
                    if offsets.insert(id, Place::Block(offset)).is_some() {
                        return Err(blocks.damaged("a test is in it twice"));
                    }
                }
                CATALOG if blocks.ends_at(end)? => {
                    let catalog = (format.catalog)(&payload).map_err(damaged)?;
                    return Ok(Archive {
                        catalog,
                        path: path.to_owned(),
                        cases: offsets,
                        file: Some((blocks, format)),
                    });
                }
                CATALOG => return Err(blocks.damaged("there are bytes after its end")),
                _ if format.skips_unknown_blocks => {}
                _ => return Err(blocks.damaged("a block is of no known kind")),
            }
            offset = end;
        }
    }

    fn open_text(path: &Path) -> Result<Archive, Error> {
        let whole = std::fs::read_to_string(path).map_err(Error::io("read", path))?;
        let unreadable =
            |(line, expected)| Error::Unreadable { path: path.to_owned(), line, expected };
        match whole
            .split_whitespace()
            .nth(2)
            .and_then(|version| version.parse().ok())
            .ok_or(unreadable((1, "a version")))?
        {
            text::VERSION => {}
            version => return Err(Error::Newer { path: path.to_owned(), version }),
        }
        let (catalog, cases) = text::read(&whole).map_err(unreadable)?;
        let cases = cases.into_iter().map(|case| (case.id.clone(), Place::Memory(case))).collect();
        Ok(Archive { catalog, path: path.to_owned(), cases, file: None })
    }

    /// Writes all of it as text. A file at `path` is replaced whole, or not at all.
    ///
    /// # Errors
    /// Where a case is damaged, or the file cannot be written.
    pub fn save_text(&self, path: &Path) -> Result<(), Error> {
        save_text(&self.catalog, self.ids().filter_map(|id| self.case(id).transpose()), path)
    }

    /// The names of its cases, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &CaseId> {
        self.cases.keys()
    }

    /// Reads one case.
    ///
    /// # Errors
    /// Where the case is damaged, or the file has changed since it was opened.
    pub fn case(&self, id: &CaseId) -> Result<Option<Case>, Error> {
        let (offset, (blocks, format)) = match (self.cases.get(id), &self.file) {
            (Some(Place::Memory(case)), _) => return Ok(Some(case.clone())),
            (Some(&Place::Block(offset)), Some(file)) => (offset, file),
            _ => return Ok(None),
        };
        match (format.case)(&blocks.at(offset)?.payload) {
            Ok(case) if case.runs.is_empty() => Err(self.damaged("a case has no run")),
            Ok(case) => Ok(Some(case)),
            Err(error) => Err(self.damaged(error.0)),
        }
    }

    pub(crate) fn damaged(&self, reason: &'static str) -> Error {
        Error::Damaged { path: self.path.clone(), reason }
    }
}

/// An empty file that is to take the place of `path`.
fn beside(path: &Path) -> Result<NamedTempFile, Error> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new()
        .prefix(".spectra-")
        .make_in(folder, |path| File::create_new(path))
        .map_err(Error::io("write", path))
}

pub(crate) fn save_text(
    catalog: &Catalog,
    cases: impl Iterator<Item = Result<Case, Error>>,
    path: &Path,
) -> Result<(), Error> {
    let (mut file, mut functions) = (beside(path)?, text::Functions::new(catalog));
    writeln!(file, "{}{}", text::HEADING, text::VERSION).map_err(Error::io("write", path))?;
    for case in cases {
        let own = text::case(&case?, &mut functions)
            .map_err(|error| Error::Damaged { path: path.to_owned(), reason: error.0 })?;
        file.write_all(own.as_bytes()).map_err(Error::io("write", path))?;
    }
    writeln!(file, "\n{}end", functions.table())
        .and_then(|()| Ok(file.persist(path)?))
        .map(drop)
        .map_err(Error::io("write", path))
}

/// Writes a recording beside its place, and moves it there once it is whole.
#[derive(Debug)]
pub struct ArchiveWriter {
    path: PathBuf,
    file: Mutex<NamedTempFile>,
    /// It must be on the disk before it takes its place.
    is_precious: bool,
}

impl ArchiveWriter {
    /// Starts a file that will replace `path`.
    ///
    /// # Errors
    /// Where its folder cannot be written to.
    pub fn create(path: &Path) -> Result<ArchiveWriter, Error> {
        let mut file = beside(path)?;
        file.write_all(&blocks::preamble(v2::VERSION)).map_err(Error::io("write", path))?;
        Ok(ArchiveWriter { path: path.to_owned(), file: Mutex::new(file), is_precious: true })
    }

    /// The same for a file that can be made again, which is not worth waiting for the disk. If a
    /// power cut damages it, its checksums say so.
    ///
    /// # Errors
    /// As [`Self::create`].
    pub fn for_cache(path: &Path) -> Result<ArchiveWriter, Error> {
        Ok(ArchiveWriter { is_precious: false, ..ArchiveWriter::create(path)? })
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
        let synced = if self.is_precious { file.as_file().sync_all() } else { Ok(()) };
        synced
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

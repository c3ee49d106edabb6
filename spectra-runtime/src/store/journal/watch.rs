//! Follows the journals of processes that are still running.

use super::chunks::word;
use super::windows::Span;
use crate::recorder::wire::chunk;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Knows how far each thread has written.
#[derive(Debug)]
pub struct Watch {
    folder: PathBuf,
    processes: Vec<Process>,
}

#[derive(Debug)]
struct Process {
    file: File,
    /// How many chunks it is known to have.
    chunks: u64,
    /// The chunks that no lane had marked at the last look.
    unmarked: Vec<u64>,
    /// By the number of the lane.
    threads: BTreeMap<usize, Thread>,
}

#[derive(Debug)]
struct Thread {
    /// The chunk that it writes to.
    chunk: u64,
    /// The end of its events when spans were last taken, and at the last look.
    taken: u32,
    written: u32,
}

fn header(mut file: &File, chunk: u64) -> io::Result<[u8; chunk::HEADER]> {
    let mut header = [0; chunk::HEADER];
    file.seek(SeekFrom::Start(chunk * chunk::SIZE as u64))?;
    file.read_exact(&mut header).map(|()| header)
}

impl Watch {
    /// For the journals in `folder`.
    pub fn new(folder: &Path) -> Watch {
        Watch { folder: folder.to_owned(), processes: vec![] }
    }

    /// Looks again, and returns whether any thread has written since the last look.
    ///
    /// # Errors
    /// Where a journal cannot be read.
    pub fn has_moved(&mut self) -> io::Result<bool> {
        while let Ok(file) = File::open(self.folder.join(self.processes.len().to_string())) {
            self.processes.push(Process {
                file,
                chunks: 0,
                unmarked: vec![],
                threads: BTreeMap::new(),
            });
        }
        self.processes
            .iter_mut()
            .try_fold(false, |moved, process| Ok(process.has_moved()? || moved))
    }

    /// What was written from the last call of this function to the last look.
    pub fn take_spans(&mut self) -> Vec<Span> {
        let mut spans = Vec::new();
        for (process, Process { threads, .. }) in (0..).zip(&mut self.processes) {
            for (thread, Thread { taken, written, .. }) in (0..).zip(threads.values_mut()) {
                let start = std::mem::replace(taken, *written);
                spans.extend((start < *written).then_some(Span {
                    process,
                    thread,
                    start,
                    end: *written,
                }));
            }
        }
        spans
    }
}

impl Process {
    fn has_moved(&mut self) -> io::Result<bool> {
        let chunks = self.file.metadata()?.len() / chunk::SIZE as u64;
        let fresh = std::mem::replace(&mut self.chunks, chunks)..chunks;
        for chunk in std::mem::take(&mut self.unmarked).into_iter().chain(fresh) {
            match word(&header(&self.file, chunk)?, chunk::LANE) {
                0 => self.unmarked.push(chunk),
                lane if lane % 2 == 0 => {
                    self.threads.entry(lane).or_insert(Thread { chunk, taken: 0, written: 0 });
                }
                _ => {}
            }
        }
        let mut has_moved = false;
        for thread in self.threads.values_mut() {
            let header = header(&self.file, thread.chunk)?;
            let copied = word(&header, chunk::COPIES) * (chunk::SIZE - chunk::HEADER);
            let written = thread.written.max((copied + word(&header, chunk::USED)) as u32);
            has_moved |= std::mem::replace(&mut thread.written, written) != written;
        }
        Ok(has_moved)
    }
}

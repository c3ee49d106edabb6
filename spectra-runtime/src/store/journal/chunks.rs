//! Reads the files that the injected recorder leaves, whole or not.

use super::streams::{Capture, Journal, Stream};
use crate::recorder::wire::chunk;
use std::collections::BTreeMap;
use std::io::{self, Read};

/// One thread's names, or its events.
struct Lane {
    /// The chunk that the thread wrote to.
    latest: Vec<u8>,
    /// The bytes of its earlier copies.
    earlier: Vec<u8>,
}

pub(super) fn word(chunk: &[u8], offset: usize) -> usize {
    u32::from_ne_bytes(std::array::from_fn(|byte| chunk[offset + byte])) as usize
}

impl Lane {
    fn capture(&self) -> Capture {
        let [calls, values, opaque, skipped] = [0, 8, 16, 24].map(|offset| {
            u64::from_ne_bytes(std::array::from_fn(|byte| {
                self.latest[chunk::TALLY + offset + byte]
            }))
        });
        Capture { calls, values, opaque, skipped }
    }

    fn into_bytes(mut self) -> Vec<u8> {
        let used =
            self.latest[chunk::HEADER..].get(..word(&self.latest, chunk::USED)).unwrap_or_default();
        // A thread that was killed while it made a copy still has those bytes itself.
        if !used.is_empty() {
            self.earlier
                .truncate(word(&self.latest, chunk::COPIES) * (chunk::SIZE - chunk::HEADER));
        }
        self.earlier.extend_from_slice(used);
        self.earlier
    }
}

impl Journal {
    /// Adds the journal file of the process with this number.
    ///
    /// # Errors
    /// Where `file` cannot be read.
    pub fn add_process(&mut self, process: u32, mut file: impl Read) -> io::Result<()> {
        let mut lanes = BTreeMap::<usize, Lane>::new();
        let mut chunk = vec![0; chunk::SIZE];
        loop {
            match file.read_exact(&mut chunk) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                result => result?,
            }
            self.is_cut_short |= word(&chunk, chunk::LOST) != 0;
            lanes
                .entry(word(&chunk, chunk::LANE))
                .and_modify(|lane| lane.earlier.extend_from_slice(&chunk[chunk::HEADER..]))
                .or_insert_with(|| Lane {
                    latest: chunk[..(chunk::HEADER + word(&chunk, chunk::USED)).min(chunk::SIZE)]
                        .to_vec(),
                    earlier: vec![],
                });
        }
        // A thread that was killed between claiming a chunk and marking it leaves zeros.
        lanes.remove(&0);
        while let Some((number, events)) = lanes.pop_first() {
            let names = lanes.remove(&(number | 1)).map(Lane::into_bytes).unwrap_or_default();
            self.capture += events.capture();
            self.streams.push(Stream { process, names, events: events.into_bytes() });
        }
        Ok(())
    }
}

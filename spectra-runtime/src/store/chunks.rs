//! Reads the files that the injected recorder leaves, whole or not.

use super::case::{Capture, Journal, Stream};
use crate::recorder::wire::chunk;
use std::collections::BTreeMap;

impl Journal {
    /// Adds the journal file of the process with this number.
    pub fn add_process(&mut self, process: u32, file: &[u8]) {
        let mut threads = BTreeMap::<usize, (Stream, Capture)>::new();
        let mut at = 0;
        while let Some(header) = file.get(at..at + chunk::HEADER) {
            let word = |offset: usize| {
                u32::from_ne_bytes(std::array::from_fn(|byte| header[offset + byte])) as usize
            };
            let count = |index: usize| {
                u64::from_ne_bytes(std::array::from_fn(|byte| {
                    header[chunk::TALLY + 8 * index + byte]
                }))
            };
            let (size, lane) = (word(chunk::SIZE), word(chunk::LANE));
            // A thread that was killed between claiming a chunk and marking it leaves zeros.
            if size >= chunk::ALIGN {
                let written =
                    file[at + chunk::HEADER..].get(..word(chunk::USED)).unwrap_or_default();
                let (stream, capture) = threads.entry(lane / 2).or_default();
                stream.process = process;
                if lane % 2 == 1 { &mut stream.names } else { &mut stream.events }
                    .extend_from_slice(written);
                if count(0) > 0 {
                    *capture = Capture {
                        calls: count(0),
                        values: count(1),
                        opaque: count(2),
                        skipped: count(3),
                    };
                }
                self.is_cut_short |= word(chunk::LOST) != 0;
            }
            at += size.max(chunk::ALIGN);
        }
        for (stream, capture) in threads.into_values() {
            self.capture += capture;
            self.streams.push(stream);
        }
    }
}

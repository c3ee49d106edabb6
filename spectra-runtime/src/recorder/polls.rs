//! The async calls that a thread is polling.

use super::buffer::Buffer;
use super::hint::aside;
use super::wire::event;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Zero until the journal first mentions the task.
    id: u64,
    /// The polls that the journal mentions.
    polls: u64,
    /// The task's share of the thread's depth, while it is suspended.
    pub depth: u64,
}

/// The tasks being polled on a thread, outermost first.
#[derive(Default)]
pub struct Polls {
    pub running: Buffer<Progress>,
    /// How many the journal knows of. A poll in which nothing is recorded leaves no trace.
    pub announced: usize,
}

impl Polls {
    #[inline(always)]
    pub fn announce(&mut self, journal: &mut Buffer<u8>) {
        if self.announced < self.running.len() {
            aside();
            self.resume(journal);
        }
    }

    #[inline(never)]
    fn resume(&mut self, journal: &mut Buffer<u8>) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        while let Some(task) = self.running.get_mut(self.announced) {
            if task.id == 0 {
                task.id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            }
            journal.tagged(event::RESUME, task.id);
            journal.varint(task.polls);
            task.polls += 1;
            self.announced += 1;
        }
    }
}

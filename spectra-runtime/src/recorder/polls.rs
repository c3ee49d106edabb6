//! The async calls that a thread is polling.

use super::buffer::Buffer;
use super::hint::aside;
use super::wire::event;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Zero until the journal first mentions the task.
    pub id: u64,
    /// The polls that the journal mentions.
    pub polls: u64,
    /// The task's share of the thread's depth, while it is suspended.
    pub depth: u64,
    /// The address of the `Context` of its latest poll, or zero before the first.
    pub context: usize,
}

/// The tasks being polled on a thread, outermost first.
#[derive(Default)]
pub struct Polls {
    pub running: Buffer<Progress>,
    /// How many the journal knows of. A poll in which nothing is recorded leaves no trace.
    pub announced: usize,
    /// How many futures the journal says were made on this thread.
    pub made: u32,
}

/// A number for a task, which no other in the process has.
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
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
        while let Some(task) = self.running.get_mut(self.announced) {
            if task.id == 0 {
                task.id = next_id();
            }
            journal.tagged(event::RESUME, task.id);
            journal.varint(task.polls);
            task.polls += 1;
            self.announced += 1;
        }
    }
}

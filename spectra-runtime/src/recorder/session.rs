//! Where the linked recorder writes: the memory of the `record` call that is running.

use super::budget::Budget;
use super::buffer::Buffer;
use super::wire::Tally;
use std::sync::{Arc, Mutex, PoisonError};

/// One recording in progress, shared by the threads that take part.
pub struct Session {
    pub budget: Budget,
    finished: Mutex<Vec<Finished>>,
}

/// What one thread recorded.
pub struct Finished {
    pub names: Vec<u8>,
    pub events: Vec<u8>,
    pub tally: Tally,
}

impl Session {
    pub fn new(budget: Budget) -> Arc<Session> {
        Arc::new(Session { budget, finished: Mutex::default() })
    }

    /// What the threads recorded, the last to finish first.
    pub fn take(&self) -> Vec<Finished> {
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).drain(..).rev().collect()
    }
}

pub struct Sink {
    pub session: Arc<Session>,
    names: Buffer<u8>,
    tally: Tally,
}

impl Sink {
    pub fn new(session: Arc<Session>) -> Sink {
        Sink { session, names: Buffer::default(), tally: Tally::default() }
    }

    /// Hands what one thread recorded to the session.
    pub fn finish(self, events: &[u8]) {
        let (names, events, tally) = (self.names.to_vec(), events.to_vec(), self.tally);
        let mut finished = self.session.finished.lock().unwrap_or_else(PoisonError::into_inner);
        finished.push(Finished { names, events, tally });
    }

    #[inline]
    pub fn tally(&mut self) -> &mut Tally {
        &mut self.tally
    }

    pub fn names(&mut self, bytes: &[u8]) {
        self.names.extend(bytes);
    }

    /// They stay with the encoder, which is memory too.
    #[inline]
    pub fn keep_events(&mut self, _: &Buffer<u8>) -> bool {
        true
    }

    pub fn take_events(&mut self, _: &mut Buffer<u8>) -> bool {
        true
    }
}

pub fn has_focus() -> bool {
    false
}

pub fn focus(_site: &str, _ordinal: u32) -> usize {
    0
}

#[inline]
pub fn substitutes() -> &'static [(&'static [u8], &'static str)] {
    &[]
}

pub fn reveals(_text: &[u8]) -> bool {
    false
}

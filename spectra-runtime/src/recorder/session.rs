//! Where the linked recorder writes: the memory of the `record` call that is running.

use super::budget::Budget;
use super::buffer::{Buffer, allocate, release};
use super::thread::{self, READY, Thread};
use super::wire::Tally;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

/// One recording in progress, shared by the threads that take part.
pub struct Session {
    budget: Budget,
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

    pub fn current() -> Option<Arc<Session>> {
        let mut session = None;
        thread::with(|thread| session = Some(thread.sink.session.clone()));
        session
    }

    /// Records this thread's calls until the result is dropped.
    pub fn attach(self: &Arc<Session>) -> Attached {
        let sink =
            Sink { session: self.clone(), names: Buffer::default(), tally: Tally::default() };
        let thread = allocate(Thread::new(sink, self.budget));
        Attached { thread, outer: READY.replace(Some(thread)) }
    }

    /// What the threads recorded, the last to finish first.
    pub fn take(&self) -> Vec<Finished> {
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).drain(..).rev().collect()
    }
}

pub struct Attached {
    thread: NonNull<Thread>,
    outer: Option<NonNull<Thread>>,
}

impl Drop for Attached {
    fn drop(&mut self) {
        READY.set(self.outer);
        // SAFETY: attachments end in reverse order, so `READY` held the only other pointer.
        let Thread { sink, encoder, .. } = unsafe { release(self.thread) };
        if !encoder.bytes.is_empty() {
            let finished = Finished {
                names: sink.names.to_vec(),
                events: encoder.bytes.to_vec(),
                tally: sink.tally,
            };
            sink.session.finished.lock().unwrap_or_else(PoisonError::into_inner).push(finished);
        }
    }
}

pub struct Sink {
    session: Arc<Session>,
    names: Buffer<u8>,
    tally: Tally,
}

impl Sink {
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

/// The recording that a task began in, which follows it to other threads.
pub struct Context(Option<Arc<Session>>);

impl Default for Context {
    fn default() -> Self {
        Context(Session::current())
    }
}

impl Context {
    pub fn attach(&self) -> Option<Attached> {
        let session = self.0.as_ref()?;
        let mut attached = false;
        thread::with(|thread| attached = Arc::ptr_eq(&thread.sink.session, session));
        (!attached).then(|| session.attach())
    }
}

/// A thread records only once a session is attached to it.
#[inline]
pub fn start_thread() -> Option<NonNull<Thread>> {
    None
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

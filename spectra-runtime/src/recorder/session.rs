//! Where the linked recorder writes: the memory of the `record` call that is running.

use super::budget::Budget;
use super::buffer::{Buffer, allocate, release};
use super::thread::{self, STATUS, Status, Thread};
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
        let sink = Sink { session: self.clone(), names: Buffer::default() };
        let thread = allocate(Thread::new(sink, self.budget));
        Attached { thread, outer: STATUS.replace(Status::Ready(thread)) }
    }

    /// What the threads recorded, the last to finish first.
    pub fn take(&self) -> Vec<Finished> {
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).drain(..).rev().collect()
    }
}

pub struct Attached {
    thread: NonNull<Thread>,
    outer: Status,
}

impl Drop for Attached {
    fn drop(&mut self) {
        STATUS.set(self.outer);
        // SAFETY: attachments end in reverse order, so `STATUS` held the only other pointer.
        let Thread { sink, tally, encoder, .. } = unsafe { release(self.thread) };
        if !encoder.bytes.is_empty() {
            let finished =
                Finished { names: sink.names.to_vec(), events: encoder.bytes.to_vec(), tally };
            sink.session.finished.lock().unwrap_or_else(PoisonError::into_inner).push(finished);
        }
    }
}

pub struct Sink {
    session: Arc<Session>,
    names: Buffer<u8>,
}

impl Sink {
    pub fn names(&mut self, bytes: &[u8]) {
        self.names.extend(bytes);
    }

    /// They stay with the encoder, which is memory too.
    #[inline]
    pub fn keep_events(&mut self, _: &Buffer<u8>, _: &Tally) -> bool {
        true
    }

    pub fn take_events(&mut self, _: &mut Buffer<u8>, _: &Tally) -> bool {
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

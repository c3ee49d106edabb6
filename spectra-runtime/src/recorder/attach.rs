//! Makes a thread part of the `record` call that is running.

use super::buffer::{allocate, release};
use super::current::{self, READY};
use super::sink::{Session, Sink};
use super::thread::Thread;
use std::ptr::NonNull;
use std::sync::Arc;

/// The session that this thread records to.
pub fn current() -> Option<Arc<Session>> {
    let mut session = None;
    current::with(|thread| session = Some(thread.sink.session.clone()));
    session
}

/// Records this thread's calls until the result is dropped.
pub fn attach(session: &Arc<Session>) -> Attached {
    let thread = allocate(Thread::new(Sink::new(session.clone()), session.budget));
    Attached { thread, outer: READY.replace(Some(thread)) }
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
            sink.finish(&encoder.bytes);
        }
    }
}

/// The session that a task began in, which follows it to other threads.
pub struct Context(Option<Arc<Session>>);

impl Default for Context {
    fn default() -> Self {
        Context(current())
    }
}

impl Context {
    pub fn attach(&self) -> Option<Attached> {
        let session = self.0.as_ref()?;
        let mut is_attached = false;
        current::with(|thread| is_attached = Arc::ptr_eq(&thread.sink.session, session));
        (!is_attached).then(|| attach(session))
    }
}

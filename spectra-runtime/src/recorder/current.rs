//! The recorder of the running thread.

use super::hint::aside;
use super::thread::Thread;
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, compiler_fence};

thread_local! {
    /// None while nothing records, and inside the recorder, where calls are not the program's own.
    // No destructor, so that it works while the thread is torn down.
    pub static READY: Cell<Option<NonNull<Thread>>> = const { Cell::new(None) };
    /// This thread has been given a recorder, or been refused one.
    #[cfg(spectra_injected)]
    static HAS_ASKED: Cell<bool> = const { Cell::new(false) };
}

/// Whether [`with`] would do nothing. A hot loop in a test that is not recorded pays only for this.
#[cfg(spectra_injected)]
#[inline(always)]
pub fn is_idle() -> bool {
    READY.get().is_none() && HAS_ASKED.get()
}

/// A check that is cheap enough for a program that never records. Only the linked recorder is ready
/// before its first call.
#[inline(always)]
pub fn may_record() -> bool {
    READY.get().inspect(|_| aside()).is_some()
}

/// Runs `action` if this thread is recording.
#[inline(always)]
pub fn with(action: impl FnOnce(&mut Thread)) {
    let Some(mut thread) = READY.take().or_else(start) else { return };
    // A signal handler must find the recorder taken.
    compiler_fence(Ordering::SeqCst);
    // SAFETY: the pointer is live while it is in `READY`, and taking it out makes this the only use.
    action(unsafe { thread.as_mut() });
    compiler_fence(Ordering::SeqCst);
    READY.set(Some(thread));
}

/// A thread records only once a session is attached to it.
#[cfg(not(spectra_injected))]
#[inline]
fn start() -> Option<NonNull<Thread>> {
    None
}

#[cfg(spectra_injected)]
#[cold]
fn start() -> Option<NonNull<Thread>> {
    use super::buffer::{allocate, release};

    /// Frees a thread's recorder when the thread ends.
    struct Cleanup;
    impl Drop for Cleanup {
        fn drop(&mut self) {
            // Calls by later destructors start a recorder that stays until the process ends.
            if let Some(thread) = READY.take() {
                HAS_ASKED.set(false);
                // SAFETY: `READY` held the only pointer.
                drop(unsafe { release(thread) });
            }
        }
    }
    thread_local!(static CLEANUP: Cleanup = const { Cleanup });
    if HAS_ASKED.replace(true) {
        return None;
    }
    let (sink, budget) = super::sink::Sink::open()?;
    super::system::after_fork(|| READY.set(None));
    let _ = CLEANUP.try_with(|_| ());
    Some(allocate(Thread::new(sink, budget)))
}

/// Does now what this thread's first call would do.
#[cfg(spectra_injected)]
pub fn start_recording() {
    with(|_| ());
}

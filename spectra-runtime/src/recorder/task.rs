//! Keeps an async call's place in the tree across polls and threads.

use super::current;
use super::polls::Progress;
use std::future::Future;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll};

pub struct Task<F> {
    future: ManuallyDrop<F>,
    place: Place,
}

#[derive(Default)]
struct Place {
    progress: Progress,
    /// The injected recorder sees every thread, so there a task has nothing to take along.
    #[cfg(not(spectra_injected))]
    context: super::attach::Context,
}

/// Wraps the body of an async function.
#[inline]
pub fn task<F: Future>(future: F) -> Task<F> {
    Task { future: ManuallyDrop::new(future), place: Place::default() }
}

impl Place {
    fn run(&mut self, step: &mut dyn FnMut()) {
        #[cfg(not(spectra_injected))]
        let _attached = self.context.attach();
        let mut running = Running { progress: &mut self.progress, outer_depth: None };
        current::with(|thread| {
            running.outer_depth = Some(thread.depth);
            thread.depth += running.progress.depth;
            thread.polls.running.push(*running.progress);
        });
        step();
    }
}

/// Ends a poll, also one that panics.
struct Running<'t> {
    progress: &'t mut Progress,
    outer_depth: Option<u64>,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Some(outer_depth) = self.outer_depth else { return };
        current::with(|thread| {
            *self.progress = thread.polls.running.pop().unwrap_or_default();
            self.progress.depth = thread.depth.saturating_sub(outer_depth);
            thread.depth = outer_depth;
            if thread.polls.announced > thread.polls.running.len() {
                thread.polls.announced -= 1;
                thread.suspend();
            }
        });
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the future is never moved out; it is polled and dropped in place.
        let Task { future, place } = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        let mut future = unsafe { Pin::new_unchecked(&mut **future) };
        let mut result = Poll::Pending;
        place.run(&mut || result = future.as_mut().poll(context));
        result
    }
}

impl<F> Drop for Task<F> {
    fn drop(&mut self) {
        // A cancelled call ends here, so this too runs as part of the task.
        // SAFETY: `run` takes the step once, and the future is not used afterwards.
        self.place.run(&mut || unsafe { ManuallyDrop::drop(&mut self.future) });
    }
}

//! Keeps an async call's place in the tree across polls and threads.

use super::current;
use super::encoder::{Capture, Encoder, Part};
use super::frame::Frame;
use super::polls::Progress;
use super::thread::Thread;
use std::future::Future;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll};

pub struct Task<F> {
    future: ManuallyDrop<F>,
    place: Place,
    /// Its last poll was left pending. A poll that panics ends its calls itself.
    is_suspended: bool,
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
    Task { future: ManuallyDrop::new(future), place: Place::default(), is_suspended: false }
}

/// Wraps a future so that, if an executor polls it, its calls belong to the call that is running now.
pub fn made_here<F: Future>(future: F) -> Task<F> {
    let mut task = task(future);
    current::with(|thread| task.place.progress.id = thread.make_task());
    task
}

/// Records an async block as a call. It is wrapped from outside, so the compiler sees the block as
/// it was written: what it captures, its type, and where `?` and `return` lead.
pub fn async_block<F: Future>(site: &'static str, future: F) -> Task<Block<F>>
where
    F::Output: Part,
{
    made_here(Block { future, site, frame: None })
}

pub struct Block<F> {
    future: F,
    site: &'static str,
    /// Held between polls. It is dropped after the future, whose destructors are part of the call.
    frame: Option<Frame>,
}

impl<F: Future> Future for Block<F>
where
    F::Output: Part,
{
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the future is never moved out, and `Block` has no destructor that could move it.
        let Block { future, site, frame: held } = unsafe { self.get_unchecked_mut() };
        // On the stack, the frame ends the call as soon as the poll panics.
        let mut frame = held.take().unwrap_or_else(|| {
            let mut frame = Frame::idle();
            frame.enter(site, &[]);
            frame
        });
        // SAFETY: as above.
        let result = unsafe { Pin::new_unchecked(future) }.poll(context);
        match &result {
            Poll::Ready(output) => frame.exit(output, &[]),
            Poll::Pending => *held = Some(frame),
        }
        result
    }
}

/// As a value, a wrapped future looks as it would without its wrapper.
impl<F: Part> Capture for Task<F> {
    fn capture<'v>(&'v self, encoder: &mut Encoder<'v>) {
        F::part(&self.future, encoder);
    }
}

impl<F: Part> Capture for Block<F> {
    fn capture<'v>(&'v self, encoder: &mut Encoder<'v>) {
        self.future.part(encoder);
    }
}

impl Place {
    /// A future that another one awaits is polled with that one's `Context`, and an executor makes
    /// its own. One that is awaited gives up its number, and so the place where it was made.
    fn note_context(&mut self, context: &Context<'_>) {
        let (progress, address) = (&mut self.progress, std::ptr::from_ref(context) as usize);
        if std::mem::replace(&mut progress.context, address) == 0 && progress.id != 0 {
            current::with(|thread| {
                if thread.polls.running.last().is_some_and(|outer| outer.context == address) {
                    progress.id = 0;
                }
            });
        }
    }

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
        let Task { future, place, is_suspended } = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        let mut future = unsafe { Pin::new_unchecked(&mut **future) };
        let mut result = Poll::Pending;
        *is_suspended = false;
        place.note_context(context);
        place.run(&mut || result = future.as_mut().poll(context));
        *is_suspended = result.is_pending();
        result
    }
}

impl<F> Drop for Task<F> {
    fn drop(&mut self) {
        let may_have_open_calls = self.is_suspended && self.place.progress.polls > 0;
        // A cancelled call ends here, so this too runs as part of the task.
        self.place.run(&mut || {
            if may_have_open_calls {
                current::with(Thread::cancel);
            }
            // SAFETY: `run` takes the step once, and the future is not used afterwards.
            unsafe { ManuallyDrop::drop(&mut self.future) }
        });
    }
}

//! The guard that generated code holds during a call.

use super::dispatch::{Part, Slots};
use super::text::IN_FOREIGN_DEBUG;
use super::thread::{self, Stage};

pub struct Frame {
    /// The call is being recorded, and has not ended.
    pub on: bool,
    /// The thread counted this call as running product code.
    counted: bool,
    stage: Stage,
}

/// Starts a call. If it is [`on`](Frame::on), [`Frame::entry`] comes next.
#[cfg_attr(not(spectra_injected), inline)]
pub fn enter(site: &'static str) -> Frame {
    // Each branch builds the frame where it stays. Copying one just written stalls the processor.
    if thread::may_record() {
        admit(site)
    } else {
        Frame { on: false, counted: false, stage: Stage::Unrecorded }
    }
}

#[cfg_attr(not(spectra_injected), inline(never), cold)]
#[cfg_attr(spectra_injected, inline(always))]
fn admit(site: &'static str) -> Frame {
    let (mut name, mut counted) = (None, false);
    thread::with(|thread| (name, counted) = thread.admit(site));
    let stage = name.map_or(Stage::Unrecorded, |name| Stage::Admitted { site, name });
    Frame { on: name.is_some(), counted, stage }
}

impl Frame {
    pub fn entry(&mut self, slots: &Slots<'_>) {
        thread::with(|thread| thread.enter(&mut self.stage, self.counted, slots));
    }

    /// `slots` are those that are read at exit.
    pub fn exit(&mut self, result: &dyn Part, slots: &Slots<'_>) {
        let Stage::Running(call) = &mut self.stage else { return };
        thread::with(|thread| {
            thread.end_unguarded();
            thread.exit(call, result, slots);
            thread.depth = thread.depth.saturating_sub(self.counted.into());
        });
        (self.on, self.counted) = (false, false);
    }

    /// Ends a closure. Passing the result through keeps the type that its caller expects.
    #[inline(always)]
    pub fn result<T: Part>(&mut self, result: T) -> T {
        if self.on {
            self.exit(&result, &[]);
        }
        result
    }

    #[inline(never)]
    fn close(&mut self) {
        thread::with(|thread| {
            if let (true, Stage::Running(call)) = (self.on, &self.stage) {
                thread.leave(call);
            }
            thread.depth = thread.depth.saturating_sub(self.counted.into());
        });
    }
}

impl Drop for Frame {
    #[cfg_attr(not(spectra_injected), inline)]
    fn drop(&mut self) {
        if self.on || self.counted {
            self.close();
        }
    }
}

/// Whether a hand-written `Debug` was reached by the recorder, and must not run.
pub fn declines_debug() -> bool {
    IN_FOREIGN_DEBUG.get()
}

/// A value of any type, for branches that exist only to guide type inference.
pub const fn never<T>() -> T {
    panic!("a branch under `if false` was taken")
}

/// Calls a closure that stands for a function's body.
#[inline(always)]
pub fn once<T>(body: impl FnOnce() -> T) -> T {
    body()
}

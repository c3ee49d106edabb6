//! The guard that generated code holds during a call.

use super::current;
use super::dispatch::Slots;
use super::encoder::Part;
use super::text::IN_FOREIGN_DEBUG;
use super::thread::Call;

pub struct Frame {
    /// The call is being recorded, and has not ended.
    pub on: bool,
    /// The thread counted this call as running product code.
    counted: bool,
    call: Option<Call>,
}

impl Frame {
    /// A frame is filled where it stays. Copying one just written would stall the processor.
    #[inline(always)]
    pub fn idle() -> Frame {
        Frame { on: false, counted: false, call: None }
    }

    /// Starts a call. `slots` are those that are read at entry.
    #[inline(never)]
    pub fn enter(&mut self, site: &'static str, slots: &Slots<'_>) {
        current::with(|thread| {
            thread.end_unguarded();
            self.counted = thread.enter(site, slots, &mut self.call);
            self.on = self.call.is_some();
            thread.depth += u32::from(self.counted);
        });
    }

    /// `slots` are those that are read at exit.
    pub fn exit(&mut self, result: &dyn Part, slots: &Slots<'_>) {
        let Some(call) = &mut self.call else { return };
        current::with(|thread| {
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
        current::with(|thread| {
            if let (true, Some(call)) = (self.on, &self.call) {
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

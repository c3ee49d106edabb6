//! The guard that generated code holds during a call.

use super::call::Call;
use super::current;
use super::dispatch::Slots;
use super::encoder::Part;
use super::text::IN_FOREIGN_DEBUG;

pub struct Frame {
    /// The call is being recorded, and has not ended.
    pub on: bool,
    /// What this call added to the thread's depth.
    weight: u64,
    call: Option<Call>,
}

impl Frame {
    /// A frame is filled where it stays. Copying one just written would stall the processor.
    #[inline(always)]
    pub fn idle() -> Frame {
        Frame { on: false, weight: 0, call: None }
    }

    /// Starts a call. `slots` are those that are read at entry.
    #[cfg_attr(spectra_injected, inline(never))]
    #[cfg_attr(not(spectra_injected), inline)]
    pub fn enter(&mut self, site: &'static str, slots: &Slots<'_>) {
        #[cfg(spectra_injected)]
        if current::is_idle() {
            return;
        }
        self.record_entry(site, slots);
    }

    #[inline(never)]
    fn record_entry(&mut self, site: &'static str, slots: &Slots<'_>) {
        current::with(|thread| {
            thread.end_unguarded();
            self.weight = thread.enter(site, slots, &mut self.call);
            self.on = self.call.is_some();
            thread.depth += self.weight;
        });
    }

    /// `slots` are those that are read at exit.
    pub fn exit(&mut self, result: &dyn Part, slots: &Slots<'_>) {
        let Some(call) = &mut self.call else { return };
        current::with(|thread| {
            thread.end_unguarded();
            thread.exit(call, result, slots);
            thread.depth = thread.depth.saturating_sub(self.weight);
        });
        (self.on, self.weight) = (false, 0);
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
            thread.depth = thread.depth.saturating_sub(self.weight);
        });
    }
}

impl Drop for Frame {
    #[cfg_attr(not(spectra_injected), inline)]
    fn drop(&mut self) {
        if self.on || self.weight > 0 {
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

//! A search's time is processor time, so that a busy machine finds the same as an idle one.

use std::time::{Duration, Instant};
use value_spectra_runner::processor_time;

/// Inputs that mostly wait use little of that. So a search also ends after so many times its time by the clock.
const WAITING: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Clock {
    began: Instant,
    used_before: Option<Duration>,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { began: Instant::now(), used_before: processor_time() }
    }

    /// The time that each of the two versions has had since the start.
    pub fn spent(&self) -> Duration {
        match (processor_time(), self.used_before) {
            (Some(now), Some(before)) => {
                (now.saturating_sub(before) / 2).max(self.began.elapsed() / WAITING)
            }
            _ => self.began.elapsed(),
        }
    }
}

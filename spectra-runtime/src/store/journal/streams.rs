//! What the threads of a run wrote, as bytes.

use super::tokens::Cursor;
use crate::recorder::wire::Tally;
use serde::Serialize;

/// What the threads of a run wrote.
#[derive(Debug, Default)]
pub struct Journal {
    pub(crate) streams: Vec<Stream>,
    pub(crate) capture: Capture,
    pub(crate) is_cut_short: bool,
}

/// What one thread wrote.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Stream {
    pub process: u32,
    pub names: Vec<u8>,
    pub events: Vec<u8>,
}

impl Stream {
    /// The names that are whole.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let mut cursor = Cursor::new(&self.names, 0);
        std::iter::from_fn(move || std::str::from_utf8(cursor.counted().ok()?).ok())
    }
}

/// How much was captured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Capture {
    /// Calls recorded.
    pub calls: u64,
    /// Values captured.
    pub values: u64,
    /// Of those, the ones of which only the type is known.
    pub opaque: u64,
    /// Values that a budget left out.
    pub skipped: u64,
}

impl From<Tally> for Capture {
    fn from(Tally { calls, values, opaque, skipped }: Tally) -> Capture {
        Capture { calls, values, opaque, skipped }
    }
}

impl std::ops::AddAssign for Capture {
    fn add_assign(&mut self, other: Capture) {
        self.calls = self.calls.saturating_add(other.calls);
        self.values = self.values.saturating_add(other.values);
        self.opaque = self.opaque.saturating_add(other.opaque);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }
}

//! What is instrumented, and degraded, as one.

use super::splice::Spliced;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How much of a unit is recorded. A unit that does not compile moves down a level.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Level {
    /// Entry and exit states.
    #[default]
    Full,
    /// The same, but for arguments that the body may move or lend for good.
    Certain,
    /// Arguments at entry, and the result.
    Result,
    /// The same, but for a result that a macro returns, which takes a closure to see.
    PlainResult,
    /// Arguments at entry.
    Entry,
    /// Nothing.
    Off,
}

/// What a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A function or method.
    Function,
    /// A closure in a function.
    Closure,
    /// An async block in a function.
    AsyncBlock,
    /// The call that makes the future which a function spawns.
    Spawn,
    /// The view of a type.
    Type,
}

impl Kind {
    /// Whether a unit of this kind has calls of its own in a journal.
    pub fn is_called(self) -> bool {
        !matches!(self, Kind::Spawn | Kind::Type)
    }
}

/// A function, a part of one, or a type, which is instrumented and degraded as one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// Stays the same while the file, the path and the name do.
    pub key: String,
    /// What it is.
    pub kind: Kind,
    /// From the crate's name to its own.
    pub path: String,
    /// For a part of a function, the key of the function that defines it.
    pub parent: Option<String>,
    /// The line of its name.
    pub line: u32,
    /// Its last line.
    pub last_line: u32,
    /// A hash of its tokens, without comments or layout.
    pub fingerprint: u64,
    /// Whether it is test code.
    pub is_test: bool,
    /// The `#[cfg]` conditions around it in this file.
    pub conditions: Vec<String>,
    /// The constants and statics that it may name.
    pub constants: Vec<String>,
    /// How much is recorded.
    pub level: Level,
    /// Why it is below [`Level::Full`], unless the caller asked for that.
    pub reason: Option<String>,
    /// Its body was moved into a closure.
    pub is_enclosed: bool,
    /// It reads an argument at exit that the body may have moved or lent for good.
    pub is_hopeful: bool,
    /// Its bytes in the instrumented text.
    pub bytes: Range<usize>,
    /// Of a function, the bytes of its braces in that text.
    pub body: Range<usize>,
    /// The number that each of its probes notes, and the bytes of the source that it stands for.
    pub probes: Vec<(u64, Range<usize>)>,
}

impl Unit {
    /// Has its bytes follow a change to the text.
    pub(super) fn move_with(&mut self, spliced: &Spliced) {
        (self.bytes, self.body) = (spliced.moved(&self.bytes), spliced.moved(&self.body));
    }

    /// The next level to try after a compile error.
    pub fn lighter(&self) -> Option<Level> {
        match (self.kind, self.level) {
            (_, Level::Off) => None,
            (Kind::Function, Level::Full) if self.is_hopeful => Some(Level::Certain),
            (Kind::Function, Level::Full | Level::Certain) => Some(Level::Result),
            (Kind::Function, Level::Result) if self.is_enclosed => Some(Level::PlainResult),
            (Kind::Function, Level::Result | Level::PlainResult) => Some(Level::Entry),
            _ => Some(Level::Off),
        }
    }
}

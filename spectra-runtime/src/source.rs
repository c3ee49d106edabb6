//! The source of the recorder, which the command compiles for the workspace under test.

macro_rules! files {
    ($($path:literal)*) => { &[$(($path, include_str!($path))),*] };
}

/// Each file and its text. The first is the root of the crate.
pub const RECORDER_SOURCE: &[(&str, &str)] = files! {
    "injected.rs"
    "recorder/access.rs"
    "recorder/branch.rs"
    "recorder/budget.rs"
    "recorder/buffer.rs"
    "recorder/call.rs"
    "recorder/current.rs"
    "recorder/dispatch.rs"
    "recorder/encoder.rs"
    "recorder/experiment.rs"
    "recorder/frame.rs"
    "recorder/hash.rs"
    "recorder/hint.rs"
    "recorder/journal.rs"
    "recorder/mod.rs"
    "recorder/names.rs"
    "recorder/nightly.rs"
    "recorder/polls.rs"
    "recorder/printed.rs"
    "recorder/seed.rs"
    "recorder/site.rs"
    "recorder/system/mod.rs"
    "recorder/system/portable.rs"
    "recorder/system/unix.rs"
    "recorder/table.rs"
    "recorder/task.rs"
    "recorder/text.rs"
    "recorder/thread.rs"
    "recorder/views/cells.rs"
    "recorder/views/collections.rs"
    "recorder/views/declare.rs"
    "recorder/views/iterators.rs"
    "recorder/views/mod.rs"
    "recorder/views/pointers.rs"
    "recorder/views/records.rs"
    "recorder/views/scalars.rs"
    "recorder/watcher.rs"
    "recorder/wire.rs"
};

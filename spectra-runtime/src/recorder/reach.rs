//! Notes which statements of the edited functions have run, in a file beside the journal.

use super::current;
use super::sink::process;
use super::system;
use super::wire::REACHED;
use std::sync::atomic::{AtomicU64, Ordering};

const PLACES: usize = 1 << 16;

/// The statements that this process has noted, as a hash table in which zero is no statement.
static NOTED: [AtomicU64; PLACES] = [const { AtomicU64::new(0) }; PLACES];

fn note(statement: u64) {
    let start = (statement.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
    for place in (start..start + PLACES).map(|at| &NOTED[at % PLACES]) {
        match place.load(Ordering::Relaxed) {
            noted if noted == statement => return,
            // In a bold run, this may be the recorder's own call of a `Debug`.
            0 if process().is_some_and(|process| process.is_bold()) && !is_programs_own() => return,
            0 if place
                .compare_exchange(0, statement, Ordering::Relaxed, Ordering::Relaxed)
                .is_ok() =>
            {
                if let Some(process) = process() {
                    system::append(process.folder, REACHED, &statement.to_le_bytes());
                }
                return;
            }
            _ => {}
        }
    }
}

fn is_programs_own() -> bool {
    let mut is_outside_recorder = false;
    current::with(|_| is_outside_recorder = true);
    is_outside_recorder
}

when_running! {
    /// Notes that the statement with this number, which is not zero, is about to run.
    pub fn reach(statement: u64) = note;
}

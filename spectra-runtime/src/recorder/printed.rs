//! The text that a call prints.

use super::encoder::{Capture, Encoder};
use super::frame::Frame;
use super::sink::{Process, process};
use super::system;
use super::wire::value;
use std::io::Write;

/// What a call prints: the stretch that it adds to the file behind standard output.
pub struct Printed(Option<u64>);

impl Printed {
    pub fn start(frame: &Frame) -> Printed {
        Printed(frame.on.then(process).flatten().and_then(length))
    }
}

fn length(process: &Process) -> Option<u64> {
    // Anything but a file is a pipe or terminal that the test set up, and is left alone.
    system::output_position()?;
    // Flushing waits for the lock, which another thread could hold. Whole lines are written anyway.
    if process.is_bold() && process.has_one_thread() {
        std::io::stdout().flush().ok()?;
    }
    system::output_position()
}

impl Capture for Printed {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        if encoder.is_bold() {
            let read =
                |process: &Process| system::read_output(process.folder, self.0?, length(process)?);
            match process().and_then(read) {
                Some(text) => encoder.text(value::STRING, &text),
                None => encoder.opaque("standard output"),
            }
        }
    }
}

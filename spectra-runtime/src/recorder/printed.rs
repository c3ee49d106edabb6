//! The text that a call prints.

use super::encoder::{Capture, Encoder};
use super::frame::Frame;
use super::sink::process;
use super::system;
use super::wire::value;
use std::io::Write;

/// What a call prints: the stretch that it adds to the file behind standard output.
pub struct Printed(Option<u64>);

impl Printed {
    pub fn start(frame: &Frame) -> Printed {
        Printed(if frame.on { flushed_length() } else { None })
    }
}

fn flushed_length() -> Option<u64> {
    // Anything but a file is a pipe or terminal that the test set up, and is left alone.
    system::output_position()?;
    std::io::stdout().flush().ok()?;
    system::output_position()
}

impl Capture for Printed {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        let text = self.0.zip(flushed_length()).zip(process());
        match text.and_then(|((from, to), process)| system::read_output(process.folder, from, to)) {
            Some(text) => encoder.text(value::STRING, &text),
            None => encoder.opaque("standard output"),
        }
    }
}

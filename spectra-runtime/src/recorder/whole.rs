//! Lets a test print a line to standard error in one write.
//!
//! Standard error has no buffer, so each piece of a formatted line is a system call. Under cargo,
//! libtest keeps the text in memory. Here it goes to a file.

use super::buffer::Buffer;
use std::fmt::{self, Arguments, Display, Formatter, Write};

/// Formats as its arguments do, in one piece.
pub struct Whole<'a>(pub Arguments<'a>);

impl Display for Whole<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let mut text = Text(Buffer::default());
        text.write_fmt(self.0)?;
        formatter.write_str(&String::from_utf8_lossy(&text.0))
    }
}

struct Text(Buffer<u8>);

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.as_bytes());
        Ok(())
    }
}

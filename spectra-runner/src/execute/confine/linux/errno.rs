//! For the system calls that rustix does not wrap.

use std::io;

/// What a C function returned, or the error that it left.
pub fn checked(returned: impl Into<i64>) -> io::Result<i64> {
    match returned.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}

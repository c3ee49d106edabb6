//! All that the injected recorder asks of the operating system.

#[cfg(not(all(unix, target_pointer_width = "64")))]
mod portable;
#[cfg(all(unix, target_pointer_width = "64"))]
mod unix;

#[cfg(not(all(unix, target_pointer_width = "64")))]
pub use portable::*;
#[cfg(all(unix, target_pointer_width = "64"))]
pub use unix::*;

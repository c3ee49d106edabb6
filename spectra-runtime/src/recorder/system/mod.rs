//! All that the injected recorder asks of the operating system.

#[cfg(not(all(unix, target_pointer_width = "64")))]
mod portable;
#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(target_feature = "crt-static")
))]
mod seed;
#[cfg(all(unix, target_pointer_width = "64"))]
mod unix;

#[cfg(not(all(unix, target_pointer_width = "64")))]
pub use portable::*;
#[cfg(all(unix, target_pointer_width = "64"))]
pub use unix::*;

//! Keeps programs that nobody ran before from doing harm. `docs/safety.md` says what they may do.

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64")
))]
#[path = "linux/mod.rs"]
mod system;
#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64")
)))]
#[path = "unsupported.rs"]
mod system;

pub use system::can_confine;
pub(super) use system::spawn;

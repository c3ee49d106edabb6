//! Keeps programs that nobody ran before from doing harm. `docs/safety.md` says what they may do.

cfg_select! {
    all(
        target_os = "linux",
        target_pointer_width = "64",
        target_endian = "little",
        any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64")
    ) => {
        mod linux;
        use linux as system;
    }
    _ => {
        mod unsupported;
        use unsupported as system;
    }
}

pub use system::can_confine;
pub(super) use system::spawn;

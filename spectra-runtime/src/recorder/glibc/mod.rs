//! Linux with glibc: functions that the linker prefers to the C library's. It prefers a program's own
//! to those that are weak.

#[cfg(spectra_nightly)]
mod flood;
mod seed;
#[cfg(spectra_nightly)]
mod written;

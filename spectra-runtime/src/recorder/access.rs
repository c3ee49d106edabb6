//! What the encoder may do to read a value. `docs/safety.md` has the argument.

/// The name under which a value is opaque that only a bold run reads.
pub const WITHHELD: &str = "not safe to read";

#[derive(Clone, Copy, Default)]
pub struct Access {
    /// The program's own code may run, and locks may be tried. No outcome rests on such a run.
    pub is_bold: bool,
    /// Values are also written as their types print them. Nothing in such a run is compared.
    #[cfg_attr(not(spectra_nightly), allow(dead_code))]
    pub prints: bool,
    /// Invariants may be broken, so no `Debug` may run.
    pub is_delicate: bool,
    /// Only test code is on the stack, so the workspace's own formatting may run.
    #[cfg_attr(not(spectra_nightly), allow(dead_code))]
    pub is_at_rest: bool,
    /// Unsafe code is on the stack, so no pointer is followed.
    pub is_shallow: bool,
}

/// The shape of a record that holds a value's own text, and then the value.
#[cfg_attr(not(any(spectra_nightly, feature = "store")), allow(dead_code))]
pub const PRINTED: &str = "<printed> text value";

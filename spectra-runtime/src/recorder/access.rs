//! What the encoder may do to read a value. `docs/safety.md` has the argument.

/// The name under which a value is opaque that only a bold run reads.
pub const WITHHELD: &str = "not safe to read";

/// A set of conditions. It is one byte, since a copy of several that were just written stalls the processor.
#[derive(Clone, Copy, Default)]
pub struct Access(u8);

impl Access {
    /// The program's own code may run, and locks may be tried. No outcome rests on such a run.
    pub const BOLD: Access = Access(1);
    /// Values are also written as their types print them. Nothing in such a run is compared.
    pub const PRINTS: Access = Access(2);
    /// Invariants may be broken, so no `Debug` may run.
    pub const DELICATE: Access = Access(4);
    /// Only test code is on the stack, so the workspace's own formatting may run.
    pub const AT_REST: Access = Access(8);
    /// Unsafe code is on the stack, so no pointer is followed.
    pub const SHALLOW: Access = Access(16);
    /// A foreign type is read only if it has `PartialEq`. The others are machinery, such as iterators
    /// and channels, whose `Debug` shows how they work and not what they give.
    #[cfg(spectra_nightly)]
    pub const PLAIN_DATA: Access = Access(32);

    #[inline(always)]
    pub fn is(self, condition: Access) -> bool {
        self.0 & condition.0 != 0
    }

    /// With `condition` as well, if that `holds`.
    #[inline(always)]
    pub fn with(self, condition: Access, holds: bool) -> Access {
        Access(self.0 | (condition.0 * u8::from(holds)))
    }

    /// Without `condition`, if that `fails`.
    #[inline(always)]
    pub fn without(self, condition: Access, fails: bool) -> Access {
        Access(self.0 & !(condition.0 * u8::from(fails)))
    }
}

/// The shape of a record that holds a value's own text, and then the value.
#[cfg_attr(not(any(spectra_nightly, feature = "store")), allow(dead_code))]
pub const PRINTED: &str = "<printed> text value";

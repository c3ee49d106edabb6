//! The string by which generated code describes a function: `p1f3a =text +out`.
//!
//! The first character is the [`Role`]. A `!` follows where the function has unsafe code, and a `*`
//! where it is an async block. The rest of the first word is its key. Each further word is a slot:
//! a [`Mode`] character and a name.

/// The most slots that a site has.
pub const MAX_SLOTS: usize = 32;

/// The key of the sites that stand for a value which test code received, and not for a call.
#[cfg(feature = "store")]
pub const OBSERVATION: &str = "seen";

/// What kind of code a site is.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Role {
    /// Product code.
    #[default]
    Product,
    /// Product code that may meet or leave broken invariants: `drop`, and unsafe functions.
    Delicate,
    /// Test code.
    Test,
}

/// When a slot is read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    /// At entry.
    Input,
    /// At entry and exit.
    Mutable,
    /// At entry, and at exit if it holds a cell, a lock or a `&mut`.
    Shared,
    /// At entry and exit, if it holds a cell or a lock.
    Global,
    /// At exit: text that the call wrote.
    Written,
}

/// The role and the key of `site`.
pub fn head(site: &str) -> (Role, &str) {
    let word = site.split(' ').next().unwrap_or_default();
    let role = match word.as_bytes().first() {
        Some(b't') => Role::Test,
        Some(b'd') => Role::Delicate,
        _ => Role::Product,
    };
    (role, word.get(1..).unwrap_or_default().trim_start_matches(['!', '*']))
}

/// The key of its function, which all copies that a macro makes share.
pub fn key(site: &str) -> &str {
    head(site).1.split('@').next().unwrap_or_default()
}

/// Whether the function is unsafe, or has an `unsafe` block.
pub fn has_unsafe_code(site: &str) -> bool {
    site.as_bytes().get(1) == Some(&b'!')
}

/// Whether it is an async block in a function.
#[cfg(all(feature = "store", not(spectra_injected)))]
pub fn is_async_block(site: &str) -> bool {
    site.as_bytes().get(1 + usize::from(has_unsafe_code(site))) == Some(&b'*')
}

/// The slots of `site`, in order.
pub fn slots(site: &str) -> impl Iterator<Item = (Mode, &str)> {
    site.split(' ').skip(1).take(MAX_SLOTS).map(|word| {
        let mode = match word.as_bytes().first() {
            Some(b'+') => Mode::Mutable,
            Some(b'?') => Mode::Shared,
            Some(b'$') => Mode::Global,
            Some(b'~') => Mode::Written,
            _ => Mode::Input,
        };
        (mode, word.get(1..).unwrap_or_default())
    })
}

//! Numbers the static strings of one thread's journal: sites, shapes and type names.
//!
//! Numbers follow first use, so equal behaviour gives equal bytes in any build.

use super::buffer::Buffer;
use super::hash::digest;
use super::hint::aside;
use super::table::Table;

#[derive(Default)]
pub struct Names {
    by_address: Table,
    by_text: Table,
    /// Definitions that the journal does not have yet.
    pub unwritten: Buffer<u8>,
    /// A name stands as its hash, which is the same on every thread, and needs no definition.
    pub are_hashed: bool,
}

impl Names {
    #[inline]
    pub fn number(&mut self, name: &'static str) -> u32 {
        // The linker may overlap two strings, so the length is part of the key.
        let address = name.as_ptr() as u64 ^ ((name.len() as u64) << 48);
        self.by_address.glance(address).unwrap_or_else(|| {
            aside();
            self.search(name, address)
        })
    }

    #[inline(never)]
    fn search(&mut self, name: &'static str, address: u64) -> u32 {
        self.by_address.get(address).unwrap_or_else(|| self.define(name, address))
    }

    #[cold]
    fn define(&mut self, name: &'static str, address: u64) -> u32 {
        let number = self.of_text(name.as_bytes());
        self.by_address.insert(address, number);
        number
    }

    /// The same for a name that has no lasting address.
    pub fn of_text(&mut self, name: &[u8]) -> u32 {
        let text = digest(name) | 1;
        let hashed = self.are_hashed.then_some((text >> 32) as u32);
        hashed.or_else(|| self.by_text.get(text)).unwrap_or_else(|| {
            let number = self.by_text.len() as u32;
            self.by_text.insert(text, number);
            self.unwritten.varint(name.len() as u64);
            self.unwritten.extend(name);
            number
        })
    }
}

//! A vector that bypasses the global allocator.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

pub struct Buffer<T: Copy> {
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    is_allocated: bool,
}

impl<T: Copy> Default for Buffer<T> {
    fn default() -> Self {
        Buffer { start: NonNull::dangling(), len: 0, capacity: 0, is_allocated: false }
    }
}

impl<T: Copy> Buffer<T> {
    /// A buffer in another's memory. Once that is too small, it moves to memory of its own.
    ///
    /// # Safety
    /// `start` has room for `capacity` items, and the first `len` are initialised. Nothing else
    /// changes or frees them while the buffer uses them.
    #[cfg(spectra_injected)]
    pub unsafe fn borrowed(start: NonNull<T>, len: usize, capacity: usize) -> Self {
        Buffer { start, len, capacity, is_allocated: false }
    }

    #[cfg(spectra_injected)]
    #[inline]
    pub fn start(&self) -> NonNull<T> {
        self.start
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.reserve(1);
        let len = self.len;
        // SAFETY: `reserve` made room for one more item.
        unsafe { self.start.as_ptr().add(len).write(item) };
        self.len = len + 1;
    }

    #[inline]
    pub fn extend(&mut self, items: &[T]) {
        self.reserve(items.len());
        // SAFETY: `reserve` made room, and `items` cannot overlap a buffer borrowed mutably.
        unsafe {
            self.start.as_ptr().add(self.len).copy_from_nonoverlapping(items.as_ptr(), items.len())
        };
        self.len += items.len();
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.len -= 1;
        Some(last)
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    fn reserve(&mut self, more: usize) {
        if self.capacity - self.len < more {
            self.grow(more);
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        let capacity = (self.len + more).next_power_of_two().max(16);
        let layout = Self::layout(capacity);
        // SAFETY: no item type is zero-sized, so neither is the layout; an allocated block came
        // from `System` with the layout of the old capacity.
        let start = unsafe {
            match self.is_allocated {
                true => System.realloc(
                    self.start.as_ptr().cast(),
                    Self::layout(self.capacity),
                    layout.size(),
                ),
                false => System.alloc(layout),
            }
        };
        let start = NonNull::new(start.cast()).unwrap_or_else(|| handle_alloc_error(layout));
        if !self.is_allocated {
            // SAFETY: the new block is fresh, and holds more than `len` items.
            unsafe { self.start.copy_to_nonoverlapping(start, self.len) };
        }
        (self.start, self.capacity, self.is_allocated) = (start, capacity, true);
    }

    fn layout(capacity: usize) -> Layout {
        Layout::array::<T>(capacity).expect("a buffer is smaller than the address space")
    }
}

impl Buffer<u8> {
    /// Appends `number` in LEB128.
    #[inline]
    pub fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    /// Appends `tag`, and `number` in LEB128. Up to 32 bits, that takes one store and no loop.
    #[inline(always)]
    pub fn tagged(&mut self, tag: u8, number: u64) {
        if number < 0x80 {
            return self.word(u64::from(tag) | number << 8, 2);
        } else if number > u32::MAX.into() {
            self.push(tag);
            return self.varint(number);
        }
        let groups = (0..5).fold(0, |all, at| all | (number & 0x7f << (7 * at)) << at);
        let last = groups.ilog2() / 8;
        let continued = 0x8080_8080 & ((1 << (8 * last)) - 1);
        self.word(u64::from(tag) | (groups | continued) << 8, last as usize + 2);
    }

    /// Appends the lowest `len` bytes of `word`, up to eight, in one store.
    #[inline(always)]
    pub fn word(&mut self, word: u64, len: usize) {
        let Buffer { start, len: at, capacity, .. } = *self;
        if capacity - at < 8 {
            return self.word_after_growing(word, len);
        }
        // SAFETY: there is room for all eight bytes.
        unsafe { start.as_ptr().add(at).cast::<u64>().write_unaligned(word.to_le()) };
        self.len = at + len.min(8);
    }

    /// A function of its own, so that the usual case saves no registers.
    #[cold]
    #[inline(never)]
    fn word_after_growing(&mut self, word: u64, len: usize) {
        self.grow(8);
        self.word(word, len);
    }
}

impl<T: Copy> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items are initialised, and `start` is aligned even when empty.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.is_allocated {
            // SAFETY: the block came from `System` with this layout.
            unsafe { System.dealloc(self.start.as_ptr().cast(), Self::layout(self.capacity)) };
        }
    }
}

/// Moves `value` to the system heap. [`release`] takes it back.
pub fn allocate<T>(value: T) -> NonNull<T> {
    let layout = Layout::new::<(T, u8)>();
    // SAFETY: the extra byte keeps the layout from being zero-sized.
    let place = NonNull::new(unsafe { System.alloc(layout) }.cast::<T>());
    let place = place.unwrap_or_else(|| handle_alloc_error(layout));
    // SAFETY: the block is fresh, and large and aligned enough for a `T`.
    unsafe { place.as_ptr().write(value) };
    place
}

/// # Safety
/// `place` came from [`allocate`], and is not used again.
pub unsafe fn release<T>(place: NonNull<T>) -> T {
    // SAFETY: by the contract, the block holds a `T` and came from `System` with this layout.
    unsafe {
        let value = place.as_ptr().read();
        System.dealloc(place.as_ptr().cast(), Layout::new::<(T, u8)>());
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tagged_number_of_any_length_is_its_tag_and_its_leb128() {
        for number in
            (0..64).flat_map(|bits| [(1u64 << bits) - 1, 1 << bits, 0x5a5a_5a5a_5a5a_5a5a >> bits])
        {
            let (mut quick, mut plain) = (Buffer::default(), Buffer::default());
            quick.tagged(0xad, number);
            plain.push(0xad);
            plain.varint(number);
            assert_eq!(*quick, *plain, "{number}");
        }
    }
}

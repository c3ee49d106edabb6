//! A hash table from non-zero 64-bit keys to numbers.

use super::buffer::Buffer;

#[derive(Default)]
pub struct Table {
    /// Open addressing; a power of two long, and at most half full.
    cells: Buffer<(u64, u32)>,
    len: usize,
}

impl Table {
    /// Finds most of the keys that [`Self::get`] does, in fewer steps.
    #[inline(always)]
    pub fn glance(&self, key: u64) -> Option<u32> {
        let (found, number) = *self.cells.get(self.home(key))?;
        (found == key).then_some(number)
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<u32> {
        let (found, number) = *self.cells.get(self.place(key))?;
        (found != 0).then_some(number)
    }

    pub fn insert(&mut self, key: u64, number: u32) {
        if self.len * 2 >= self.cells.len() {
            self.grow();
        }
        let place = self.place(key);
        self.len += usize::from(self.cells[place].0 == 0);
        self.cells[place] = (key, number);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.len > 0 {
            self.cells.truncate(0);
            self.len = 0;
        }
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & self.cells.len().wrapping_sub(1)
    }

    #[inline]
    fn place(&self, key: u64) -> usize {
        let mask = self.cells.len().wrapping_sub(1);
        let mut place = self.home(key);
        while self.cells.get(place).is_some_and(|cell| cell.0 != key && cell.0 != 0) {
            place = (place + 1) & mask;
        }
        place
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::take(&mut self.cells);
        for _ in 0..(old.len() * 2).max(16) {
            self.cells.push((0, 0));
        }
        for &cell in old.iter().filter(|cell| cell.0 != 0) {
            let place = self.place(cell.0);
            self.cells[place] = cell;
        }
    }
}

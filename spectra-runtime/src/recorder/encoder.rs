//! Writes values in canonical form, without deep recursion on the test's stack.

use super::access::{Access, WITHHELD};
use super::budget::Budget;
use super::buffer::{Buffer, allocate, release};
use super::hint::aside;
use super::names::Names;
use super::table::Table;
use super::wire::{WORTH_SHARING, value};
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

/// Pointers followed by recursion. What lies deeper is put off, and spliced in afterwards.
const MAX_DEPTH: u32 = 12;
/// Temporaries inside temporaries. Each costs up to `MAX_DEPTH` more levels of stack.
const MAX_NESTING: u32 = 5;

/// A type with a structured view. Implemented by the derive only.
pub trait Capture {
    fn capture<'v>(&'v self, encoder: &mut Encoder<'v>);

    fn capture_slice<'v>(items: &'v [Self], encoder: &mut Encoder<'v>)
    where
        Self: Sized,
    {
        encoder.list(items);
    }
}

/// What a container needs of its contents.
pub trait Part {
    fn part<'v>(&'v self, encoder: &mut Encoder<'v>);

    fn parts<'v>(items: &'v [Self], encoder: &mut Encoder<'v>)
    where
        Self: Sized;
}

impl<T: Capture + ?Sized> Part for T {
    #[inline(always)]
    fn part<'v>(&'v self, encoder: &mut Encoder<'v>) {
        self.capture(encoder);
    }

    #[inline(always)]
    fn parts<'v>(items: &'v [Self], encoder: &mut Encoder<'v>)
    where
        Self: Sized,
    {
        T::capture_slice(items, encoder);
    }
}

/// Encodes values that live for `'v`.
#[repr(transparent)]
pub struct Encoder<'v> {
    pub(super) state: State,
    values: PhantomData<fn(&'v ()) -> &'v ()>,
}

/// What the encoder keeps between values.
#[derive(Default)]
pub struct State {
    pub bytes: Buffer<u8>,
    pub names: Names,
    /// Where in `bytes` this value starts.
    pub start: usize,
    /// Says how long it may be.
    pub budget: Budget,
    /// Some of it was left out for its length or its depth.
    pub is_cut: bool,
    /// Bytes of this value that were read, and kept only as a hash.
    pub hashed: usize,
    /// Bytes that the program's own formatting has written, since the last to read this cleared it.
    pub formatted: usize,
    /// The value holds something that can change behind a shared or by-value argument.
    pub live: bool,
    /// The value is more than its bytes: [`State::finish`] has work to do, or a field above is set.
    pub eventful: bool,
    pub access: Access,
    pub in_cell: bool,
    depth: u32,
    nesting: u32,
    holes: Buffer<(usize, *const dyn Part)>,
    work: Buffer<Work>,
    tails: Buffer<u8>,
    visited: Table,
    guards: Buffer<Guard>,
}

#[derive(Clone, Copy)]
enum Work {
    Value(*const dyn Part),
    /// Move this many bytes back from `tails`.
    Tail(usize),
}

/// A lock guard with its type erased, and the function that drops it.
type Guard = (NonNull<()>, unsafe fn(NonNull<()>));

impl State {
    /// Appends one whole value, and returns whether it is short and plain. If not, the caller calls
    /// [`Self::reset`]. It never unwinds: a panic in the program's code is caught where that is called.
    #[inline(always)]
    pub fn encode(&mut self, part: &dyn Part) -> bool {
        self.start = self.bytes.len();
        part.part(self.encoder());
        if self.eventful {
            aside();
            self.conclude();
            return false;
        }
        self.bytes.len() - self.start < WORTH_SHARING
    }

    /// Forgets what the last value was like.
    pub fn reset(&mut self) {
        (self.eventful, self.live, self.is_cut, self.hashed) = (false, false, false, 0);
    }

    #[inline(never)]
    fn conclude(&mut self) {
        self.finish(0, 0);
        self.visited.clear();
    }

    /// Encodes `part`, and all that it put off. Nothing refers to it afterwards.
    #[inline]
    fn complete(&mut self, part: &dyn Part) {
        let (holes, guards) = (self.holes.len(), self.guards.len());
        part.part(self.encoder());
        self.finish(holes, guards);
    }

    /// Fills the holes, and drops the guards, that came after so many.
    #[inline]
    fn finish(&mut self, holes: usize, guards: usize) {
        if self.holes.len() > holes {
            self.fill(holes);
        }
        if self.guards.len() > guards {
            self.unlock(guards);
        }
    }

    #[inline]
    fn encoder<'v>(&mut self) -> &mut Encoder<'v> {
        // SAFETY: `Encoder` is a transparent wrapper of `State`.
        unsafe { &mut *(self as *mut State).cast() }
    }

    #[cold]
    fn fill(&mut self, first_hole: usize) {
        let first_work = self.work.len();
        loop {
            for index in (first_hole..self.holes.len()).rev() {
                let (at, part) = self.holes[index];
                self.tails.extend(&self.bytes[at..]);
                self.work.extend(&[Work::Tail(self.bytes.len() - at), Work::Value(part)]);
                self.bytes.truncate(at);
            }
            self.holes.truncate(first_hole);
            if self.work.len() == first_work {
                return;
            }
            match self.work.pop() {
                // SAFETY: `follow` took this reference for as long as the value that is
                // still being encoded, and any lock around it is held until `finish` ends.
                Some(Work::Value(part)) => unsafe { &*part }.part(self.encoder()),
                Some(Work::Tail(len)) => {
                    let from = self.tails.len() - len;
                    self.bytes.extend(&self.tails[from..]);
                    self.tails.truncate(from);
                }
                None => return,
            }
        }
    }

    #[cold]
    fn unlock(&mut self, keep: usize) {
        for &(guard, drop_guard) in self.guards[keep..].iter().rev() {
            // SAFETY: `guarded` stored the guard with its own drop function, and it is dropped once.
            unsafe { drop_guard(guard) };
        }
        self.guards.truncate(keep);
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn tag(&mut self, tag: u8) {
        self.state.bytes.push(tag);
    }

    #[inline]
    pub(super) fn tagged(&mut self, tag: u8, number: u64) {
        self.state.bytes.tagged(tag, number);
    }

    /// Starts a struct or variant. `shape` is its name, then the names of the fields that follow.
    pub fn record(&mut self, shape: &'static str) {
        let name = self.state.names.number(shape);
        self.tagged(value::RECORD, name.into());
    }

    /// A value of which only the type is known.
    pub fn opaque(&mut self, type_name: &'static str) {
        let name = self.state.names.number(type_name);
        self.tagged(value::OPAQUE, name.into());
        self.state.eventful = true;
    }

    /// A value that does not outlive this call.
    pub fn temporary(&mut self, part: &dyn Part) {
        if self.state.nesting == MAX_NESTING {
            return self.cut(value::SKIPPED);
        }
        let depth = std::mem::take(&mut self.state.depth);
        self.state.nesting += 1;
        self.state.complete(part);
        self.state.nesting -= 1;
        self.state.depth = depth;
    }

    /// Whether to encode the target of `pointer` now. If so, call [`Self::back`] afterwards.
    pub(super) fn follow(&mut self, pointer: &'v dyn Part) -> bool {
        if self.withholds_targets() {
            return false;
        }
        if self.is_full() {
            self.cut(value::SKIPPED);
            return false;
        }
        if self.state.depth == MAX_DEPTH {
            // SAFETY: only the lifetime changes, and `fill` uses the pointer within `'v`.
            let pointer = unsafe {
                std::mem::transmute::<&'v dyn Part, *const (dyn Part + 'static)>(pointer)
            };
            self.state.holes.push((self.state.bytes.len(), pointer));
            self.state.eventful = true;
            return false;
        }
        self.state.depth += 1;
        true
    }

    pub(super) fn back(&mut self) {
        self.state.depth -= 1;
    }

    /// Whether this value meets `address` for the first time. If not, writes which visit it was.
    pub(super) fn first_visit(&mut self, address: *const ()) -> bool {
        self.state.eventful = true;
        let visited = &mut self.state.visited;
        match visited.get(address as u64) {
            Some(visit) => {
                self.tagged(value::SEEN, visit.into());
                false
            }
            None => {
                visited.insert(address as u64, visited.len() as u32);
                true
            }
        }
    }

    /// Encodes what `guard` protects. It is kept until all of that is written, and no longer.
    pub(super) fn guarded<G: Deref<Target: Part> + 'v>(&mut self, guard: G) {
        unsafe fn drop_guard<G>(guard: NonNull<()>) {
            // SAFETY: the caller passes the pointer that `allocate` gave for a `G`, once.
            drop(unsafe { release(guard.cast::<G>()) });
        }
        let (guard, holes, guards) =
            (allocate(guard), self.state.holes.len(), self.state.guards.len());
        self.state.guards.push((guard.cast(), drop_guard::<G>));
        self.state.eventful = true;
        // SAFETY: the guard stays in place until no hole is left that could point behind it: below,
        // or else until `finish` ends.
        G::Target::part(unsafe { guard.as_ref() }, self);
        if self.state.holes.len() == holes {
            self.state.unlock(guards);
        }
    }

    /// Whether the program's own code may run now, or a lock be tried. If not, writes an opaque value.
    pub(super) fn is_bold(&mut self) -> bool {
        if !self.state.access.is(Access::BOLD) {
            self.mark_live();
            self.opaque(WITHHELD);
        }
        self.state.access.is(Access::BOLD)
    }

    /// Whether what lies behind a pointer may not be read now. If so, writes an opaque value.
    #[inline(always)]
    pub(super) fn withholds_targets(&mut self) -> bool {
        self.state.access.is(Access::SHALLOW) && !self.is_bold()
    }

    /// A field that the user's function converts. `write` calls that, and then [`Self::temporary`].
    pub fn converted(&mut self, write: &mut dyn FnMut(&mut Self)) {
        let start = self.state.bytes.len();
        if self.state.in_cell {
            self.opaque("field in a Cell");
        } else if self.is_bold() && catch_unwind(AssertUnwindSafe(|| write(self))).is_err() {
            self.state.bytes.truncate(start);
            self.tag(value::SKIPPED);
        }
    }

    /// The contents of a `Cell`. The program's code could replace them, so none runs meanwhile.
    pub(super) fn in_cell(&mut self, part: &dyn Part) {
        let outer = std::mem::replace(&mut self.state.in_cell, true);
        self.temporary(part);
        self.state.in_cell = outer;
    }

    /// Ends a value of which the rest is left out.
    pub(super) fn cut(&mut self, tag: u8) {
        (self.state.is_cut, self.state.eventful) = (true, true);
        self.tag(tag);
    }

    pub(super) fn mark_live(&mut self) {
        (self.state.live, self.state.eventful) = (true, true);
    }

    fn is_full(&self) -> bool {
        self.state.bytes.len() + self.state.tails.len()
            > self.state.start + self.state.budget.value_bytes
    }

    /// Whether a collection may go on. If not, ends it.
    pub(super) fn has_room(&mut self) -> bool {
        let full = self.is_full();
        if full {
            self.cut(value::CUT);
        }
        !full
    }

    pub(super) fn list<T: Part>(&mut self, items: &'v [T]) {
        if self.withholds_targets() {
            return;
        }
        self.tag(value::LIST);
        // This is compiled unoptimised with the user's crate, where an iterator costs several calls.
        let mut rest = items;
        while let [item, after @ ..] = rest {
            if !self.has_room() {
                return;
            }
            item.part(self);
            rest = after;
        }
        self.tag(value::END);
    }

    /// A collection that has an order. `next` gives each element, or each key and its value.
    pub(super) fn ordered(&mut self, tag: u8, next: &mut dyn FnMut() -> Option<Entry<'v>>) {
        self.tag(tag);
        while let Some((key, item)) = next() {
            if !self.has_room() {
                return;
            }
            key.part(self);
            if let Some(item) = item {
                item.part(self);
            }
        }
        self.tag(value::END);
    }

    /// A collection whose order means nothing: it is written in the order of its encoded keys.
    pub(super) fn unordered(&mut self, tag: u8, next: &mut dyn FnMut() -> Option<Entry<'v>>) {
        let start = self.state.bytes.len();
        let mut entries = Buffer::default();
        while let Some((key, item)) = next() {
            let from = self.state.bytes.len() - start;
            self.temporary(key);
            if self.is_full() {
                // Which keys came first is arbitrary, so none are kept.
                self.state.bytes.truncate(start);
                return self.cut(value::SKIPPED);
            }
            entries.push((from, self.state.bytes.len() - start, item));
        }
        let mut keys = Buffer::default();
        keys.extend(&self.state.bytes[start..]);
        self.state.bytes.truncate(start);
        entries.sort_unstable_by_key(|&(from, to, _)| &keys[from..to]);
        self.tag(tag);
        for &(from, to, item) in entries.iter() {
            self.state.bytes.extend(&keys[from..to]);
            if let Some(item) = item {
                item.part(self);
            }
        }
        self.tag(value::END);
    }
}

/// An element of a set or list, or a key and its value.
pub(super) type Entry<'v> = (&'v dyn Part, Option<&'v dyn Part>);

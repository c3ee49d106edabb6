//! Interior mutability. Locks are only tried, and lazy values are never forced.

use super::declare::views;
use crate::recorder::encoder::{Encoder, Part};
use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut, UnsafeCell};
use std::ops::Deref;
use std::sync::atomic::{self, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::sync::{TryLockError, TryLockResult};
use std::thread::LocalKey;

impl<'v> Encoder<'v> {
    fn locked<G: Deref<Target: Part> + 'v>(&mut self, attempt: impl FnOnce() -> TryLockResult<G>) {
        self.mark_live();
        match self.is_bold().then(attempt) {
            Some(Ok(guard)) => self.guarded(guard),
            Some(Err(TryLockError::Poisoned(poisoned))) => self.guarded(poisoned.into_inner()),
            Some(Err(TryLockError::WouldBlock)) => self.opaque("held lock"),
            None => {}
        }
    }

    /// Whether a cache is filled yet is no behaviour, so an empty one is unknown.
    fn lazy<T: Part>(&mut self, content: Option<&'v T>) {
        self.mark_live();
        match content {
            Some(content) => content.part(self),
            None => crate::recorder::dispatch::Absent.part(self),
        }
    }
}

/// Lets a value of any size stand as a `dyn Part`, with no pointer to follow.
struct Unsized<'v, T: ?Sized>(&'v T);

/// A `static mut` of a type that is valid in any state, such as a number.
pub struct RacyStatic<T: Copy>(pub *const T);

/// A thread-local. Reading it runs its initialiser, if nothing else has yet.
pub struct ThreadLocal<T: 'static>(&'static LocalKey<T>);

/// `Global(&X).spectra_global()` can be captured whether `X` is a static or a thread-local.
pub struct Global<T: 'static>(pub &'static T);

impl<T> Global<LocalKey<T>> {
    pub fn spectra_global(&self) -> ThreadLocal<T> {
        ThreadLocal(self.0)
    }
}

pub trait AnyGlobal<T> {
    fn spectra_global(&self) -> &'static T;
}

impl<T> AnyGlobal<T> for Global<T> {
    fn spectra_global(&self) -> &'static T {
        self.0
    }
}

macro_rules! atomics {
    ($($type:ident)*) => {
        views! {$(
            [] atomic::$type => |atomic, encoder| {
                encoder.mark_live();
                encoder.temporary(&atomic.load(Ordering::Relaxed))
            };
        )*}
    };
}
atomics!(AtomicBool AtomicU8 AtomicU16 AtomicU32 AtomicUsize AtomicI8 AtomicI16 AtomicI32 AtomicIsize);
#[cfg(target_has_atomic = "64")]
atomics!(AtomicU64 AtomicI64);

views! {
    [T: Part + ?Sized] Unsized<'_, T> => |content, encoder| T::part(content.0, encoder);
    [T: Part + ?Sized] Cell<T> => |cell, encoder| {
        encoder.mark_live();
        // SAFETY: a `Cell` belongs to this thread, which runs only the recorder until `in_cell` ends.
        encoder.in_cell(&Unsized(unsafe { &*cell.as_ptr() }))
    };
    [T: Part + ?Sized] RefCell<T> => |cell, encoder| {
        encoder.mark_live();
        match cell.try_borrow() {
            Ok(content) => encoder.guarded(content),
            Err(_) => encoder.opaque("borrowed RefCell"),
        }
    };
    [T: ?Sized] UnsafeCell<T> => |_, encoder| encoder.opaque("UnsafeCell");
    [T: Part + ?Sized] Mutex<T> => |lock, encoder| encoder.locked(|| lock.try_lock());
    [T: Part + ?Sized] RwLock<T> => |lock, encoder| encoder.locked(|| lock.try_read());
    [T: Part] OnceCell<T> => |cell, encoder| encoder.lazy(cell.get());
    [T: Part] OnceLock<T> => |cell, encoder| encoder.lazy(cell.get());
    [T: Part + ?Sized] Ref<'_, T> => |guard, encoder| if !encoder.withholds_targets() { T::part(guard, encoder) };
    [T: Part + ?Sized] RefMut<'_, T> => |guard, encoder| if !encoder.withholds_targets() { T::part(guard, encoder) };
    [T: Part + ?Sized] MutexGuard<'_, T> => |guard, encoder| if !encoder.withholds_targets() { T::part(guard, encoder) };
    [T: Part + ?Sized] RwLockReadGuard<'_, T> => |guard, encoder| if !encoder.withholds_targets() { T::part(guard, encoder) };
    [T: Part + ?Sized] RwLockWriteGuard<'_, T> => |guard, encoder| if !encoder.withholds_targets() { T::part(guard, encoder) };
    [T: Part + Copy] RacyStatic<T> => |global, encoder| {
        encoder.mark_live();
        if encoder.is_bold() {
            // SAFETY: generated code passes the address of a static of plain numbers. A read that
            // races with a write may tear, which only a run whose outcome is not used can meet.
            encoder.temporary(&unsafe { global.0.read_volatile() })
        }
    };
    [T: Part] ThreadLocal<T> => |local, encoder| if encoder.is_bold() && local.0.try_with(|content| encoder.temporary(content)).is_err() {
        encoder.opaque("destroyed thread-local");
    };
}

// Before Rust 1.94, these cannot be read without forcing them.
#[cfg(any(not(spectra_injected), spectra_nightly))]
views! {
    [T: Part, F: FnOnce() -> T] std::cell::LazyCell<T, F> => |cell, encoder| encoder.lazy(std::cell::LazyCell::get(cell));
    [T: Part, F: FnOnce() -> T] std::sync::LazyLock<T, F> => |cell, encoder| encoder.lazy(std::sync::LazyLock::get(cell));
}

//! References and owning pointers stand for their targets. Addresses are never stored.

use super::declare::views;
use crate::recorder::encoder::Part;
use std::borrow::Cow;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::pin::Pin;
use std::ptr::NonNull;
use std::rc::{self, Rc};
use std::sync::{self, Arc};

macro_rules! through {
    ($encoder:ident, $pointer:ident $(if $first:expr)?) => {
        if $encoder.follow($pointer) {
            if true $(&& $first)? {
                T::part(&**$pointer, $encoder);
            }
            $encoder.back();
        }
    };
}

const RAW: &str = "raw pointer";

views! {
    [T: Part + ?Sized] &T => |pointer, encoder| through!(encoder, pointer);
    [T: Part + ?Sized] &mut T => |pointer, encoder| {
        encoder.mark_live();
        through!(encoder, pointer)
    };
    [T: Part + ?Sized] Box<T> => |pointer, encoder| through!(encoder, pointer);
    [T: Part + ?Sized] Rc<T> => |pointer, encoder| {
        through!(encoder, pointer if encoder.first_visit(Rc::as_ptr(pointer).cast()))
    };
    [T: Part + ?Sized] Arc<T> => |pointer, encoder| {
        through!(encoder, pointer if encoder.first_visit(Arc::as_ptr(pointer).cast()))
    };
    // Borrowing from the owned form could run the program's code.
    [T: Part + ToOwned<Owned: Part> + ?Sized] Cow<'_, T> => |pointer, encoder| match pointer {
        Cow::Borrowed(target) => <&T>::part(target, encoder),
        Cow::Owned(owned) => owned.part(encoder),
    };
    [P: Part] Pin<P> => |pinned, encoder| {
        // SAFETY: `Pin` is a transparent wrapper, and a shared reference cannot move the target.
        unsafe { &*(pinned as *const Pin<P>).cast::<P>() }.part(encoder)
    };
    [T: Part] std::panic::AssertUnwindSafe<T> => |wrapper, encoder| wrapper.0.part(encoder);
    [T: ?Sized] rc::Weak<T> => |_, encoder| encoder.opaque("Weak");
    [T: ?Sized] sync::Weak<T> => |_, encoder| encoder.opaque("Weak");
    [T: ?Sized] *const T => |pointer, encoder| if pointer.is_null() { encoder.record("null") } else { encoder.opaque(RAW) };
    [T: ?Sized] *mut T => |pointer, encoder| if pointer.is_null() { encoder.record("null") } else { encoder.opaque(RAW) };
    [T: ?Sized] NonNull<T> => |_, encoder| encoder.opaque(RAW);
    [T] sync::atomic::AtomicPtr<T> => |_, encoder| encoder.opaque(RAW);
    // What these hold may be dropped already, or not written yet.
    [T] MaybeUninit<T> => |_, encoder| encoder.opaque("MaybeUninit");
    [T: ?Sized] ManuallyDrop<T> => |_, encoder| encoder.opaque("ManuallyDrop");
}

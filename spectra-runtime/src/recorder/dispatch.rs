//! Chooses how to look at a value: by its structure, by `Debug`, or by its type's name.
//!
//! On stable Rust, method resolution on [`Probe`] chooses, so a generic `T` shows only what its
//! bounds promise. With `cfg(spectra_nightly)`, every type is a [`Part`], by specialization.

use super::encoder::{Capture, Encoder, Part};
use super::wire::value;
use std::fmt::Debug;

/// The values of a call's slots.
pub type Slots<'v> = [&'v dyn Part];

/// Stands for a value that is configured out, or that the user chose to skip.
pub struct Absent;

impl Capture for Absent {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.tag(value::ABSENT);
    }
}

/// `(&&&Probe(&x)).spectra_part()` resolves to the first of [`ByView`], [`ByDebug`] and [`ByName`]
/// that the type of `x` allows.
pub struct Probe<'v, T: ?Sized>(pub &'v T);

#[repr(transparent)]
pub struct Debugged<T: ?Sized>(T);

#[repr(transparent)]
pub struct Named<T: ?Sized>(T);

pub trait ByView<'v, T: ?Sized> {
    fn spectra_part(&self) -> &'v T;
}

impl<'v, T: Capture + ?Sized> ByView<'v, T> for &&Probe<'v, T> {
    #[inline(always)]
    fn spectra_part(&self) -> &'v T {
        self.0
    }
}

pub trait ByDebug<'v, T: ?Sized> {
    fn spectra_part(&self) -> &'v Debugged<T>;
}

impl<'v, T: Debug + ?Sized> ByDebug<'v, T> for &Probe<'v, T> {
    #[inline(always)]
    fn spectra_part(&self) -> &'v Debugged<T> {
        // SAFETY: `Debugged<T>` is a transparent wrapper of `T`.
        unsafe { &*(self.0 as *const T as *const Debugged<T>) }
    }
}

pub trait ByName<'v, T: ?Sized> {
    fn spectra_part(&self) -> &'v Named<T>;
}

impl<'v, T: ?Sized> ByName<'v, T> for Probe<'v, T> {
    #[inline(always)]
    fn spectra_part(&self) -> &'v Named<T> {
        // SAFETY: `Named<T>` is a transparent wrapper of `T`.
        unsafe { &*(self.0 as *const T as *const Named<T>) }
    }
}

impl<T: Debug + ?Sized> Capture for Debugged<T> {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.debug(&&self.0, std::any::type_name::<T>());
    }
}

impl<T: ?Sized> Capture for Named<T> {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.opaque(std::any::type_name::<T>());
    }
}

/// The best view that stable Rust has of a reference's target; or, after `global`, of a global.
///
/// A macro, so that its imports work in a crate of any edition.
#[doc(hidden)]
#[macro_export]
macro_rules! __spectra_part {
    (global $path:path) => {{
        use $crate::__private::AnyGlobal as _;
        $crate::__private::Global(&$path).spectra_global()
    }};
    ($reference:expr) => {
        match $reference {
            reference => {
                use $crate::__private::{ByDebug as _, ByName as _, ByView as _};
                (&&&$crate::__private::Probe(reference)).spectra_part()
            }
        }
    };
}
pub use __spectra_part as part;

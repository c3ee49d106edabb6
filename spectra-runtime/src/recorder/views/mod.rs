//! Structured views of std's types.

mod cells;
mod collections;
mod iterators;
mod pointers;
mod records;
mod scalars;

pub use cells::{AnyGlobal, Global, RacyStatic};

/// Implements `Capture`: `[generics] Type => |value, encoder| body;`.
macro_rules! views {
    ($([$($generics:tt)*] $type:ty => |$value:pat_param, $encoder:ident| $body:expr;)*) => {$(
        impl<$($generics)*> $crate::recorder::dispatch::Capture for $type {
            fn capture<'v>(&'v self, $encoder: &mut $crate::recorder::encoder::Encoder<'v>) {
                let $value = self;
                $body
            }
        }
    )*};
}
use views;

//! A short way to give many types a view.

/// Implements `Capture`: `[generics] Type => |value, encoder| body;`.
macro_rules! views {
    ($([$($generics:tt)*] $type:ty => |$value:pat_param, $encoder:ident| $body:expr;)*) => {$(
        impl<$($generics)*> $crate::recorder::encoder::Capture for $type {
            fn capture<'v>(&'v self, $encoder: &mut $crate::recorder::encoder::Encoder<'v>) {
                let $value = self;
                $body
            }
        }
    )*};
}
pub(super) use views;

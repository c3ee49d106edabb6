//! Numbers and text.

use super::declare::views;
use crate::recorder::encoder::{Capture, Encoder};
use crate::recorder::wire::value;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::num;
use std::path::{Path, PathBuf};

impl Encoder<'_> {
    /// Integers are stored by value alone, so that widening a type changes nothing.
    #[inline(always)]
    pub(super) fn unsigned(&mut self, number: u64) {
        // The tag holds the top four bits, and the lower bytes follow it.
        let mut short = |tag: u8, lower_bytes: usize| {
            let word = u64::from(tag) | number >> (8 * lower_bytes) | number << 8;
            self.state.bytes.word(word, lower_bytes + 1);
        };
        match number {
            0..=0x7f => short(0, 0),
            0x80..=0xfff => short(value::UINT_12, 1),
            0x1000..=0xf_ffff => short(value::UINT_20, 2),
            0x10_0000..=0xfff_ffff => short(value::UINT_28, 3),
            _ => self.wide(value::UINT, number.into()),
        }
    }

    #[inline]
    pub(super) fn signed(&mut self, number: i64) {
        match u64::try_from(number) {
            Ok(number) => self.unsigned(number),
            Err(_) => self.tagged(value::NEGATIVE, !number as u64),
        }
    }

    #[inline(never)]
    fn wide(&mut self, tag: u8, mut number: u128) {
        self.tag(tag);
        while number > u64::MAX.into() {
            self.tag(number as u8 | 0x80);
            number >>= 7;
        }
        self.state.bytes.varint(number as u64);
    }

    fn float(&mut self, tag: u8, bits: &[u8]) {
        self.tag(tag);
        self.state.bytes.extend(bits);
    }
}

/// Slices of these get a loop that is compiled, and optimised, with the recorder.
macro_rules! numbers {
    ($method:ident as $wide:ty: $($type:ty)*) => {$(
        impl Capture for $type {
            fn capture(&self, encoder: &mut Encoder<'_>) {
                encoder.$method(*self as $wide);
            }

            fn capture_slice<'v>(items: &'v [Self], encoder: &mut Encoder<'v>) {
                encoder.list(items);
            }
        }
    )*};
}
numbers!(unsigned as u64: u16 u32 u64 usize);
numbers!(signed as i64: i8 i16 i32 i64 isize);

impl Capture for u8 {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.unsigned((*self).into());
    }

    fn capture_slice<'v>(items: &'v [u8], encoder: &mut Encoder<'v>) {
        encoder.text(value::BYTES, items);
    }
}

macro_rules! non_zero {
    ($($type:ident)*) => {
        views! { $([] num::$type => |number, encoder| encoder.temporary(&number.get());)* }
    };
}
non_zero!(NonZeroU8 NonZeroU16 NonZeroU32 NonZeroU64 NonZeroU128 NonZeroUsize);
non_zero!(NonZeroI8 NonZeroI16 NonZeroI32 NonZeroI64 NonZeroI128 NonZeroIsize);

views! {
    [] u128 => |&number, encoder| match u64::try_from(number) {
        Ok(number) => encoder.unsigned(number),
        Err(_) => encoder.wide(value::UINT, number),
    };
    [] i128 => |&number, encoder| match u128::try_from(number) {
        Ok(number) => encoder.temporary(&number),
        Err(_) => encoder.wide(value::NEGATIVE, !number as u128),
    };
    // The sign and payload of a NaN are not specified.
    [] f32 => |&x, encoder| encoder.float(value::F32, &if x.is_nan() { f32::NAN } else { x }.to_le_bytes());
    [] f64 => |&x, encoder| encoder.float(value::F64, &if x.is_nan() { f64::NAN } else { x }.to_le_bytes());
    [] bool => |&flag, encoder| encoder.tag(if flag { value::TRUE } else { value::FALSE });
    [] char => |&letter, encoder| encoder.tagged(value::CHAR, letter.into());
    [] () => |_, encoder| encoder.tag(value::UNIT);
    [] str => |text, encoder| encoder.text(value::STRING, text.as_bytes());
    [] String => |text, encoder| encoder.text(value::STRING, text.as_bytes());
    [] OsStr => |text, encoder| encoder.text(value::STRING, text.as_encoded_bytes());
    [] OsString => |text, encoder| text.as_os_str().capture(encoder);
    [] Path => |path, encoder| path.as_os_str().capture(encoder);
    [] PathBuf => |path, encoder| path.as_os_str().capture(encoder);
    [] CStr => |text, encoder| encoder.text(value::BYTES, text.to_bytes());
    [] CString => |text, encoder| text.as_c_str().capture(encoder);
}

//! Tuples, enums and small structs.

use super::declare::views;
use crate::recorder::encoder::Part;
use crate::recorder::wire::value;
use std::cmp::{Ordering, Reverse};
use std::marker::{PhantomData, PhantomPinned};
use std::ops::{
    Bound, ControlFlow, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, io, num};

macro_rules! record {
    ($encoder:ident, $shape:literal $(, $field:expr)*) => {{
        $encoder.record($shape);
        $($field.part($encoder);)*
    }};
}

macro_rules! tuples {
    ($($len:literal: $($type:ident $index:tt)*;)*) => {
        views! {$(
            [$($type: Part),*] ($($type,)*) => |tuple, encoder| {
                encoder.tagged(value::TUPLE, $len);
                $(tuple.$index.part(encoder);)*
            };
        )*}
    };
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

views! {
    [T: Part] Option<T> => |option, encoder| match option {
        Some(item) => record!(encoder, "Option::Some 0", *item),
        None => record!(encoder, "Option::None"),
    };
    [T: Part, E: Part] Result<T, E> => |result, encoder| match result {
        Ok(item) => record!(encoder, "Result::Ok 0", *item),
        Err(error) => record!(encoder, "Result::Err 0", *error),
    };
    [T: Part] Poll<T> => |poll, encoder| match poll {
        Poll::Ready(item) => record!(encoder, "Poll::Ready 0", *item),
        Poll::Pending => record!(encoder, "Poll::Pending"),
    };
    [B: Part, C: Part] ControlFlow<B, C> => |flow, encoder| match flow {
        ControlFlow::Break(item) => record!(encoder, "ControlFlow::Break 0", *item),
        ControlFlow::Continue(item) => record!(encoder, "ControlFlow::Continue 0", *item),
    };
    [T: Part] Bound<T> => |bound, encoder| match bound {
        Bound::Included(item) => record!(encoder, "Bound::Included 0", *item),
        Bound::Excluded(item) => record!(encoder, "Bound::Excluded 0", *item),
        Bound::Unbounded => record!(encoder, "Bound::Unbounded"),
    };
    [] Ordering => |ordering, encoder| encoder.record(match ordering {
        Ordering::Less => "Ordering::Less",
        Ordering::Equal => "Ordering::Equal",
        Ordering::Greater => "Ordering::Greater",
    });
    [T: Part] Range<T> => |range, encoder| record!(encoder, "Range start end", range.start, range.end);
    [T: Part] RangeInclusive<T> => |range, encoder| {
        record!(encoder, "RangeInclusive start end", *range.start(), *range.end())
    };
    [T: Part] RangeFrom<T> => |range, encoder| record!(encoder, "RangeFrom start", range.start);
    [T: Part] RangeTo<T> => |range, encoder| record!(encoder, "RangeTo end", range.end);
    [T: Part] RangeToInclusive<T> => |range, encoder| record!(encoder, "RangeToInclusive end", range.end);
    [] RangeFull => |_, encoder| encoder.record("RangeFull");
    [T: Part] Reverse<T> => |reverse, encoder| record!(encoder, "Reverse 0", reverse.0);
    [T: Part] num::Wrapping<T> => |number, encoder| number.0.part(encoder);
    [T: Part] num::Saturating<T> => |number, encoder| number.0.part(encoder);
    [T: ?Sized] PhantomData<T> => |_, encoder| encoder.tag(value::UNIT);
    [] PhantomPinned => |_, encoder| encoder.tag(value::UNIT);
    [] std::convert::Infallible => |_, encoder| encoder.tag(value::UNIT);
    [] fmt::Error => |_, encoder| encoder.record("Error");
    [] Duration => |duration, encoder| {
        encoder.record("Duration secs nanos");
        encoder.unsigned(duration.as_secs());
        encoder.unsigned(duration.subsec_nanos().into());
    };
    // One leaf: when the clock is noise, its seconds are noise too.
    [] SystemTime => |time, encoder| {
        encoder.record("SystemTime unix_nanos");
        encoder.temporary(&match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        });
    };
    [T: Part] io::Cursor<T> => |cursor, encoder| {
        record!(encoder, "Cursor inner position", *cursor.get_ref());
        encoder.unsigned(cursor.position());
    };
    [] io::Error => |error, encoder| encoder.debug(error, "std::io::Error");
    // These mean nothing outside one process, or, as a line number, outside one version.
    [] Instant => |_, encoder| encoder.tag(value::ABSENT);
    [] std::any::TypeId => |_, encoder| encoder.tag(value::ABSENT);
    [] std::hash::RandomState => |_, encoder| encoder.tag(value::ABSENT);
    [] std::thread::ThreadId => |_, encoder| encoder.tag(value::ABSENT);
    [] std::backtrace::Backtrace => |_, encoder| encoder.tag(value::ABSENT);
    [] std::panic::Location<'_> => |_, encoder| encoder.tag(value::ABSENT);
    [] std::task::Waker => |_, encoder| encoder.tag(value::ABSENT);
    [] std::task::Context<'_> => |_, encoder| encoder.tag(value::ABSENT);
    // Formatting these would run the user's `Display`, or show a file descriptor.
    [] fmt::Arguments<'_> => |arguments, encoder| match arguments.as_str() {
        Some(text) => text.part(encoder),
        None => encoder.opaque("core::fmt::Arguments"),
    };
    [] std::fs::File => |_, encoder| encoder.opaque("std::fs::File");
    [] fmt::Formatter<'_> => |formatter, encoder| {
        encoder.record("Formatter alternate width precision");
        encoder.temporary(&formatter.alternate());
        encoder.temporary(&formatter.width());
        encoder.temporary(&formatter.precision());
    };
}

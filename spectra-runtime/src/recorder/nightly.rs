//! What only the injected recorder can do, with unstable compiler features.

use super::access::{Access, PRINTED};
use super::buffer::Buffer;
use super::call::Call;
use super::current;
use super::dispatch::Slots;
use super::encoder::{Capture, Encoder, Part};
use super::frame::Frame;
use super::wire::value;
use std::any::type_name;
use std::fmt::{self, Debug, Display, Formatter};
use std::intrinsics::const_eval_select;

impl<T: ?Sized> Part for T {
    default fn part<'v>(&'v self, encoder: &mut Encoder<'v>) {
        self.unstructured(encoder);
    }

    default fn parts<'v>(items: &'v [Self], encoder: &mut Encoder<'v>)
    where
        Self: Sized,
    {
        encoder.list(items);
    }
}

trait MaybeDebug {
    fn unstructured(&self, encoder: &mut Encoder<'_>);
    fn shown_by_debug(&self, encoder: &mut Encoder<'_>) -> bool;
}

impl<T: ?Sized> MaybeDebug for T {
    #[inline(always)]
    default fn unstructured(&self, encoder: &mut Encoder<'_>) {
        encoder.foreign(None, type_name::<T>(), size_of_val(self));
    }

    default fn shown_by_debug(&self, _: &mut Encoder<'_>) -> bool {
        false
    }
}

impl<T: Debug + ?Sized> MaybeDebug for T {
    #[inline(always)]
    fn unstructured(&self, encoder: &mut Encoder<'_>) {
        if encoder.state.access.is(Access::PLAIN_DATA) && !T::has_equality() {
            return encoder.tag(value::ABSENT);
        }
        encoder.foreign(Some(&self), type_name::<T>(), size_of_val(self));
    }

    fn shown_by_debug(&self, encoder: &mut Encoder<'_>) -> bool {
        encoder.formatted(value::SHOWN, format_args!("{self:?}"))
    }
}

trait MaybeEquality {
    fn has_equality() -> bool;
}

impl<T: ?Sized> MaybeEquality for T {
    #[inline(always)]
    default fn has_equality() -> bool {
        false
    }
}

impl<T: PartialEq + ?Sized> MaybeEquality for T {
    #[inline(always)]
    fn has_equality() -> bool {
        true
    }
}

trait MaybeDisplay {
    fn shown_by_display(&self, encoder: &mut Encoder<'_>) -> bool;
}

impl<T: ?Sized> MaybeDisplay for T {
    default fn shown_by_display(&self, _: &mut Encoder<'_>) -> bool {
        false
    }
}

impl<T: Display + ?Sized> MaybeDisplay for T {
    fn shown_by_display(&self, encoder: &mut Encoder<'_>) -> bool {
        encoder.formatted(value::SHOWN, format_args!("{self}"))
    }
}

impl Encoder<'_> {
    fn shown(&mut self, show: &mut dyn FnMut(&mut Self) -> bool) {
        let may_run = self.state.access.is(Access::AT_REST) && !self.state.in_cell;
        if !may_run || (self.is_bold() && !show(self)) {
            self.tag(value::ABSENT);
        }
    }

    /// Whether [`print_debug`] or [`print_display`] is to come before a value's fields.
    pub fn prints(&self) -> bool {
        self.state.access.is(Access::PRINTS)
            && !self.state.access.is(Access::DELICATE)
            && !self.state.in_cell
    }

    fn printed(&mut self, print: &mut dyn FnMut(&mut Self) -> bool) {
        self.record(PRINTED);
        if !print(self) {
            self.tag(value::ABSENT);
        }
    }

    fn foreign(&mut self, debug: Option<&dyn Debug>, type_name: &'static str, size: usize) {
        match debug {
            // The `Debug` of a function pointer is its address.
            Some(_) if is_function_pointer(type_name) => self.opaque(type_name),
            Some(debug) => self.debug(debug, type_name),
            None if self.state.access.is(Access::PLAIN_DATA) => self.tag(value::ABSENT),
            // A closure that captures nothing has no state, but what it does is still unknown.
            None if size == 0 && !type_name.ends_with("}}") => self.tag(value::ABSENT),
            None => self.opaque(type_name),
        }
    }
}

fn is_function_pointer(type_name: &str) -> bool {
    ["fn(", "for<", "unsafe ", "extern "].iter().any(|start| type_name.starts_with(start))
}

/// What a type's own `Debug` says of the memory behind its raw pointers, where that is safe to ask.
pub fn show_debug<T: ?Sized>(value: &T, encoder: &mut Encoder<'_>) {
    encoder.shown(&mut |encoder| value.shown_by_debug(encoder));
}

/// As [`show_debug`], for a type whose `Debug` is derived or missing.
pub fn show_display<T: ?Sized>(value: &T, encoder: &mut Encoder<'_>) {
    encoder.shown(&mut |encoder| value.shown_by_display(encoder));
}

/// Writes what a hand-written `Debug` makes of the value whose fields come next.
pub fn print_debug<T: ?Sized>(value: &T, encoder: &mut Encoder<'_>) {
    encoder.printed(&mut |encoder| value.shown_by_debug(encoder));
}

/// The same for `Display`.
pub fn print_display<T: ?Sized>(value: &T, encoder: &mut Encoder<'_>) {
    encoder.printed(&mut |encoder| value.shown_by_display(encoder));
}

/// Records a value that test code has received, and hands it on.
#[inline(always)]
pub fn seen<T>(site: &'static str, value: T) -> T {
    observe(site, &value);
    value
}

#[inline(never)]
fn observe(site: &'static str, value: &dyn Part) {
    // Apart, so that the quick way saves no registers.
    #[inline(never)]
    fn record(site: &'static str, value: &dyn Part) {
        current::with(|thread| thread.observe(site, value));
    }
    if !current::is_idle() {
        record(site, value);
    }
}

/// Passes text on to a formatter, and keeps a copy.
pub struct Tee<'t, 'f> {
    target: &'t mut Formatter<'f>,
    copy: Option<Buffer<u8>>,
}

impl<'t, 'f> Tee<'t, 'f> {
    pub fn new(frame: &Frame, target: &'t mut Formatter<'f>) -> Self {
        Tee { target, copy: frame.on.then(Buffer::default) }
    }

    pub fn formatter(&mut self) -> Formatter<'_> {
        let options = self.target.options();
        Formatter::new(self, options)
    }
}

impl fmt::Write for Tee<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some(copy) = &mut self.copy {
            copy.extend(text.as_bytes());
        }
        self.target.write_str(text)
    }
}

impl Capture for Tee<'_, '_> {
    fn capture(&self, encoder: &mut Encoder<'_>) {
        encoder.text(value::STRING, self.copy.as_deref().unwrap_or_default());
    }
}

/// The frame of a `const fn`. It has no destructor, and does nothing at compile time.
#[derive(Clone, Copy)]
pub struct ConstFrame {
    pub on: bool,
    call: Option<Call>,
}

impl ConstFrame {
    #[inline(always)]
    pub const fn idle() -> ConstFrame {
        ConstFrame { on: false, call: None }
    }

    pub const fn enter(&mut self, site: &'static str, slots: &Slots<'_>) {
        const fn compiling(_: &mut ConstFrame, _: &'static str, _: &Slots<'_>) {}
        fn running(frame: &mut ConstFrame, site: &'static str, slots: &Slots<'_>) {
            current::with(|thread| {
                thread.enter(site, slots, &mut frame.call);
                frame.on = frame.call.is_some();
                thread.unguarded += u32::from(frame.on);
            });
        }
        const_eval_select((self, site, slots), compiling, running)
    }

    pub const fn exit(&mut self, result: &dyn Part, slots: &Slots<'_>) {
        const fn compiling(_: &mut Option<Call>, _: &dyn Part, _: &Slots<'_>) {}
        fn running(call: &mut Option<Call>, result: &dyn Part, slots: &Slots<'_>) {
            current::with(|thread| {
                if let (Some(call), 1..) = (call, thread.unguarded) {
                    thread.unguarded -= 1;
                    thread.exit(call, result, slots);
                }
            });
        }
        const_eval_select((&mut self.call, result, slots), compiling, running)
    }
}

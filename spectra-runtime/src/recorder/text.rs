//! Text and bytes, without what depends on where and when the test ran.

use super::access::Access;
use super::buffer::Buffer;
use super::encoder::Encoder;
use super::hash::digest;
use super::sink;
use super::wire::value;
use std::cell::Cell;
use std::fmt::{self, Debug, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Hexadecimal numbers with at least this many digits are taken for addresses.
const ADDRESS_DIGITS: usize = 9;

thread_local! {
    /// The recorder is formatting a foreign type, and may reach the workspace's `Debug` through it.
    pub static IN_FOREIGN_DEBUG: Cell<bool> = const { Cell::new(false) };
}

impl Encoder<'_> {
    pub(super) fn text(&mut self, tag: u8, text: &[u8]) {
        if self.withholds_targets() {
            return;
        }
        let mut changed = Buffer::default();
        let text = substituted(text, &mut changed);
        let (bytes, limit) =
            (&mut self.state.bytes, self.state.start + self.state.budget.value_bytes);
        if bytes.len() + text.len() > limit.max(bytes.len() + 64) {
            self.state.hashed += text.len();
            self.state.eventful = true;
            bytes.tagged(value::DIGEST, text.len() as u64);
            bytes.extend(&digest(text).to_le_bytes());
        } else {
            bytes.tagged(tag, text.len() as u64);
            bytes.extend(text);
        }
    }

    /// A value that has no structured view.
    pub(super) fn debug(&mut self, value: &dyn Debug, type_name: &'static str) {
        let may_run = !self.state.access.is(Access::DELICATE) && !self.state.in_cell;
        if may_run && !self.is_bold() {
            return;
        }
        let outer = IN_FOREIGN_DEBUG.replace(true);
        let written = may_run
            && self.formatted_as(value::DEBUG, format_args!("{value:?}"), plain_name(type_name));
        IN_FOREIGN_DEBUG.set(outer);
        // `Debug` shows cells as it shows anything else.
        self.mark_live();
        if !written {
            self.opaque(type_name);
        }
    }

    /// Writes nothing, and returns false, where formatting fails or panics.
    #[cfg(spectra_nightly)]
    pub(super) fn formatted(&mut self, tag: u8, arguments: fmt::Arguments<'_>) -> bool {
        self.formatted_as(tag, arguments, "")
    }

    /// The same. A variant looks like a struct, so where the text names one, `type_name` comes first.
    fn formatted_as(&mut self, tag: u8, arguments: fmt::Arguments<'_>, type_name: &str) -> bool {
        let mut text = Limited { most: self.state.budget.formatted_bytes, ..Limited::default() };
        let result = catch_unwind(AssertUnwindSafe(|| text.write_fmt(arguments)));
        self.state.formatted = self.state.formatted.wrapping_add(text.bytes.len());
        if text.overflowed {
            self.cut(value::SKIPPED);
        } else if matches!(result, Ok(Ok(()))) && !sink::reveals(&text.bytes) {
            let (name, rest) = text.bytes.split_at(
                text.bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count(),
            );
            let mut clean = Buffer::default();
            if !type_name.is_empty() && name != type_name.as_bytes() && rest.starts_with(b" {") {
                clean.extend(type_name.as_bytes());
                clean.push(value::AFTER_ENUM);
            }
            clean.extend(&without_addresses(&text.bytes));
            self.text(tag, &clean);
        } else {
            return false;
        }
        true
    }
}

#[derive(Default)]
struct Limited {
    bytes: Buffer<u8>,
    most: usize,
    overflowed: bool,
}

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.overflowed |= self.bytes.len() + text.len() > self.most;
        if self.overflowed {
            return Err(fmt::Error);
        }
        self.bytes.extend(text.as_bytes());
        Ok(())
    }
}

/// Without its path and its arguments.
fn plain_name(type_name: &str) -> &str {
    type_name.split('<').next().unwrap_or_default().rsplit("::").next().unwrap_or_default()
}

fn without_addresses(mut text: &[u8]) -> Buffer<u8> {
    let mut clean = Buffer::default();
    while let [first, rest @ ..] = text {
        let digits = text
            .strip_prefix(b"0x")
            .map_or(0, |hex| hex.iter().take_while(|b| b.is_ascii_hexdigit()).count());
        if digits >= ADDRESS_DIGITS {
            clean.extend(b"0x_");
            text = &text[2 + digits..];
        } else {
            clean.push(*first);
            text = rest;
        }
    }
    clean
}

fn substituted<'t>(text: &'t [u8], changed: &'t mut Buffer<u8>) -> &'t [u8] {
    let substitutes = sink::substitutes();
    let Some(shortest) = substitutes.iter().map(|(old, _)| old.len()).min() else { return text };
    // The first two start alike.
    if text.len() < shortest || !substitutes[1..].iter().any(|(old, _)| text.contains(&old[0])) {
        return text;
    }
    let (mut copied, mut at) = (0, 0);
    while at + shortest <= text.len() {
        match substitutes.iter().find(|(old, _)| text[at] == old[0] && text[at..].starts_with(old))
        {
            Some((old, label)) => {
                changed.extend(&text[copied..at]);
                changed.extend(label.as_bytes());
                at += old.len();
                copied = at;
            }
            None => at += 1,
        }
    }
    if copied == 0 {
        return text;
    }
    changed.extend(&text[copied..]);
    changed
}

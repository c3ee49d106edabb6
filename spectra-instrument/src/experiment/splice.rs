//! A change to a text.

use std::ops::Range;

/// Some bytes of a file, and what takes their place.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Splice {
    pub bytes: Range<usize>,
    pub text: String,
}

/// The part `within` of `source`, with `splices`, which do not overlap.
pub fn spliced<'s>(
    source: &str,
    within: Range<usize>,
    splices: impl IntoIterator<Item = &'s Splice>,
) -> String {
    let mut splices = Vec::from_iter(splices);
    splices.sort_by_key(|splice| (splice.bytes.start, splice.bytes.end));
    let (mut text, mut copied) = (String::new(), within.start);
    for splice in splices {
        text.extend([&source[copied..splice.bytes.start], " ", &splice.text, " "]);
        copied = splice.bytes.end;
    }
    text + &source[copied..within.end]
}

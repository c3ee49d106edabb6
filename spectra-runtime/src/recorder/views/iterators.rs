//! Iterators that can show what is left without being advanced.

use super::declare::views;
use crate::recorder::encoder::Part;

views! {
    [T: Part] std::slice::Iter<'_, T> => |items, encoder| if encoder.follow(items) {
        T::parts(items.as_slice(), encoder);
        encoder.back();
    };
    [T: Part] std::slice::IterMut<'_, T> => |items, encoder| T::parts(items.as_slice(), encoder);
    [T: Part] std::vec::IntoIter<T> => |items, encoder| T::parts(items.as_slice(), encoder);
    [T: Part] std::vec::Drain<'_, T> => |items, encoder| T::parts(items.as_slice(), encoder);
    [T: Part, const N: usize] std::array::IntoIter<T, N> => |items, encoder| T::parts(items.as_slice(), encoder);
    [] std::str::Chars<'_> => |letters, encoder| letters.as_str().part(encoder);
    [] std::str::CharIndices<'_> => |letters, encoder| {
        encoder.record("CharIndices offset rest");
        // Rust 1.80 has no `offset`.
        encoder.unsigned(letters.clone().next().map_or(0, |next| next.0) as u64);
        letters.as_str().part(encoder);
    };
}

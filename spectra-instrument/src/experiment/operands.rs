//! The operands that an edit removed. Where the edit cannot be undone, as when it changed a type, one
//! of them may still fit into the new code.

use super::item::Edit;
use super::lexed::{Lexed, bytes, flat};
use std::ops::Range;

/// In an edit of more tokens, too many would fit by chance.
const MAX_EDIT: usize = 64;
/// So many of one edit are tried.
const MAX_LOST: usize = 4;

/// The arguments and values of fields that one edit removed.
pub(super) struct Lost {
    /// The new code that took their place.
    pub bytes: Range<usize>,
    pub operands: Vec<String>,
}

impl Lost {
    /// For each of the `edits` that are in `source`, and small enough.
    pub fn all(source: &str, edits: &[Edit]) -> Vec<Lost> {
        let of_edit = |Edit { undo, .. }: &Edit| Lost {
            operands: lost(&undo.text, &source[undo.bytes.clone()]),
            bytes: undo.bytes.clone(),
        };
        edits.iter().filter(|edit| edit.size <= MAX_EDIT).map(of_edit).collect()
    }
}

fn lost(removed: &str, added: &str) -> Vec<String> {
    let kept = operands(added);
    operands(removed).into_iter().filter(|each| !kept.contains(each)).take(MAX_LOST).collect()
}

/// What stands between the commas of each pair of brackets, without a field's name.
fn operands(code: &str) -> Vec<String> {
    let lexed = Lexed::new(code.to_owned());
    let lists = flat(&lexed.tokens).into_iter().map(|token| &token.inner);
    let items = lists.flat_map(|list| list.split(|token| token.text == ","));
    let values = items.filter_map(|item| item.rsplit(|token| token.text == ":").next());
    values
        .filter(|value| !value.is_empty() && value.iter().all(|token| token.text != ";"))
        .map(|value| code[bytes(value, 0)].to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_argument_or_a_field_is_lost_unless_the_new_code_has_it() {
        let found =
            super::lost("Old(self.next(), n, At { line: a + 1 })", "New { at: n, by: *self }");
        assert_eq!(found, ["self.next()", "At { line: a + 1 }", "a + 1"]);
    }
}

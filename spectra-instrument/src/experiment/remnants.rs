//! The items that undone code needs, and that the new version has removed.

use super::lexed::{Lexed, Token, bytes, flat};
use super::pieces::Shape;
use crate::tokens::imports;
use quote::quote;
use std::collections::BTreeSet;

const DECLARING: [&str; 6] = ["fn", "const", "static", "struct", "enum", "type"];

/// An item of the base version, or one name that it imports.
struct Remnant {
    name: String,
    text: String,
    /// The names that it needs in turn.
    words: Vec<String>,
    /// It may be a trait of the standard library, whose methods are called without naming it.
    is_standard: bool,
}

/// The items and imports of `base` that give `names` a meaning, where `new` has no such name. Each
/// is a text to add at the end of the new file.
pub fn remnants(base: &Lexed, new: &Lexed, names: impl IntoIterator<Item = String>) -> Vec<String> {
    let present: BTreeSet<_> = flat(&new.tokens).into_iter().map(|token| &token.text).collect();
    let mut lost = Vec::from_iter(
        Shape::Statements.split(&base.tokens).into_iter().flat_map(|item| of_item(base, item)),
    );
    lost.retain(|remnant| !present.contains(&remnant.name));
    let standard = lost.iter().filter(|remnant| remnant.is_standard).map(|each| each.name.clone());
    let (mut pending, mut found) = (Vec::from_iter(standard.chain(names)), Vec::new());
    while let Some(name) = pending.pop() {
        for remnant in lost.extract_if(.., |remnant| remnant.name == name) {
            pending.extend(remnant.words);
            found.push(remnant.text);
        }
    }
    found
}

fn of_item(base: &Lexed, item: &[Token]) -> Vec<Remnant> {
    let has = |word| item.iter().any(|token| token.text == word);
    match item.split_last() {
        _ if has("use") => imported(&base.text[bytes(item, 0)]),
        Some((body, header)) if has("impl") && !has("for") && !has("fn") => {
            let members = Shape::Statements.split(&body.inner).into_iter();
            let in_impl = |member: Remnant| Remnant {
                text: format!("{} {{ {} }}", &base.text[bytes(header, 0)], member.text),
                ..member
            };
            members.filter_map(|member| declared(base, member)).map(in_impl).collect()
        }
        _ => declared(base, item).into_iter().collect(),
    }
}

fn declared(base: &Lexed, item: &[Token]) -> Option<Remnant> {
    let is_declaring = |token: &Token| DECLARING.contains(&&*token.text);
    let is_name = |token: &Token| !is_declaring(token) && token.text != "unsafe";
    let pair = item.windows(2).find(|pair| is_declaring(&pair[0]) && is_name(&pair[1]))?;
    let words = flat(item).into_iter().filter(|token| token.is_word());
    Some(Remnant {
        name: pair[1].text.clone(),
        text: base.text[bytes(item, 0)].to_owned(),
        words: words.map(|token| token.text.clone()).collect(),
        is_standard: false,
    })
}

/// One for each name, since the new version may still import the others.
fn imported(text: &str) -> Vec<Remnant> {
    let Ok(syn::ItemUse { attrs, leading_colon, tree, .. }) = syn::parse_str(text) else {
        return vec![];
    };
    let start = quote!(#(#attrs)* use #leading_colon);
    let each = imports(&tree).into_iter().filter_map(|import| {
        let name = import.rename.as_ref().or(import.path.last())?.clone();
        let is_standard = matches!(&**import.path.first()?, "std" | "core" | "alloc")
            && name.starts_with(char::is_uppercase);
        Some(Remnant { name, text: format!("{start} {import};"), words: vec![], is_standard })
    });
    each.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restored(base: &str, new: &str, name: &str) -> Vec<String> {
        remnants(&Lexed::new(base.into()), &Lexed::new(new.into()), [name.to_owned()])
    }

    #[test]
    fn a_removed_method_comes_back_with_what_it_needs() {
        let base = "use std::cmp; const N: u8 = 1; fn kept() {} fn other() {} impl S { const fn old(&self) { cmp::min(N, 2); kept() } }";
        assert_eq!(
            restored(base, "fn kept() {}", "old"),
            [
                "impl S { const fn old(&self) { cmp::min(N, 2); kept() } }",
                "const N: u8 = 1;",
                "use std::cmp;"
            ]
        );
    }

    #[test]
    fn of_several_imports_only_the_lost_ones_come_back_that_may_be_needed() {
        let base = "use crate::{kept, lost, other}; use std::fmt::{self, Write};";
        assert_eq!(
            restored(base, "use crate::kept;", "lost"),
            ["use crate::lost;", "use std::fmt::Write;"]
        );
    }
}

//! The items that undone code needs, and that the new version has removed.

use super::lexed::{Lexed, Token, bytes, flat};
use super::pieces::Shape;
use std::collections::BTreeSet;

const DECLARING: [&str; 6] = ["fn", "const", "static", "struct", "enum", "type"];

/// The items and imports of `base` that give `names` a meaning, where `new` has no such name. Each
/// is a text to add at the end of the new file.
pub fn remnants(base: &Lexed, new: &Lexed, names: impl IntoIterator<Item = String>) -> Vec<String> {
    let present: BTreeSet<_> = flat(&new.tokens).into_iter().map(|token| &token.text).collect();
    let mut items = Vec::<(&[Token], Option<&[Token]>)>::new();
    for item in Shape::Statements.split(&base.tokens) {
        let has = |word| item.iter().any(|token| token.text == word);
        match item.split_last() {
            Some((body, header)) if has("impl") && !has("for") && !has("fn") => items.extend(
                Shape::Statements
                    .split(&body.inner)
                    .into_iter()
                    .map(|member| (member, Some(header))),
            ),
            _ => items.push((item, None)),
        }
    }
    let (mut pending, mut found) = (Vec::from_iter(names), Vec::new());
    while let Some(name) = pending.pop() {
        let declares = |(item, _): &mut (&[Token], Option<&[Token]>)| {
            let imports = item.iter().any(|token| token.text == "use")
                && flat(item).iter().any(|token| token.text == name);
            imports
                || item
                    .windows(2)
                    .any(|pair| DECLARING.contains(&&*pair[0].text) && pair[1].text == name)
        };
        for (item, header) in
            items.extract_if(.., |item| !present.contains(&name) && declares(item))
        {
            pending.extend(
                flat(item)
                    .into_iter()
                    .filter(|token| token.is_word())
                    .map(|token| token.text.clone()),
            );
            let text = &base.text[bytes(item, 0)];
            found.push(header.map_or(text.to_owned(), |header| {
                format!("{} {{ {text} }}", &base.text[bytes(header, 0)])
            }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_method_comes_back_with_what_it_needs() {
        let base = Lexed::new("use std::cmp; const N: u8 = 1; fn kept() {} fn other() {} impl S { fn old(&self) { cmp::min(N, 2); kept() } }".into());
        let found = remnants(&base, &Lexed::new("fn kept() {}".into()), ["old".to_owned()]);
        assert_eq!(
            found,
            [
                "impl S { fn old(&self) { cmp::min(N, 2); kept() } }",
                "const N: u8 = 1;",
                "use std::cmp;"
            ]
        );
    }
}

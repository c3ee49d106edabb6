//! What a test needs around it at the end of its file: the modules that it stood in, and their helpers.

use crate::tokens::{attributes, conditions, has_attribute, imports, last_name, mentions, plain};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::Item;
use syn::spanned::Spanned;

/// The surroundings of a test.
#[derive(Clone, Debug, Default)]
pub struct Home {
    /// The helpers at the top of its file, and then those of each module around it.
    pub(super) levels: Vec<Vec<Helper>>,
    /// The conditions under which it is compiled, but for `test`.
    pub(super) conditions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Helper {
    text: String,
    /// Without one, it may be needed though nothing names it.
    name: Option<String>,
}

/// Whether a function with these attributes is a test.
pub(super) fn is_test(attributes: &[syn::Attribute]) -> bool {
    // smol's tests have `#[apply(test!)]`.
    has_attribute(attributes, &["test", "rstest", "test_case"])
        || attributes.iter().any(|each| each.path().is_ident("apply") && mentions(each, "test"))
}

pub(super) fn helpers(source: &str, items: &[Item]) -> Vec<Helper> {
    let mut all = Vec::new();
    for item in items.iter().filter(|item| !is_test(&attributes(item))) {
        let name = match item {
            Item::Use(import) if conditions(&import.attrs).is_empty() => {
                all.extend(imports(&import.tree).into_iter().map(|each| {
                    // A trait is used without its name.
                    let name = each
                        .rename
                        .as_ref()
                        .or(each.path.last())
                        .filter(|name| name.starts_with(char::is_lowercase));
                    Helper {
                        text: format!("use {}{each};", import.leading_colon.to_token_stream()),
                        name: name.cloned(),
                    }
                }));
                continue;
            }
            Item::Use(_) | Item::ExternCrate(_) => None,
            Item::Fn(function) => Some(plain(&function.sig.ident)),
            Item::Impl(block) if let syn::Type::Path(own) = &*block.self_ty => {
                Some(last_name(&own.path))
            }
            Item::Macro(syn::ItemMacro { ident: Some(ident), .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => Some(plain(ident)),
            _ => continue,
        };
        all.push(Helper {
            text: dedented(source, item.span().byte_range(), &source[item.span().byte_range()]),
            name,
        });
    }
    all
}

/// `text`, which stands for these bytes of `source`, without the indentation of their first line.
pub(super) fn dedented(source: &str, bytes: std::ops::Range<usize>, text: &str) -> String {
    let lead = source[..bytes.start].rsplit('\n').next().unwrap_or_default();
    // A line break inside a literal is followed by the literal's own blanks.
    if lead.trim().is_empty() && !spans_lines(text) {
        text.replace(&format!("\n{lead}"), "\n")
    } else {
        text.to_owned()
    }
}

fn spans_lines(text: &str) -> bool {
    let unescaped =
        [r"\\", r#"\""#, r#"'"'"#].iter().fold(text.to_owned(), |text, own| text.replace(own, ""));
    unescaped.lines().any(|line| line.matches('"').count() % 2 == 1)
}

impl Home {
    /// `text`, one level further in.
    pub fn indented(text: &str) -> String {
        match spans_lines(text) {
            true => format!("    {text}\n"),
            false => text
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(|line| format!("    {line}\n"))
                .collect(),
        }
    }

    /// What opens each module that `function` must stand in.
    fn heads(&self, name: &str, function: &str, stands_alone: bool) -> Vec<String> {
        let words = |text: &str| {
            Vec::from_iter(
                text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .map(str::to_owned),
            )
        };
        let levels = self.levels.get(usize::from(!stands_alone)..).unwrap_or_default();
        let mut named = BTreeSet::from_iter(words(function));
        let is_needed = |helper: &&Helper, named: &BTreeSet<String>| {
            helper.name.as_ref().is_none_or(|name| named.contains(name))
        };
        loop {
            let (more, known) = (
                Vec::from_iter(levels.iter().flatten().filter(|helper| is_needed(helper, &named))),
                named.len(),
            );
            named.extend(more.into_iter().flat_map(|helper| words(&helper.text)));
            if named.len() == known {
                break;
            }
        }
        let head = |helpers: &Vec<Helper>| {
            let needed = helpers.iter().filter(|helper| is_needed(helper, &named));
            format!(
                "mod {name} {{\n{}",
                needed.map(|helper| Home::indented(&helper.text)).collect::<String>()
            )
        };
        let heads = Vec::from_iter(levels.iter().map(head));
        let is_bare = heads == [format!("mod {name} {{\n    use super::*;\n")]
            && !function.contains("super::")
            || heads == [format!("mod {name} {{\n")];
        if is_bare && !stands_alone { vec![] } else { heads }
    }

    /// `function`, with all that it needs to compile at the end of its file; or, if it `stands_alone`,
    /// in another. A module that this takes is called `name`.
    pub fn settle(&self, name: &str, function: &str, stands_alone: bool) -> String {
        let heads = self.heads(name, function, stands_alone);
        let is_module = !heads.is_empty();
        let text = heads.into_iter().rev().fold(function.to_owned(), |inner, head| {
            format!("{head}{}}}\n", Home::indented(&inner))
        });
        let conditions =
            self.conditions.iter().map(String::as_str).chain(is_module.then_some("test"));
        conditions.map(|condition| format!("#[cfg({condition})]\n")).collect::<String>()
            + if is_module { "#[allow(unused)]\n" } else { "" }
            + &text
    }
}

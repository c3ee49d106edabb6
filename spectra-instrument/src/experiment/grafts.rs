//! The test code that the new version of a file has added or edited, as changes to the base's file.

use crate::source::{Scope, Splice, fingerprint, with_syntax};
use crate::tokens::{attributes, conditions, imports, last_name, plain};
use quote::{ToTokens, quote};
use std::ops::Range;
use syn::Item;
use syn::spanned::Spanned;

/// One item of test code.
#[derive(Clone, Debug)]
pub struct Graft {
    /// What it does to the base's text.
    pub splice: Splice,
    /// It opens or closes a module, so the others need it.
    pub is_frame: bool,
    /// The paths within the file of the tests that it may define.
    pub names: Vec<String>,
}

/// An item, without its syntax.
#[derive(Default)]
struct Node {
    /// Equal for two versions of one item.
    identity: String,
    fingerprint: u64,
    bytes: Range<usize>,
    /// For one name of a `use`, an import of it alone. For a module, the text that opens it.
    text: Option<String>,
    is_test: bool,
    names: Vec<String>,
    /// An inline module's items, and the offset of its closing brace.
    inner: Option<(Vec<Node>, usize)>,
}

/// What gives `base` the test code of `new`, in an order that is kept where two meet. The base's
/// other tests stay.
pub fn grafts(base: &str, new: &str, edition: u16, is_test_file: bool) -> Vec<Graft> {
    let scope = Scope { is_test: is_test_file, ..Scope::default() };
    let read = |text| {
        with_syntax(text, edition, |file| nodes(text, &file.items, &scope.enter("", &file.attrs)))
    };
    let (Ok(before), Ok(now)) = (read(base), read(new)) else { return vec![] };
    let mut found = Vec::new();
    if base.is_empty() {
        let heading = with_syntax(new, edition, |file| {
            file.attrs.last().map_or(0, |last| last.span().byte_range().end)
        });
        found.push(frame(0, &new[..heading.unwrap_or_default()]));
    }
    merge(&before, &now, new, base.len(), &mut found);
    found
}

fn frame(at: usize, text: &str) -> Graft {
    Graft { splice: Splice::insert(at, text), is_frame: true, names: vec![] }
}

/// `end` is where the base's module ends.
fn merge(before: &[Node], now: &[Node], text: &str, end: usize, found: &mut Vec<Graft>) {
    let is_kept = |old: &Node| {
        now.iter().any(|node| node.identity == old.identity && node.fingerprint == old.fingerprint)
    };
    let (mut taken, mut at) =
        (vec![false; before.len()], before.first().map_or(end, |first| first.bytes.start));
    for node in now {
        let mut named =
            (0..before.len()).filter(|&old| !taken[old] && before[old].identity == node.identity);
        let same = named.clone().find(|&old| before[old].fingerprint == node.fingerprint);
        let old = same
            .or_else(|| named.find(|&old| !is_kept(&before[old])))
            .inspect(|&old| taken[old] = true)
            .map(|old| &before[old]);
        // A macro must be defined before it is used, so an item stays after its neighbour.
        at = old.map_or(at, |old| old.bytes.end.max(at));
        let own = || node.text.clone().unwrap_or_else(|| text[node.bytes.clone()].to_owned());
        match (old, &node.inner) {
            _ if same.is_some() => {}
            (Some(Node { inner: Some((items, end)), .. }), Some(inner)) => {
                merge(items, &inner.0, text, *end, found)
            }
            (None, Some(inner)) if node.is_test => {
                found.push(frame(at, &own()));
                merge(&[], &inner.0, text, at, found);
                found.push(frame(at, "}"));
            }
            (_, None)
                if node.is_test && old.is_none_or(|old| old.is_test && old.inner.is_none()) =>
            {
                let splice =
                    Splice { bytes: old.map_or(at..at, |old| old.bytes.clone()), text: own() };
                found.push(Graft { splice, is_frame: false, names: node.names.clone() });
            }
            _ => {}
        }
    }
}

fn nodes(text: &str, items: &[Item], outer: &Scope) -> Vec<Node> {
    let mut all = Vec::new();
    for item in items {
        let (attributes, bytes) = (attributes(item), item.span().byte_range());
        let (is_test, conditions) = (outer.enter("", &attributes).is_test, conditions(&attributes));
        let when = quote!(#(#[cfg(#conditions)])*).to_string();
        let named =
            |kind: &str, name: &dyn ToTokens| format!("{when}{kind} {}", name.to_token_stream());
        let path = |name: &syn::Ident| format!("{}::{}", outer.path, plain(name));
        let mut node = Node {
            fingerprint: fingerprint(item),
            bytes: bytes.clone(),
            is_test,
            ..Node::default()
        };
        node.identity = match item {
            Item::Use(import) => {
                let start = format!(
                    "{when} {} use {}",
                    import.vis.to_token_stream(),
                    import.leading_colon.to_token_stream()
                );
                all.extend(imports(&import.tree).into_iter().map(|each| {
                    let text = format!("{start}{each};");
                    Node {
                        identity: text.clone(),
                        text: Some(text),
                        bytes: bytes.clone(),
                        is_test,
                        ..Node::default()
                    }
                }));
                continue;
            }
            Item::Fn(function) => {
                node.names.push(path(&function.sig.ident));
                named("fn", &function.sig.ident)
            }
            Item::Mod(module) => {
                if let Some((braces, items)) = &module.content {
                    let end = braces.span.close().byte_range().start;
                    node.text = Some(
                        text[bytes.start
                            ..items.first().map_or(end, |first| first.span().byte_range().start)]
                            .to_owned(),
                    );
                    node.inner = Some((nodes(text, items, &outer.enter_item(item)), end));
                }
                named("mod", &module.ident)
            }
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => named("macro", name),
            // A call that writes a test mostly starts with its name.
            Item::Macro(call) => {
                let tokens = Vec::from_iter(call.mac.tokens.clone());
                let names = tokens
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| *at == 0 || tokens[at - 1].to_string() == "fn");
                node.names.extend(names.map(|name| format!("{}::{}", outer.path, name.1)));
                named(&last_name(&call.mac.path), &tokens.first())
            }
            Item::Impl(block) => named(&outer.enter_item(item).identity, &block.generics),
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. }) => named("value", ident),
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => named("type", ident),
            Item::ExternCrate(import) => named("crate", &import.ident),
            other => named("", other),
        };
        all.push(node);
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::experiment::spliced;

    fn grafted(base: &str, new: &str, is_test_file: bool) -> String {
        let all = super::grafts(base, new, 2021, is_test_file);
        let text = spliced(base, 0..base.len(), all.iter().map(|graft| &graft.splice));
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    #[test]
    fn only_test_code_moves_and_removed_tests_stay() {
        let base = "fn f() { 1 } #[cfg(test)] mod t { use a::B; fn old() {} fn kept() { 1 } }";
        let new = "fn f() { 2 } fn g() {} #[cfg(test)] mod t { use a::{B, C}; fn kept() { 2 } fn added() {} } #[test] fn top() {}";
        assert_eq!(
            grafted(base, new, false),
            "fn f() { 1 } #[cfg(test)] mod t { use a::B; use a::C; fn old() {} fn kept() { 2 } fn added() {} } #[test] fn top() {}"
        );
    }

    #[test]
    fn a_new_file_is_taken_item_by_item_and_an_equal_one_not_at_all() {
        let new = "#![cfg(unix)] mod inner { case!(one, 1); } case!(two, 2);";
        assert_eq!(grafted("", new, true), new);
        let names = super::grafts("", new, 2021, true).into_iter().flat_map(|graft| graft.names);
        assert_eq!(Vec::from_iter(names), ["::inner::one", "::two"]);
        assert!(super::grafts(new, &new.replace(' ', "\n"), 2021, true).is_empty());
    }
}

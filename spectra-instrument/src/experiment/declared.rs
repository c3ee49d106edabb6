//! The edits to what is neither a body nor a constant's value: types, attributes, signatures, imports,
//! and what implements a trait.

use super::item::{Edit, Item};
use super::lexed::{Lexed, Token, bytes};
use super::pieces::Shape;
use crate::source::Splice;
use crate::tokens::{Import, imports};
use quote::quote;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const KEYWORDS: [&str; 13] = [
    "fn",
    "struct",
    "enum",
    "union",
    "type",
    "trait",
    "impl",
    "mod",
    "use",
    "const",
    "static",
    "macro_rules",
    "!",
];
/// The attributes that change nothing of what a program does.
const INERT: [&str; 11] = [
    "allow",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "non_exhaustive",
    "warn",
];

/// An edited declaration.
pub struct Declared {
    /// The name by which code uses it. That of an impl is its type's.
    pub name: String,
    /// The types and modules around it in its file, and then its name.
    pub path: String,
    /// They are empty where it was removed.
    pub bytes: Range<usize>,
    /// In the order of the text.
    pub edits: Vec<Edit>,
}

/// One item of a module, an impl or a trait.
struct Node<'t> {
    /// The first of [`KEYWORDS`] in it. That is `!` for a macro's call.
    keyword: &'t str,
    name: &'t str,
    /// The trait of an impl.
    implements: Option<&'t str>,
    tokens: &'t [Token],
}

impl<'t> Node<'t> {
    fn all(row: &'t [Token]) -> Vec<Node<'t>> {
        let nodes = Shape::Statements.split(row).into_iter().filter_map(Node::new);
        nodes.filter(|node| !node.is_for_tests()).collect()
    }

    fn new(mut tokens: &'t [Token]) -> Option<Node<'t>> {
        while let [hash, bang, _, rest @ ..] = tokens
            && hash.text == "#"
            && bang.text == "!"
        {
            tokens = rest;
        }
        let text = |at: usize| tokens.get(at).map_or("", |token| &*token.text);
        let is_qualifier =
            |at| text(at) == "const" && ["fn", "unsafe", "async", "extern"].contains(&text(at + 1));
        let at = (0..tokens.len()).find(|&at| KEYWORDS.contains(&text(at)) && !is_qualifier(at))?;
        let (implements, name) = match text(at) {
            "impl" => implemented(&tokens[at + 1..]),
            "!" => (None, text(at.checked_sub(1)?)),
            _ => (None, text(at + 1)),
        };
        Some(Node { keyword: text(at), name, implements, tokens })
    }

    fn is_for_tests(&self) -> bool {
        let attributes = self.tokens.iter().take_while(|token| ["#", "["].contains(&&*token.text));
        let is_test = |row: &[Token]| row.last().is_some_and(|last| last.text == "test");
        attributes.map(|attribute| &attribute.inner[..]).any(|attribute| match attribute {
            [name, list] if name.text == "cfg" => list.inner.len() == 1 && is_test(&list.inner),
            _ => is_test(attribute),
        })
    }

    /// Equal for two versions of one item. A struct may become an enum.
    fn identity(&self) -> (&str, &str, Option<&str>) {
        let is_type = ["struct", "enum", "union"].contains(&self.keyword);
        (if is_type { "type" } else { self.keyword }, self.name, self.implements)
    }

    /// What stands before its braces, and those.
    fn split(&self) -> (&'t [Token], Option<&'t Token>) {
        match self.tokens.split_last() {
            Some((body, head)) if body.text == "{" => (head, Some(body)),
            _ => (self.tokens, None),
        }
    }
}

/// The trait and the type in what follows `impl`, each without its path and arguments.
fn implemented(header: &[Token]) -> (Option<&str>, &str) {
    let (mut depth, mut implements, mut name) = (0, None, "");
    for token in header.iter().take_while(|token| !["where", "{"].contains(&&*token.text)) {
        match &*token.text {
            text @ ("<" | "<<") => depth += text.len() as isize,
            text @ (">" | ">>") => depth -= text.len() as isize,
            "for" if depth == 0 => implements = Some(name),
            text if depth == 0 && token.is_word() => name = text,
            _ => {}
        }
    }
    (implements, name)
}

/// A hash of `row` without its visibilities and inert attributes.
fn essence(row: &[Token]) -> u64 {
    let is_inert =
        |list: &Token| list.inner.first().is_some_and(|name| INERT.contains(&&*name.text));
    let is_scope = |list: &Token| {
        list.inner.first().is_some_and(|first| ["crate", "super", "in"].contains(&&*first.text))
    };
    let (mut hash, mut rest) = (0, row);
    while let [token, after @ ..] = rest {
        rest = match (&*token.text, after) {
            ("#", [list, after @ ..]) if is_inert(list) => after,
            ("pub", [list, after @ ..]) if is_scope(list) => after,
            ("pub" | ",", _) => after,
            (text, _) => {
                hash = xxh3_64_with_seed(text.as_bytes(), hash ^ essence(&token.inner));
                after
            }
        };
    }
    hash
}

struct Walk<'l> {
    /// The base's file, and the new one.
    files: [&'l Lexed; 2],
    found: Vec<Declared>,
}

impl Lexed {
    /// The declarations that differ from those of `base`. Test code has none.
    pub fn declared_since(&self, base: &Lexed) -> Vec<Declared> {
        let mut walk = Walk { files: [base, self], found: vec![] };
        walk.items([&base.tokens, &self.tokens], "", self.text.len(), false);
        walk.found
    }
}

impl Walk<'_> {
    /// `end` is where the new row ends. In the impl of a trait, an item may take the place of a default.
    fn items(&mut self, rows: [&[Token]; 2], path: &str, end: usize, is_of_trait: bool) {
        let [mut before, now] = rows.map(Node::all);
        self.imports([&before, &now], path);
        let mut unmatched = vec![];
        for node in &now {
            let is_same = |old: &Node<'_>| essence(old.tokens) == essence(node.tokens);
            match before.iter().position(|old| old.identity() == node.identity() && is_same(old)) {
                Some(at) => _ = before.remove(at),
                None => unmatched.push(node),
            }
        }
        // Anything else that comes or goes only matters through code that names it.
        let acts_unnamed = |node: &Node<'_>| is_of_trait || node.implements.is_some();
        for node in unmatched {
            match before.iter().position(|old| old.identity() == node.identity()) {
                Some(at) => self.pair(&before.remove(at), node, path),
                None if acts_unnamed(node) => self.add(node, path, [&[], node.tokens], end),
                None => {}
            }
        }
        for old in before.iter().filter(|old| acts_unnamed(old)) {
            self.add(old, path, [old.tokens, &[]], end);
        }
    }

    fn pair(&mut self, old: &Node<'_>, node: &Node<'_>, path: &str) {
        let [(old_head, old_body), (head, body)] = [old, node].map(Node::split);
        match node.keyword {
            "use" | "const" | "static" | "macro_rules" => {}
            "fn" | "impl" | "trait" | "mod" => {
                self.add(node, path, [old_head, head], 0);
                if let Some((old_body, body)) = old_body.zip(body).filter(|_| node.keyword != "fn")
                {
                    let (rows, end) = ([&old_body.inner[..], &body.inner], body.bytes.end - 1);
                    self.items(
                        rows,
                        &format!("{path}::{}", node.name),
                        end,
                        node.implements.is_some(),
                    );
                }
            }
            _ => self.add(node, path, [old.tokens, node.tokens], 0),
        }
    }

    /// `end` is where the new tokens would stand, if there are none.
    fn add(&mut self, node: &Node<'_>, path: &str, [before, now]: [&[Token]; 2], end: usize) {
        if essence(before) != essence(now) {
            let own = Item::of(self.files[1], now, end);
            let edits = own.edits_since(&Item::of(self.files[0], before, 0));
            let (name, path) = (node.name.to_owned(), format!("{path}::{}", node.name));
            self.found.push(Declared { name, path, bytes: own.bytes, edits });
        }
    }

    /// Adds each `use` that brings in a name from another place than on the base.
    fn imports(&mut self, nodes: [&[Node<'_>]; 2], path: &str) {
        let [before, now] = [0, 1].map(|side| {
            let uses = nodes[side].iter().filter(|node| node.keyword == "use");
            Vec::from_iter(uses.filter_map(|node| Use::new(self.files[side], node)))
        });
        let has = |all: &[Use], wanted: &Import| {
            all.iter().flat_map(|each| &each.imports).any(|import| origin(import) == origin(wanted))
        };
        let gone =
            before.iter().flat_map(|old| old.imports.iter().map(move |import| (old, import)));
        let gone = Vec::from_iter(gone.filter(|each| !has(&now, each.1)));
        for own in &now {
            let earlier = |import: &Import| {
                gone.iter().find(|old| name_of(old.1) == name_of(import) && !has(&before, import))
            };
            let Some((old, first)) = own.imports.iter().find_map(earlier) else { continue };
            let undone = own.imports.iter().map(|import| {
                format!("{} {};", own.opening, earlier(import).map_or(import, |old| old.1))
            });
            let edit = Edit {
                undo: Splice { bytes: own.bytes.clone(), text: undone.collect() },
                lines: self.files[1].lines(&own.bytes),
                base_lines: Some(self.files[0].lines(&old.bytes)),
                size: 2 * first.path.len(),
                names: Default::default(),
                literals: Default::default(),
                needs: [0].into(),
            };
            let (name, bytes) = (name_of(first).to_owned(), own.bytes.clone());
            self.found.push(Declared {
                path: format!("{path}::{name}"),
                name,
                bytes,
                edits: vec![edit],
            });
        }
    }
}

struct Use {
    bytes: Range<usize>,
    /// Its text before the paths.
    opening: String,
    imports: Vec<Import>,
}

impl Use {
    fn new(file: &Lexed, node: &Node<'_>) -> Option<Use> {
        let bytes = bytes(node.tokens, 0);
        let syn::ItemUse { attrs, vis, leading_colon, tree, .. } =
            syn::parse_str(&file.text[bytes.clone()]).ok()?;
        Some(Use {
            bytes,
            opening: quote!(#(#attrs)* #vis use #leading_colon).to_string(),
            imports: imports(&tree),
        })
    }
}

fn name_of(import: &Import) -> &str {
    import.rename.as_ref().or(import.path.last()).map_or("", String::as_str)
}

/// Equal for two spellings of one import from the standard library.
fn origin(import: &Import) -> (&[String], &str) {
    let is_standard =
        import.path.first().is_some_and(|first| ["std", "core", "alloc"].contains(&&**first));
    (&import.path[usize::from(is_standard)..], name_of(import))
}

#[cfg(test)]
mod tests {
    use super::super::{lexed::hash, spliced};
    use super::*;

    const BASE: &str = "#![no_std] use core::cmp::{max as pick, Ordering};
        #[derive(Debug)] pub enum Level { Low, High } const N: u8 = 1;
        impl<T: Into<Vec<u8>>> Drop for Holder<T> { fn drop(&mut self) {} }
        impl Iterator for Count { fn next(&mut self) {} fn nth(&mut self) {} }
        mod inner { const fn half(n: u8) -> u8 { n / 2 } }
        #[cfg(test)] mod tests { struct Mock(u8); }";

    /// The paths of what an edit declares anew, and the text with all of that undone.
    fn after(from: &str, to: &str) -> (String, String) {
        let [base, new] = [BASE.to_owned(), BASE.replace(from, to)].map(Lexed::new);
        let found = new.declared_since(&base);
        let undos = found.iter().flat_map(|each| &each.edits).map(|edit| &edit.undo);
        (
            found.iter().map(|each| &*each.path).collect(),
            spliced(&new.text, 0..new.text.len(), undos),
        )
    }

    #[test]
    fn undoing_a_declaration_gives_the_base_back() {
        for (from, to, path) in [
            ("Low, High", "High, Low", "::Level"),
            ("High }", "#[default] High }", "::Level"),
            ("n: u8", "n: u16", "::inner::half"),
            (" fn nth(&mut self) {}", "", "::Count::nth"),
            ("const N", "impl Copy for Level {} const N", "::Level"),
        ] {
            let (found, undone) = after(from, to);
            let tokens = |text: &str| hash(&Lexed::new(text.to_owned()).tokens);
            assert_eq!((&*found, tokens(&undone)), (path, tokens(BASE)), "{undone}");
        }
    }

    #[test]
    fn a_swapped_import_and_a_removed_impl_come_back() {
        let (found, undone) = after("max as", "min as");
        assert!(
            found == "::pick"
                && undone.contains("use core::cmp::max as pick;use core::cmp::Ordering;"),
            "{undone}"
        );
        let (found, undone) =
            after("impl<T: Into<Vec<u8>>> Drop for Holder<T> { fn drop(&mut self) {} }", "");
        assert!(found == "::Holder" && undone.contains("Drop for Holder"), "{undone}");
    }

    #[test]
    fn bodies_values_tests_and_inert_edits_declare_nothing() {
        let edits = [
            ("n / 2", "n >> 1"),
            ("= 1", "= 2"),
            ("Mock(u8)", "Mock"),
            ("core::", "std::"),
            ("pub enum", "#[non_exhaustive] pub(crate) enum"),
            ("const N", "struct New; const N"),
        ];
        assert_eq!(edits.map(|(from, to)| after(from, to).0), [""; 6]);
    }
}

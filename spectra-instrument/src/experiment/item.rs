//! A function, constant or macro, and the edits that made it of the base version's.

use super::edits::{Stretch, stretches};
use super::lexed::{Lexed, Token, bytes, flat};
use super::pieces::{ALIKE, likeness, sorted_words};
use crate::source::{Splice, spliced};
use std::collections::BTreeSet;
use std::ops::Range;

/// A body of fewer tokens is like many others by chance.
const FEWEST_MOVED: usize = 16;

/// An item as one version has it.
pub struct Item<'l> {
    /// A function's body, a constant's type and value, or a macro's rules.
    pub bytes: Range<usize>,
    /// It is a function whose result has one type, whichever of several bodies gives it.
    pub takes_switch: bool,
    file: &'l Lexed,
    tokens: &'l [Token],
    /// A function's signature after its name.
    header: &'l [Token],
}

/// One edit, of a statement, an arm or a table's row.
#[derive(Clone, Debug)]
pub struct Edit {
    /// What gives the base version's text back.
    pub undo: Splice,
    /// Its first and last line. Deleted code has the line that follows it.
    pub lines: [u32; 2],
    /// Its lines in the base version, unless they are new.
    pub base_lines: Option<[u32; 2]>,
    /// How many tokens it removed and added.
    pub size: usize,
    /// The names in the base version's text, and those in the new one's.
    pub names: [BTreeSet<String>; 2],
    /// The literals in each, in the same way.
    pub literals: [BTreeSet<String>; 2],
    /// The edits that cannot stay when it is undone, as indexes, its own among them.
    pub needs: BTreeSet<usize>,
}

impl Lexed {
    /// The item whose name stands on this line. A macro's name ends in `!`.
    pub fn item(&self, name: &str, line: u32) -> Option<Item<'_>> {
        let rows =
            flat(&self.tokens).into_iter().map(|token| &token.inner[..]).chain([&self.tokens[..]]);
        let mut places = rows.flat_map(|row| (1..row.len()).map(move |at| (row, at)));
        places.find_map(|(row, at)| {
            let written = row[at].text.trim_start_matches("r#");
            (written == name.trim_end_matches('!') && self.line(row[at].bytes.start) == line)
                .then_some(())?;
            let rest = &row[at + 1..];
            let end = |marks: &[&str]| rest.iter().position(|token| marks.contains(&&*token.text));
            let (header, tokens) = match &*row[at - 1].text {
                "fn" => end(&["{", ";"])
                    .filter(|&body| rest[body].text == "{")
                    .map(|body| (&rest[..body], &rest[body..=body]))?,
                "const" | "static" | "mut" | "ref" if rest.first()?.text == ":" => {
                    (&[][..], &rest[..end(&[";"])?])
                }
                "!" if name.ends_with('!') => (&[][..], rest.get(..1)?),
                _ => return None,
            };
            let result = header
                .iter()
                .position(|token| token.text == "->")
                .map_or(&[][..], |arrow| &header[arrow..]);
            let takes_switch =
                !header.is_empty() && !flat(result).iter().any(|token| token.text == "impl");
            Some(Item { bytes: bytes(tokens, 0), takes_switch, file: self, tokens, header })
        })
    }
}

fn words(row: &[Token]) -> BTreeSet<String> {
    flat(row).into_iter().filter(|token| token.is_word()).map(|token| token.text.clone()).collect()
}

impl<'l> Item<'l> {
    /// Any `tokens` of a file. If there are none, it stands at the offset `at`.
    pub(super) fn of(file: &'l Lexed, tokens: &'l [Token], at: usize) -> Item<'l> {
        Item { bytes: bytes(tokens, at), takes_switch: false, file, tokens, header: &[] }
    }

    /// The block of this function that `moved` is most like, if it may be where that came from, and
    /// how alike they are.
    pub fn origin_of(&self, moved: &Item<'_>) -> Option<(f32, Item<'l>)> {
        let words = sorted_words(moved.tokens);
        let blocks = flat(self.tokens)
            .into_iter()
            .filter(|token| token.text == "{" && words.len() >= FEWEST_MOVED);
        let alike = blocks
            .map(std::slice::from_ref)
            .map(|block| (sorted_words(block), block))
            .map(|(own, block)| (likeness(&words, &own, own.len() > words.len()), block));
        let (share, tokens) =
            alike.filter(|each| each.0 > ALIKE).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((share, Item::of(self.file, tokens, 0)))
    }

    /// Each parameter's name and whether it is `mut`, but for `self` and patterns.
    fn parameters(&self) -> Vec<(&str, bool)> {
        let list =
            self.header.iter().find(|token| token.text == "(").map_or(&[][..], |list| &list.inner);
        let named = (1..list.len()).filter(|&at| {
            list[at].text == ":" && list[at - 1].is_word() && list[at - 1].text != "self"
        });
        named.map(|at| (&*list[at - 1].text, at > 1 && list[at - 2].text == "mut")).collect()
    }

    /// Statements that give the parameters what the code of `base` expects of them: first only their
    /// `mut`, and then their names too.
    pub fn preludes_for(&self, base: &Item<'_>) -> [String; 2] {
        let (before, now) = (base.parameters(), self.parameters());
        let lost = before.iter().filter(|old| old.1 && now.contains(&(old.0, false)));
        let mutable: String = lost.map(|(name, _)| format!("let mut {name} = {name};")).collect();
        let lacks = |all: &[(&str, bool)], name| all.iter().all(|each| each.0 != name);
        let renamed = before.iter().zip(&now).filter(|(old, own)| {
            before.len() == now.len() && lacks(&now, old.0) && lacks(&before, own.0)
        });
        let named: String =
            renamed.map(|(old, own)| format!("let mut {} = {};", old.0, own.0)).collect();
        [mutable.clone(), mutable + &named]
    }

    /// The edits from `base` to this, in the order of the text.
    pub fn edits_since(&self, base: &Item<'_>) -> Vec<Edit> {
        let found = stretches(&base.file.text, base.tokens, self.tokens, self.bytes.end);
        let edit = |Stretch { base: before, new: now, undo }: Stretch<'_>| Edit {
            lines: self.file.lines(&undo.bytes),
            base_lines: (!before.is_empty()).then(|| base.file.lines(&bytes(before, 0))),
            size: flat(before).len() + flat(now).len(),
            names: [words(before), words(now)],
            literals: [before, now].map(|row| {
                flat(row)
                    .into_iter()
                    .filter(|token| token.is_literal())
                    .map(|token| token.text.clone())
                    .collect()
            }),
            needs: BTreeSet::new(),
            undo,
        };
        let mut edits: Vec<_> = found.into_iter().map(edit).collect();
        for at in 0..edits.len() {
            let own = &edits[at];
            edits[at].base_lines =
                own.base_lines.or_else(|| self.grown_from(base, own.lines, &edits));
        }
        let [gone, added] = [(base, self), (self, base)]
            .map(|(own, other)| &locals(own.tokens) - &words(other.tokens));
        // The first edit that names a local declares it.
        let naming = |side: usize, name: &String| {
            Vec::from_iter((0..edits.len()).filter(|&at| edits[at].names[side].contains(name)))
        };
        let mut links = Vec::new();
        for (side, name) in
            gone.iter().map(|name| (0, name)).chain(added.iter().map(|name| (1, name)))
        {
            if let [declaring, using @ ..] = &naming(side, name)[..] {
                links.extend(
                    using.iter().map(|&user| {
                        if side == 0 { [user, *declaring] } else { [*declaring, user] }
                    }),
                );
            }
        }
        for (at, edit) in edits.iter_mut().enumerate() {
            let mut pending = vec![at];
            while let Some(needed) = pending.pop() {
                if edit.needs.insert(needed) {
                    pending
                        .extend(links.iter().filter(|link| link[0] == needed).map(|link| link[1]));
                }
            }
        }
        edits
    }

    /// The line of `base` that became `lines`, where tokens were only added to it, as in `a` to `!a`.
    fn grown_from(&self, base: &Item<'_>, lines: [u32; 2], edits: &[Edit]) -> Option<[u32; 2]> {
        let within = self.file.bytes_of(lines);
        let undos = edits.iter().map(|edit| &edit.undo);
        let undos =
            undos.filter(|undo| within.start <= undo.bytes.start && undo.bytes.end < within.end);
        let undone = spliced(&self.file.text, within.clone(), undos);
        // Brackets and commas alone are no line to show.
        let code = Some(bare_code(&undone)).filter(|code| code.contains(char::is_alphanumeric))?;
        let [first, last] = base.file.lines(&base.bytes);
        (first..=last)
            .map(|line| [line; 2])
            .find(|&line| bare_code(&base.file.text[base.file.bytes_of(line)]) == code)
    }
}

/// A line without its blanks and its comment.
fn bare_code(line: &str) -> String {
    line.split_once("//").map_or(line, |parts| parts.0).split_whitespace().collect()
}

/// The names that a `let` or a `for` declares.
fn locals(row: &[Token]) -> BTreeSet<String> {
    let (mut names, mut is_pattern) = (BTreeSet::new(), false);
    for token in flat(row) {
        match &*token.text {
            "let" | "for" => is_pattern = true,
            "=" | ":" | ";" | "in" => is_pattern = false,
            "mut" | "ref" | "_" => {}
            name if is_pattern && token.is_word() && !name.starts_with(char::is_uppercase) => {
                _ = names.insert(name.to_owned())
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::super::lexed::hash;
    use super::*;

    fn edits(base: &str, new: &str) -> (Lexed, Vec<Edit>) {
        let [base, new] = [base, new].map(|text| Lexed::new(text.to_owned()));
        let edits = new.item("f", 1).unwrap().edits_since(&base.item("f", 1).unwrap());
        let undone = spliced(&new.text, 0..new.text.len(), edits.iter().map(|edit| &edit.undo));
        assert_eq!(
            hash(&Lexed::new(undone.clone()).tokens),
            hash(&base.tokens),
            "{undone}\n{}",
            base.text
        );
        (new, edits)
    }

    fn shown(base: &str, new: &str) -> Vec<String> {
        let (new, edits) = edits(base, new);
        edits
            .iter()
            .map(|edit| format!("{} => {}", edit.undo.text, &new.text[edit.undo.bytes.clone()]))
            .collect()
    }

    #[test]
    fn each_statement_arm_and_row_is_an_edit_of_its_own() {
        assert_eq!(
            shown(
                "fn f() { if a == b { g(1) } }",
                "fn f() { let _u = 0; /** a */ if a != b { g(2) } }"
            ),
            [" => let _u = 0;", "== => !=", "1 => 2"]
        );
        assert_eq!(
            shown("fn f() { match n { 0 => a, 1 => b } }", "fn f() { match n { 0 => c } }"),
            ["a => c", ",1 => b => "]
        );
        assert_eq!(
            shown("static f: [u8; 4] = [0, 1, 1, 0];", "static f: [u8; 4] = [1, 1, 0, 0];"),
            ["0 => 1", "1 => 0"]
        );
    }

    #[test]
    fn deleted_code_has_the_line_that_follows_it() {
        let (_, found) = edits("fn f() {\na();\nb();\nc();\n}", "fn f() {\na();\n\nc();\n}");
        assert_eq!((found[0].lines, found[0].base_lines), ([4, 4], Some([3, 3])));
    }

    #[test]
    fn tokens_added_to_a_line_have_that_line_of_the_base() {
        let base_lines = |body: &str| {
            let base = "fn f() {\na(n);\nlet m = n; // Why.\nb(m, n)\n}";
            let (_, found) = edits(base, &format!("fn f() {{\n\n{body}\n}}"));
            Vec::from_iter(found.iter().map(|edit| edit.base_lines.map(|lines| lines[0])))
        };
        assert_eq!(base_lines("a(!n);\nlet m = n;\nb(m, n)"), [Some(2)]);
        assert_eq!(base_lines("a(n);\nlet m = n + 1; // Since.\nb(m, n)"), [Some(3)]);
        assert_eq!(base_lines("a(n);\nlet m = n;\nb(m.pow(2), -n)"), [Some(4); 2]);
        // These lines are new as a whole, though one is like a line of the base.
        assert_eq!(base_lines("a(n);\nlet m = n;\na(n);\nb(m, n)"), [None]);
        assert_eq!(base_lines("a(n);\nlet m = n\n.pow(2);\nb(m, n)"), [None]);
    }

    #[test]
    fn a_local_goes_with_the_edits_that_use_it() {
        let (_, found) =
            edits("fn f() { g(1); h(2); k(3); }", "fn f() { let n = 5; g(n); h(4); k(n); }");
        assert_eq!(
            Vec::from_iter(found.iter().map(|edit| Vec::from_iter(edit.needs.clone()))),
            [vec![0, 1, 3], vec![1], vec![2], vec![3]]
        );
    }

    fn block(random: &mut fastrand::Rng, noise: &mut fastrand::Rng, depth: u8) -> String {
        let mut statements = String::new();
        for _ in 0..random.usize(1..5) {
            let (kind, number) = (
                random.u8(..if depth == 0 { 3 } else { 6 }),
                random.u8(..4) + u8::from(noise.u8(..6) == 0),
            );
            let [first, second] = [(); 2]
                .map(|()| if kind > 2 { block(random, noise, depth - 1) } else { String::new() });
            let statement = match (kind + u8::from(noise.u8(..9) == 0)) % 6 {
                0 => format!("let a = g({number}, b);"),
                1 => format!("a <<= [{}1][0];", "2, ".repeat(number.into())),
                2 => "return;".to_owned(),
                3 => format!("if a > {number} {{ {first} }} else {{ {second} }}"),
                4 => format!(
                    "match a {{ {} _ => {{ {first} }} }}",
                    "1 => h(), ".repeat(number.into())
                ),
                _ => format!("each(|n| {{ {first} }}, {number});"),
            };
            statements += if noise.u8(..9) == 0 { "" } else { &statement };
        }
        statements
    }

    #[test]
    fn undoing_every_edit_gives_the_base_back() {
        for seed in 0..500 {
            let version = |noise| {
                format!(
                    "fn f() {{ {} }}",
                    block(
                        &mut fastrand::Rng::with_seed(seed),
                        &mut fastrand::Rng::with_seed(noise),
                        2
                    )
                )
            };
            edits(&version(2 * seed), &version(2 * seed + 1));
        }
    }

    #[test]
    fn undone_code_gets_its_parameters_as_it_had_them() {
        let [base, new] =
            ["fn f(&self, mut a: u8, b: M<K, V>) {}", "fn f(&self, a: u8, c: M<K, V>) {}"]
                .map(|text| Lexed::new(text.to_owned()));
        let preludes = new.item("f", 1).unwrap().preludes_for(&base.item("f", 1).unwrap());
        assert_eq!(preludes, ["let mut a = a;", "let mut a = a;let mut b = c;"]);
    }
}

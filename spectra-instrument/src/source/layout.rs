//! Decides which trailing commas and which spaces are only layout. Code that differs in nothing else
//! is not edited. Where the tokens leave doubt, the difference counts.

use super::lexing::{Class, ends_in_operand};
use crate::tokens::{before, is_word};
use proc_macro2::{Delimiter, Spacing, TokenTree};

/// The marks that mean something else when written together.
pub(crate) const OPERATORS: [&str; 23] = [
    "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "<<", ">>",
    "<<=", ">>=", "::", "->", "=>", "..", "..=",
];

/// The standard macros that read their arguments as ordinary code.
const PLAIN_MACROS: &str = "assert assert_eq assert_ne cfg concat dbg debug_assert debug_assert_eq \
    debug_assert_ne env eprint eprintln format format_args include include_bytes include_str matches \
    option_env panic print println thread_local todo try unimplemented unreachable vec write writeln";

/// Who reads a row of tokens.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// The compiler, as ordinary code.
    Code,
    /// The same, between parentheses that are no list of arguments.
    Tuple,
    /// The compiler, as the rules of a `macro_rules!`.
    Rules,
    /// A macro, which may tell any two rows apart. rustfmt keeps the commas there.
    MacroInput,
}

/// The tokens between one pair of brackets.
pub(crate) struct Row {
    pub tokens: Vec<TokenTree>,
    classes: Vec<Class>,
    context: Context,
}

/// By how much the last of these tokens may change the depth of generics.
fn angle(tokens: &[Class]) -> i32 {
    match tokens {
        [.., Class::Mark('-' | '='), Class::Mark('>')] => 0,
        [.., Class::Mark('>')] => -1,
        _ => tokens.ends_with(&[Class::Mark('<')]).into(),
    }
}

impl Row {
    /// Tokens with nothing around them: code, or the rules of a macro.
    pub fn outermost(tokens: proc_macro2::TokenStream) -> Row {
        let row = Row::new(tokens, Context::Code);
        let has_rules =
            matches!(row.classes[..], [Class::Group(_), Class::Mark('='), Class::Mark('>'), ..]);
        Row { context: if has_rules { Context::Rules } else { Context::Code }, ..row }
    }

    fn new(tokens: proc_macro2::TokenStream, context: Context) -> Row {
        let tokens = Vec::from_iter(tokens);
        Row { classes: tokens.iter().map(Class::of).collect(), tokens, context }
    }

    /// What is inside the token at `at`, if that is a group.
    pub fn inside(&self, at: usize) -> Option<Row> {
        use Class::*;
        let TokenTree::Group(group) = &self.tokens[at] else { return None };
        let context = match (self.context, &self.classes[..at]) {
            (Context::Rules, [.., Mark('>')]) => Context::Code,
            (Context::Rules | Context::MacroInput, _) | (_, [.., Mark('$')]) => Context::MacroInput,
            (_, [.., Name, Mark('!'), Name]) if self.has_word(at, 3, "macro_rules") => {
                Context::Rules
            }
            (_, [name @ .., Mark('!')]) if name.last() == Some(&Name) && ends_in_operand(name) => {
                let is_plain = PLAIN_MACROS.split(' ').any(|name| self.has_word(at, 2, name));
                if is_plain { Context::Code } else { Context::MacroInput }
            }
            _ if group.delimiter() == Delimiter::Parenthesis && !self.is_called(at) => {
                Context::Tuple
            }
            _ => Context::Code,
        };
        Some(Row::new(group.stream(), context))
    }

    fn has_word(&self, at: usize, back: usize, word: &str) -> bool {
        is_word(before(&self.tokens, at, back), word)
    }

    /// Whether the parentheses at `at` surely hold arguments, parameters or fields.
    fn is_called(&self, at: usize) -> bool {
        use Class::*;
        match &self.classes[..at] {
            [.., Mark('#'), Group(_)] | [.., Group(Delimiter::Brace)] => false,
            [.., Group(_)] => !self.has_word(at, 2, "pub"),
            tokens if !ends_in_operand(tokens) || self.has_word(at, 1, "pub") => false,
            // Generics, as in `f::<T>(..)` and `fn f<T>(..)`, or else a comparison.
            tokens @ [.., Mark('>')] => {
                let mut open = 0;
                let start = (0..at).rfind(|&each| {
                    open += angle(&tokens[..=each]);
                    open == 0
                });
                start.is_some_and(|start| {
                    tokens[..start].ends_with(&[Mark(':'), Mark(':')])
                        || ["fn", "struct"].iter().any(|word| self.has_word(start, 2, word))
                })
            }
            _ => true,
        }
    }

    /// Whether it ends in a comma that is no layout, as that of `(x,)`.
    pub fn needs_last_comma(&self) -> bool {
        use Class::*;
        let [rest @ .., Mark(',')] = &self.classes[..] else { return false };
        // The commas of `Map<K, V>` and `|a, b|` do not part the items of a tuple.
        let (first, others) =
            rest.split_at(rest.iter().position(|class| *class == Mark(',')).unwrap_or(rest.len()));
        let open_generics =
            (1..=first.len()).fold(0, |open, end| (open + angle(&first[..end])).max(0));
        let bars = first.iter().filter(|class| **class == Mark('|')).count();
        let may_be_one_item = others.is_empty()
            || (open_generics > 0 && others.contains(&Mark('>')))
            || (bars % 2 == 1 && others.contains(&Mark('|')));
        self.context == Context::MacroInput || (self.context == Context::Tuple && may_be_one_item)
    }

    /// Whether the space after the token at `at` keeps two marks from being an operator, as in `a & &b`.
    pub fn needs_space_after(&self, at: usize) -> bool {
        let [TokenTree::Punct(left), TokenTree::Punct(right), ..] = &self.tokens[at..] else {
            return false;
        };
        let pair = String::from_iter([left.as_char(), right.as_char()]);
        left.spacing() == Spacing::Alone
            && match self.context {
                Context::MacroInput => OPERATORS.iter().any(|each| each.ends_with(&pair)),
                _ => matches!(&*pair, "&&" | "||") && ends_in_operand(&self.classes[..at]),
            }
    }
}

#[cfg(test)]
mod tests {
    use crate::experiment::Lexed;
    use crate::source::{fingerprint, with_syntax};

    /// Whether the fingerprints of the two bodies differ, and whether an edit is found between them.
    fn differ(bodies: [&str; 2]) -> [bool; 2] {
        let texts = bodies.map(|body| format!("fn f() {{ {body} }}"));
        let [left, right] =
            texts.each_ref().map(|text| with_syntax(text, 2021, fingerprint).unwrap());
        let [base, new] = texts.map(Lexed::new);
        let edits = new.item("f", 1).unwrap().edits_since(&base.item("f", 1).unwrap());
        [left != right, !edits.is_empty()]
    }

    #[test]
    fn a_comma_counts_where_it_may_make_another_program() {
        let edits = [
            "g((x@))",
            "return (x@)",
            "a > (x@)",
            "!(x@)",
            "let (x@) = y;",
            "x as &'a (M<K, V>@)",
            "(|a, b| c@)",
            "if a {} (x@)",
            "vec![(x@)]",
            "own!(x@)",
            "own!([g(x@)])",
            "macro_rules! m { (x@) => {} }",
            "struct S(pub (u8@));",
        ];
        let layout = [
            "g(x@)",
            "a.g::<Vec<T>>(x@)",
            "(a.g)(x@)",
            "(x, y@)",
            "x as (A<B>, C<D>@)",
            "[x@]",
            "S { x@ }",
            "vec![x@]",
            "assert!(g(x@)@)",
            "fn g<F: Fn() -> u8>(f: F@) {}",
            "macro_rules! m { () => { g(x@) } }",
        ];
        for code in edits.iter().chain(&layout) {
            let found = differ([&code.replace('@', ","), &code.replace('@', "")]);
            assert_eq!(found, [edits.contains(code); 2], "{code}");
        }
    }

    #[test]
    fn a_space_counts_where_it_parts_an_operator() {
        for code in ["a &@&b", "g() |@|b| c", "own!(a..@=b)", "own!(a =@> b)"] {
            assert_eq!(
                differ([&code.replace('@', " "), &code.replace('@', "")]),
                [true; 2],
                "{code}"
            );
        }
    }

    #[test]
    fn plain_code_has_the_fingerprint_that_recordings_store() {
        let stored = "fn f Parenthesis a : & & u8 end Brace a & & g Parenthesis | | & & b end end ";
        let found = with_syntax("/** c */ fn f(a: &&u8,) { a && g(|| &&b,) }", 2021, fingerprint);
        assert_eq!(found, Ok(xxhash_rust::xxh3::xxh3_64(stored.as_bytes())));
    }
}

//! Turns users' text into tokens, and refuses text that nests too deeply.
//!
//! Parsing, visiting, cloning and dropping syntax all recurse. Within the limits here they need
//! less than 64 MB of stack, even in a debug build.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const MAX_BRACKETS: usize = 256;
/// A level is the stack that one link of `a + b + c` takes, about 4 kB in a debug build.
const MAX_LEVELS: usize = 10_000;
/// The levels that syn takes to parse a type inside another.
const TYPE_LEVELS: usize = 10;

/// The keywords that an expression, a pattern or a type can follow.
const KEYWORDS: [&str; 19] = [
    "as", "become", "box", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let",
    "match", "move", "mut", "return", "where", "while", "yield",
];

/// What can be told of a token without parsing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Name,
    Keyword(&'static str),
    Literal,
    Mark(char),
    Group(Delimiter),
}

impl Class {
    pub fn of(token: &TokenTree) -> Class {
        match token {
            TokenTree::Ident(word) => {
                KEYWORDS.into_iter().find(|each| word == each).map_or(Class::Name, Class::Keyword)
            }
            TokenTree::Literal(_) => Class::Literal,
            TokenTree::Punct(mark) => Class::Mark(mark.as_char()),
            TokenTree::Group(group) => Class::Group(group.delimiter()),
        }
    }
}

/// Whether an operator after these tokens can have a left side.
pub(super) fn ends_in_operand(tokens: &[Class]) -> bool {
    use Class::*;
    !matches!(tokens, [.., Mark('\''), Name] | [.., Mark('-' | '='), Mark('>')])
        && matches!(tokens, [.., Name | Literal | Group(_) | Mark('?' | '>')])
}

/// The tokens of `text`. Neither lexing nor the check of their depth recurses.
pub(crate) fn lex(text: &str) -> syn::Result<TokenStream> {
    let tokens: TokenStream = text.parse()?;
    let mut pending = vec![(tokens.clone(), 0, 0)];
    while let Some((stream, brackets, outer_levels)) = pending.pop() {
        let row = Vec::from_iter(stream);
        let (levels, deepest) = levels(&Vec::from_iter(row.iter().map(Class::of)));
        let levels = outer_levels + levels;
        if levels > MAX_LEVELS {
            let reason = format!("operators nest more than {MAX_LEVELS} levels deep");
            return Err(syn::Error::new(row[deepest].span(), reason));
        }
        for token in row {
            let TokenTree::Group(group) = token else { continue };
            if brackets == MAX_BRACKETS {
                let reason = format!("brackets nest more than {MAX_BRACKETS} deep");
                return Err(syn::Error::new(group.span(), reason));
            }
            pending.push((group.stream(), brackets + 1, levels));
        }
    }
    Ok(tokens)
}

/// Estimates how deep the syntax of `row` gets outside its groups, and at which token.
fn levels(row: &[Class]) -> (usize, usize) {
    use Class::*;
    // The operators of an expression end at a comma or an `else`. What is around it stays open.
    let (mut deepest, mut operators, mut generics, mut around) = ((0, 0), 0, 0, 0);
    for at in 0..row.len() {
        let before = &row[..at];
        let is_prefix = || !ends_in_operand(before.strip_suffix(&row[at..=at]).unwrap_or(before));
        match (before, &row[at..]) {
            (_, [Keyword("else"), ..]) => (operators, generics, around) = (0, 0, around + 1),
            (_, [Keyword("as" | "in"), ..]) => operators += 1,
            // A statement, an item or an arm begins.
            (_, [Mark(';'), ..])
            | ([.., Mark('=')], [Mark('>'), ..])
            | ([.., Group(Delimiter::Brace)], [Name | Keyword(_) | Mark('#'), ..]) => {
                (operators, generics, around) = (0, 0, 0)
            }
            (_, [Mark(','), ..]) => operators = 0,
            // Leaves and attributes hold nothing of what follows them.
            (_, [Name | Literal | Mark('#'), ..])
            | ([.., Mark('#')] | [.., Mark('#'), Mark('!')], [Mark('!') | Group(_), ..]) => {}
            (_, [Mark('<'), Mark('<' | '='), ..])
            | ([.., Mark('<')], [Mark('<'), ..])
            | ([.., Mark('-')], [Mark('>'), ..]) => operators += TYPE_LEVELS,
            (_, [Mark('&' | '*'), ..]) if is_prefix() => operators += TYPE_LEVELS,
            (_, [Mark('<'), ..]) => generics += 1,
            (_, [Mark('>'), ..]) if generics > 0 => generics -= 1,
            (_, [Mark('|'), ..]) if !ends_in_operand(before) => around += 3,
            (_, [Keyword(_), ..]) => operators += 3,
            (_, [Mark('=' | '|'), ..]) => operators += 2,
            _ => operators += 1,
        }
        deepest = deepest.max((operators + generics * TYPE_LEVELS + around, at));
    }
    deepest
}

#[cfg(test)]
mod tests {
    use crate::source::{fingerprint, with_syntax};

    fn read(text: &str) -> Result<u64, String> {
        with_syntax(text, 2018, |file| {
            syn::visit::visit_file(&mut Everything, file);
            fingerprint(&file.clone())
        })
    }

    struct Everything;
    impl syn::visit::Visit<'_> for Everything {}

    /// A function whose body has `open` and `close` so many times around `middle`.
    fn nested([start, open, middle, close]: [&str; 4], times: usize) -> String {
        format!("fn f() {{\n{start} {}{middle}{} }}", open.repeat(times), close.repeat(times))
    }

    #[test]
    fn the_deepest_text_that_passes_fits_the_stack_and_a_deeper_one_is_refused() {
        let forms = [
            (["", "(", "x", ")"], 255),
            (["", "mod a {", "", "}"], 255),
            (["", "", "x", " + a"], 9000),
            (["", "", "x", " && a"], 4500),
            (["", "", "x", ".a()"], 4500),
            (["", "if a < B {} else ", "{}", ""], 9000),
            (["", "!", "x", ""], 9000),
            (["", "return ", "x", ""], 3000),
            (["", "a = ", "x", ""], 4500),
            (["", "|a, b| ", "x", ""], 3000),
            (["x as", "&", "T", ""], 900),
            (["x as", "fn() -> ", "T", ""], 800),
            (["x as", "A<B, ", "T", ", C>"], 900),
        ];
        let check = move || {
            for (form, times) in forms {
                assert_eq!(read(&nested(form, times)).err(), None, "{form:?}");
                let reason = read(&nested(form, times * 5 / 4)).unwrap_err();
                assert!(reason.starts_with("line 2: ") && reason.contains("nest more"), "{reason}");
            }
        };
        std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
    }

    #[test]
    fn what_is_only_long_passes() {
        for each in ["//! a\n", "fn a() {}", "a();", "1 << 2 | B,", "1 => {}", "a: Vec<u8>,"] {
            assert!(super::lex(&each.repeat(11_000)).is_ok(), "{each}");
        }
    }
}

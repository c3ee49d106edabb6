//! The values of literals.

use crate::source::lex;
use proc_macro2::{TokenStream, TokenTree};
use syn::Lit;

/// The value of a literal. A `bool` and a `char` are numbers, and text is bytes.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Constant {
    Number(i128),
    Float(f64),
    Bytes(Vec<u8>),
    List(Vec<Constant>),
}

/// How a literal is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Integer,
    Byte,
    Float,
    Bool,
    Char,
    Text,
    Bytes,
    /// What a program reads from a file or its standard input: bytes, but mostly text.
    Content,
    /// An argument of a program.
    Argument,
    /// The name of a file or a variable, which a search only sets, and does not vary.
    Name,
}

pub(super) fn of(literal: &Lit) -> Option<(Kind, Constant)> {
    Some(match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            (Kind::Float, Constant::Float(number.base10_parse().ok()?))
        }
        Lit::Int(number) => (Kind::Integer, Constant::Number(number.base10_parse().ok()?)),
        Lit::Float(number) => (Kind::Float, Constant::Float(number.base10_parse().ok()?)),
        Lit::Byte(byte) => (Kind::Byte, Constant::Number(byte.value().into())),
        Lit::Bool(flag) => (Kind::Bool, Constant::Number(flag.value.into())),
        Lit::Char(letter) => (Kind::Char, Constant::Number(u32::from(letter.value()).into())),
        Lit::Str(text) => (Kind::Text, Constant::Bytes(text.value().into_bytes())),
        Lit::ByteStr(bytes) => (Kind::Bytes, Constant::Bytes(bytes.value())),
        _ => return None,
    })
}

/// Each literal in `code`, but for attributes, with the name of the function that it is passed to.
pub fn constants(code: &str) -> Vec<(String, Kind, Constant)> {
    fn collect(tokens: TokenStream, callee: &str, found: &mut Vec<(String, Kind, Constant)>) {
        let mut before = String::new();
        for token in tokens {
            match &token {
                TokenTree::Group(_) if before == "#" => {}
                TokenTree::Group(group) => collect(group.stream(), &before, found),
                TokenTree::Literal(literal) => found.extend(
                    of(&Lit::new(literal.clone()))
                        .map(|(kind, value)| (callee.to_owned(), kind, value)),
                ),
                _ => {}
            }
            before = if matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) {
                token.to_string()
            } else {
                String::new()
            };
        }
    }
    let mut found = Vec::new();
    collect(lex(code).unwrap_or_default(), "", &mut found);
    proc_macro2::extra::invalidate_current_thread_spans();
    found
}

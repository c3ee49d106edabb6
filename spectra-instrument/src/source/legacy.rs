//! Makes the syntax of older editions, and of later ones, something that syn parses.
//!
//! Only the parser sees the result. The text that is compiled keeps its own spelling.

use crate::tokens::{before, is_lone_colon, is_punct, is_word};
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

pub(super) fn modernize(tokens: TokenStream, edition: u16) -> TokenStream {
    if edition >= 2021 {
        return tokens;
    }
    let row: Vec<_> = tokens.into_iter().collect();
    let mut modern = Vec::with_capacity(row.len());
    // From `fn name` to the list of parameters: how deep in generics we are.
    let mut signature = None;
    for (at, token) in row.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                let mut inner = modernize(group.stream(), edition);
                if signature == Some(0) && group.delimiter() == Delimiter::Parenthesis {
                    signature = None;
                    inner = name_parameters(inner);
                }
                let mut rebuilt = Group::new(group.delimiter(), inner);
                rebuilt.set_span(group.span());
                modern.push(rebuilt.into());
            }
            TokenTree::Ident(word)
                if edition == 2015 && is_later_keyword(word, row.get(at + 1)) =>
            {
                modern.push(Ident::new_raw(&word.to_string(), word.span()).into());
            }
            TokenTree::Ident(word) if is_bare_closure_type(&row, at) => {
                modern.extend([Ident::new("dyn", word.span()).into(), token.clone()])
            }
            _ => {
                if edition == 2015
                    && is_word(Some(token), "fn")
                    && matches!(row.get(at + 1), Some(TokenTree::Ident(_)))
                {
                    signature = Some(0);
                }
                signature = signature.map(|depth| depth + angle(&row, at));
                modern.push(token.clone());
            }
        }
    }
    modern.into_iter().collect()
}

fn angle(row: &[TokenTree], at: usize) -> i32 {
    i32::from(is_punct(row.get(at), '<'))
        - i32::from(is_punct(row.get(at), '>') && !is_punct(before(row, at, 1), '-'))
}

fn is_later_keyword(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_type = matches!(next, Some(TokenTree::Ident(next)) if next != "as" && next != "in")
        || is_punct(next, '\'')
        || is_punct(next, '$');
    word == "async" || word == "await" || word == "try" || (word == "dyn" && !starts_type)
}

/// `Fn(..)` as a type, without its `dyn`.
fn is_bare_closure_type(row: &[TokenTree], at: usize) -> bool {
    let previous = before(row, at, 1);
    ["Fn", "FnMut", "FnOnce"].iter().any(|name| is_word(row.get(at), name))
        && matches!(row.get(at + 1), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis)
        && (at == 0
            || ['&', '<', '='].iter().any(|&mark| is_punct(previous, mark))
            || is_word(previous, "mut")
            || is_word(previous, "const")
            || is_punct(before(row, at, 2), '\''))
}

/// Puts `_:` before each parameter that is only a type.
fn name_parameters(parameters: TokenStream) -> TokenStream {
    let row: Vec<_> = parameters.into_iter().collect();
    let (mut named, mut start, mut depth) = (Vec::new(), 0, 0);
    for end in 0..=row.len() {
        depth += angle(&row, end);
        if end < row.len() && !(depth == 0 && is_punct(row.get(end), ',')) {
            continue;
        }
        let has_name = (start..end).any(|at| {
            is_lone_colon(&row, at)
                || is_word(row.get(at), "self")
                || is_punct(row.get(at), '$')
                || is_punct(row.get(at), '.')
        });
        if start < end && !has_name {
            named.extend([
                TokenTree::from(Ident::new("_", row[start].span())),
                Punct::new(':', Spacing::Alone).into(),
            ]);
        }
        named.extend(row[start..row.len().min(end + 1)].iter().cloned());
        start = end + 1;
    }
    named.into_iter().collect()
}

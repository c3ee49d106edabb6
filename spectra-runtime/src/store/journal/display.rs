//! Values as Rust would write them. Control characters are always escaped.

use super::node::{Node, Shape};
use super::value::ValueRef;
use std::fmt::{self, Display, Write};

enum Piece<'v> {
    Value(ValueRef<'v>),
    Text(&'v str),
}

/// A precision, as in `{:.80}`, is the number of bytes after which the rest is left out. With `{:#}`, a
/// value stands as its type prints it, where that is known.
impl Display for ValueRef<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = formatter.precision().unwrap_or(usize::MAX);
        let (mut text, mut pending) = (String::new(), vec![Piece::Value(*self)]);
        while let Some(piece) = pending.pop().filter(|_| text.len() <= limit) {
            match piece {
                Piece::Text(piece) => text.extend(escaped(piece)),
                Piece::Value(value)
                    if let (true, Some(own), Node::Record(shape)) =
                        (formatter.alternate(), value.text(), value.node()) =>
                {
                    let name = shape.name().0;
                    if opens_with(own, name) {
                        leaf(Node::Shown(own), &mut text)?;
                    } else {
                        write!(text, "{name}(")?;
                        leaf(Node::Shown(own), &mut text)?;
                        text.push(')');
                    }
                }
                Piece::Value(value) => {
                    let start = pending.len();
                    open(value, &mut text, &mut pending)?;
                    pending[start..].reverse();
                }
            }
        }
        if text.len() > limit {
            text.truncate(text.floor_char_boundary(limit));
            text.push('…');
        }
        formatter.write_str(&text)
    }
}

/// Whether a type's own text names the type already, as most `Debug` text does.
fn opens_with(own: &[u8], name: &str) -> bool {
    own.strip_prefix(name.as_bytes())
        .is_some_and(|rest| rest.starts_with(b"(") || rest.starts_with(b" {"))
}

fn escaped(text: &str) -> impl Iterator<Item = char> + '_ {
    text.chars().flat_map(|letter| {
        let is_plain = matches!(letter, '"' | '\'' | '\\');
        is_plain
            .then_some(letter)
            .into_iter()
            .chain(letter.escape_debug().filter(move |_| !is_plain))
    })
}

/// Writes a leaf, or queues the pieces of a compound value.
fn open<'v>(value: ValueRef<'v>, text: &mut String, pieces: &mut Vec<Piece<'v>>) -> fmt::Result {
    let (start, end, is_cut) = match value.node() {
        Node::Record(shape) => {
            record(shape, value, pieces);
            return Ok(());
        }
        Node::Tuple(1) => ("(", ",)", false),
        Node::Tuple(_) => ("(", ")", false),
        Node::List { is_cut } => ("[", "]", is_cut),
        Node::Set { is_cut } | Node::Map { is_cut } => ("{", "}", is_cut),
        node => return leaf(node, text),
    };
    pieces.push(Piece::Text(start));
    for (index, child) in value.children().enumerate() {
        if index > 0 {
            pieces.push(Piece::Text(
                if index % 2 == 1 && matches!(value.node(), Node::Map { .. }) {
                    ": "
                } else {
                    ", "
                },
            ));
        }
        pieces.push(Piece::Value(child));
    }
    pieces
        .extend(is_cut.then_some(Piece::Text(", <skipped>")).into_iter().chain([Piece::Text(end)]));
    Ok(())
}

fn record<'v>(shape: &'v Shape, value: ValueRef<'v>, pieces: &mut Vec<Piece<'v>>) {
    let (owner, variant) = shape.name();
    let name = variant.unwrap_or(owner);
    let fields: Vec<_> = shape.fields.iter().zip(value.children()).collect();
    // What the type says of itself reads better than the raw pointers that it explains.
    if let Some((shown, Node::Shown(own))) = fields.last().map(|field| (field.1, field.1.node())) {
        if opens_with(own, name) {
            pieces.push(Piece::Value(shown));
        } else {
            pieces.extend([
                Piece::Text(name),
                Piece::Text("("),
                Piece::Value(shown),
                Piece::Text(")"),
            ]);
        }
        return;
    }
    pieces.push(Piece::Text(name));
    let is_tuple = shape.fields.first().is_some_and(|name| name == "0");
    let mut separator = if is_tuple { "(" } else { " { " };
    for (name, child) in fields.into_iter().filter(|field| !field.0.starts_with('<')) {
        pieces.push(Piece::Text(std::mem::replace(&mut separator, ", ")));
        if !is_tuple {
            pieces.extend([Piece::Text(name), Piece::Text(": ")]);
        }
        pieces.push(Piece::Value(child));
    }
    if separator == ", " {
        pieces.push(Piece::Text(if is_tuple { ")" } else { " }" }));
    }
}

fn leaf(node: Node<'_>, text: &mut String) -> fmt::Result {
    match node {
        Node::Unsigned(number) => write!(text, "{number}"),
        Node::Negative(number) => write!(text, "{number}"),
        Node::F32(number) => write!(text, "{number:?}"),
        Node::F64(number) => write!(text, "{number:?}"),
        Node::Bool(flag) => write!(text, "{flag}"),
        Node::Char(letter) => write!(text, "{letter:?}"),
        Node::Text(bytes) => write!(text, "{:?}", String::from_utf8_lossy(bytes)),
        Node::Bytes(bytes) if reads_as_text(bytes) => write!(text, "b\"{}\"", bytes.escape_ascii()),
        Node::Bytes(bytes) => write!(text, "{bytes:?}"),
        Node::Digest { len, hash } => write!(text, "<{len} bytes with hash {hash:016x}>"),
        Node::Debug { text: bytes, .. } | Node::Shown(bytes) => {
            escaped(&String::from_utf8_lossy(bytes)).try_for_each(|letter| text.write_char(letter))
        }
        Node::Opaque(name) => write!(text, "<{}>", escaped(&name.text).collect::<String>()),
        Node::Seen(_) => text.write_str("<shared>"),
        Node::Skipped => text.write_str("<skipped>"),
        Node::Absent => text.write_str("_"),
        _ => text.write_str("()"),
    }
}

fn reads_as_text(bytes: &[u8]) -> bool {
    let printable =
        bytes.iter().filter(|byte| byte.is_ascii_graphic() || b" \r\n".contains(byte)).count();
    printable * 3 > bytes.len() * 2
}

//! A value as text that loses nothing, and that text as a journal's bytes again.

use super::scan::{Expected, Scanner, name, quoted};
use super::syntax::{MAX_DEPTH, VARIES};
use crate::recorder::wire::value;
use crate::store::journal::node::Node;
use crate::store::journal::value::ValueRef;
use std::collections::HashMap;

/// `twins` are the same value in other runs. Where they differ from it, it is unknown.
pub(super) fn written(own: ValueRef<'_>, twins: &[ValueRef<'_>], depth: usize) -> String {
    let is_same = |twin: &ValueRef<'_>| match (own.node(), twin.node()) {
        (Node::F32(a), Node::F32(b)) => a.to_bits() == b.to_bits(),
        (Node::F64(a), Node::F64(b)) => a.to_bits() == b.to_bits(),
        (a, b) => a == b && own.children().count() == twin.children().count(),
    };
    if !twins.iter().all(is_same) {
        return VARIES.to_owned();
    } else if depth > MAX_DEPTH {
        return "<skipped>".to_owned();
    }
    let mut others = Vec::from_iter(twins.iter().map(|twin| twin.children()));
    let parts = Vec::from_iter(own.children().map(|child| {
        written(child, &Vec::from_iter(others.iter_mut().filter_map(Iterator::next)), depth + 1)
    }));
    let list = |parts: Vec<String>, is_cut: bool| {
        Vec::from_iter(parts.into_iter().chain(is_cut.then(|| "..".to_owned()))).join(", ")
    };
    match own.node() {
        Node::Unsigned(number) => number.to_string(),
        Node::Negative(number) => number.to_string(),
        Node::F32(number) => format!("f32({number:?})"),
        Node::F64(number) => format!("f64({number:?})"),
        Node::Bool(flag) => flag.to_string(),
        Node::Char(letter) => quoted(letter.to_string().as_bytes(), '\''),
        Node::Unit => "()".to_owned(),
        Node::Text(bytes) => quoted(bytes, '"'),
        Node::Bytes(bytes) => format!("b{}", quoted(bytes, '"')),
        Node::Digest { len, hash } => format!("<hash {hash:016x} of {len} bytes>"),
        Node::Debug { text, owner: [] } => format!("debug{}", quoted(text, '"')),
        Node::Debug { text, owner } => {
            format!("debug{}", quoted(&[owner, &[value::AFTER_ENUM], text].concat(), '"'))
        }
        Node::Shown(text) => format!("shown{}", quoted(text, '"')),
        Node::Tuple(_) => {
            format!("({})", if parts.is_empty() { ",".to_owned() } else { list(parts, false) })
        }
        Node::List { is_cut } => format!("[{}]", list(parts, is_cut)),
        Node::Set { is_cut } => format!("set{{{}}}", list(parts, is_cut)),
        Node::Map { is_cut } => format!(
            "map{{{}}}",
            list(parts.chunks(2).map(|pair| pair.join(" => ")).collect(), is_cut)
        ),
        Node::Opaque(shape) => format!("<opaque {}>", name(&shape.text)),
        Node::Seen(visit) => format!("<shared {visit}>"),
        Node::Skipped => "<skipped>".to_owned(),
        Node::Absent => "_".to_owned(),
        Node::Record(shape) => {
            let whole = shape.text.split(' ').next().unwrap_or_default();
            // The words of this syntax start in lower case.
            let head = if whole.starts_with(char::is_uppercase) {
                name(whole)
            } else {
                quoted(whole.as_bytes(), '`')
            };
            match (0..).zip(&shape.fields).all(|(at, field): (usize, _)| *field == at.to_string()) {
                _ if parts.is_empty() => head,
                true => format!("{head}({})", list(parts, false)),
                false => format!(
                    "{head} {{ {} }}",
                    list(
                        shape
                            .fields
                            .iter()
                            .zip(parts)
                            .map(|(field, part)| format!("{}: {part}", name(field)))
                            .collect(),
                        false
                    )
                ),
            }
        }
    }
}

pub(super) fn put_number(mut number: u128, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn tagged(tag: u8, number: u128) -> Vec<u8> {
    let mut bytes = vec![tag];
    put_number(number, &mut bytes);
    bytes
}

/// The names of one test's sites and shapes.
#[derive(Default)]
pub(super) struct Names {
    pub bytes: Vec<u8>,
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn number(&mut self, text: &str) -> u128 {
        let next = self.numbers.len();
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            put_number(text.len() as u128, &mut self.bytes);
            self.bytes.extend(text.bytes());
            next
        }) as u128
    }
}

/// The journal's bytes for the value that `line` starts with.
pub(super) fn read(
    line: &mut Scanner<'_>,
    names: &mut Names,
    depth: usize,
) -> Result<Vec<u8>, Expected> {
    if depth > MAX_DEPTH + 1 {
        return Err("a value that is nested less deeply");
    }
    let words = [
        ("true", value::TRUE),
        ("false", value::FALSE),
        ("()", value::UNIT),
        ("_", value::ABSENT),
        ("<skipped>", value::SKIPPED),
        (VARIES, value::SKIPPED),
    ];
    if let Some(word) = words.iter().find(|word| line.eat(word.0)) {
        return Ok(vec![word.1]);
    }
    for (start, tag) in [
        ("\"", value::STRING),
        ("b\"", value::BYTES),
        ("debug\"", value::DEBUG),
        ("shown\"", value::SHOWN),
    ] {
        if line.0.starts_with(start) && line.eat(&start[..start.len() - 1]) {
            let text = line.quoted('"')?;
            return Ok([tagged(tag, text.len() as u128), text].concat());
        }
    }
    if let Some((_, end, tag)) =
        [("[", "]", value::LIST), ("set{", "}", value::SET), ("map{", "}", value::MAP)]
            .into_iter()
            .find(|kind| line.eat(kind.0))
    {
        let (mut bytes, mut last) = (vec![tag], value::END);
        line.list(end, |line| {
            if line.eat("..") {
                last = value::CUT;
                return Ok(());
            }
            bytes.extend(read(line, names, depth + 1)?);
            if tag == value::MAP && line.eat(" => ") {
                bytes.extend(read(line, names, depth + 1)?);
            }
            Ok(())
        })?;
        return Ok([bytes, vec![last]].concat());
    }
    if line.0.starts_with(|letter: char| letter.is_uppercase() || matches!(letter, '`' | '(')) {
        compound(line, names, depth)
    } else {
        scalar(line, names)
    }
}

fn compound(line: &mut Scanner<'_>, names: &mut Names, depth: usize) -> Result<Vec<u8>, Expected> {
    let (mut shape, mut parts) =
        (if line.0.starts_with('(') { None } else { Some(line.name()?) }, Vec::new());
    let count = if line.eat("(,)") {
        0
    } else if line.eat("(") {
        let count =
            line.list(")", |line| read(line, names, depth + 1).map(|part| parts.extend(part)))?;
        shape.iter_mut().for_each(|shape| shape.extend((0..count).map(|at| format!(" {at}"))));
        count
    } else if line.eat(" { ") {
        line.list(" }", |line| {
            let field = line.name()?;
            shape.iter_mut().for_each(|shape| shape.extend([" ", &field]));
            line.expect(": ")?;
            read(line, names, depth + 1).map(|part| parts.extend(part))
        })?
    } else {
        0
    };
    Ok([
        shape.map_or(tagged(value::TUPLE, count as u128), |shape| {
            tagged(value::RECORD, names.number(&shape))
        }),
        parts,
    ]
    .concat())
}

fn scalar(line: &mut Scanner<'_>, names: &mut Names) -> Result<Vec<u8>, Expected> {
    fn until<T: std::str::FromStr>(
        line: &mut Scanner<'_>,
        end: &'static str,
    ) -> Result<T, Expected> {
        let number = line
            .take_while(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '.'))
            .parse()
            .map_err(|_| "a value")?;
        line.expect(end).map(|()| number)
    }
    Ok(if line.0.starts_with('\'') {
        tagged(
            value::CHAR,
            u32::from(line.text('\'')?.parse::<char>().map_err(|_| "one character")?).into(),
        )
    } else if line.eat("f32(") {
        [&[value::F32][..], &until::<f32>(line, ")")?.to_le_bytes()].concat()
    } else if line.eat("f64(") {
        [&[value::F64][..], &until::<f64>(line, ")")?.to_le_bytes()].concat()
    } else if line.eat("<hash ") {
        let hash =
            u64::from_str_radix(&until::<String>(line, " of ")?, 16).map_err(|_| "a hash")?;
        [tagged(value::DIGEST, until(line, " bytes>")?), hash.to_le_bytes().into()].concat()
    } else if line.eat("<shared ") {
        tagged(value::SEEN, until(line, ">")?)
    } else if line.eat("<opaque ") {
        let number = names.number(&line.name()?);
        line.expect(">").map(|()| tagged(value::OPAQUE, number))?
    } else if line.0.starts_with('-') {
        tagged(value::NEGATIVE, !until::<i128>(line, "")? as u128)
    } else {
        tagged(value::UINT, until(line, "")?)
    })
}

//! Reads the bytes of values, one node at a time.

use super::node::{Node, Shape};
use crate::recorder::wire::value;
use crate::store::error::Malformed;

pub(super) struct Cursor<'t> {
    bytes: &'t [u8],
    pub at: usize,
}

pub(super) enum Token<'t> {
    Node(Node<'t>),
    /// Ends a list, set or map.
    End {
        is_cut: bool,
    },
    /// The value at this offset, again.
    Repeat(usize),
    /// The slot holds what it held at entry.
    Unchanged,
}

impl<'t> Cursor<'t> {
    pub fn new(bytes: &'t [u8], at: usize) -> Cursor<'t> {
        Cursor { bytes, at }
    }

    pub fn since(&self, start: usize) -> &'t [u8] {
        &self.bytes[start..self.at]
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        let byte = *self.bytes.get(self.at).ok_or(Malformed::ENDED)?;
        self.at += 1;
        Ok(byte)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let array = *self.bytes[self.at..].first_chunk().ok_or(Malformed::ENDED)?;
        self.at += N;
        Ok(array)
    }

    #[inline]
    fn wide(&mut self) -> Result<u128, Malformed> {
        let mut number = 0;
        for shift in (0..128).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Malformed("a number is too long"))
    }

    #[inline]
    pub fn number(&mut self) -> Result<usize, Malformed> {
        usize::try_from(self.wide()?).map_err(|_| Malformed("a length is too large"))
    }

    /// A length, then that many bytes.
    pub fn counted(&mut self) -> Result<&'t [u8], Malformed> {
        let len = self.number()?;
        let bytes = self.bytes[self.at..].get(..len).ok_or(Malformed::ENDED)?;
        self.at += len;
        Ok(bytes)
    }

    /// Takes the next node if it is a number of up to 28 bits.
    #[inline(always)]
    pub fn small_number(&mut self) -> Option<u32> {
        let (number, len) = match *self.bytes.get(self.at..)? {
            [tag @ 0..=0x7f, ..] => ([tag, 0, 0, 0], 1),
            [tag @ value::UINT_12..=0x8f, a, ..] => ([a, tag & 0xf, 0, 0], 2),
            [tag @ value::UINT_20..=0x9f, a, b, ..] => ([a, b, tag & 0xf, 0], 3),
            [tag @ value::UINT_28..=0xcf, a, b, c, ..] => ([a, b, c, tag & 0xf], 4),
            _ => return None,
        };
        self.at += len;
        Some(u32::from_le_bytes(number))
    }

    #[inline]
    pub fn token(&mut self, names: &'t [Shape]) -> Result<Token<'t>, Malformed> {
        if let Some(number) = self.small_number() {
            return Ok(Token::Node(Node::Unsigned(number.into())));
        }
        let tag = self.byte()?;
        let name = |number: usize| names.get(number).ok_or(Malformed("a name is not defined"));
        Ok(Token::Node(match tag {
            // A whole one was taken above.
            0..=0x9f | value::UINT_28..=0xcf => return Err(Malformed::ENDED),
            value::UINT => Node::Unsigned(self.wide()?),
            value::NEGATIVE => Node::Negative(!(self.wide()? as i128)),
            value::F32 => Node::F32(f32::from_le_bytes(self.array()?)),
            value::F64 => Node::F64(f64::from_le_bytes(self.array()?)),
            value::FALSE => Node::Bool(false),
            value::TRUE => Node::Bool(true),
            value::CHAR => Node::Char(
                u32::try_from(self.wide()?)
                    .ok()
                    .and_then(char::from_u32)
                    .unwrap_or(char::REPLACEMENT_CHARACTER),
            ),
            value::UNIT => Node::Unit,
            value::STRING => Node::Text(self.counted()?),
            value::BYTES => Node::Bytes(self.counted()?),
            value::DIGEST => {
                Node::Digest { len: self.number()?, hash: u64::from_le_bytes(self.array()?) }
            }
            value::DEBUG => {
                let text = self.counted()?;
                let (owner, rest) = text.split_at(
                    text.iter()
                        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                        .count(),
                );
                rest.strip_prefix(&[value::AFTER_ENUM])
                    .map_or(Node::Debug { text, owner: &[] }, |text| Node::Debug { text, owner })
            }
            value::SHOWN => Node::Shown(self.counted()?),
            value::RECORD => Node::Record(name(self.number()?)?),
            value::TUPLE => Node::Tuple(self.number()?),
            value::LIST => Node::List { is_cut: false },
            value::SET => Node::Set { is_cut: false },
            value::MAP => Node::Map { is_cut: false },
            value::OPAQUE => Node::Opaque(name(self.number()?)?),
            value::SEEN => Node::Seen(self.number()?),
            value::SKIPPED => Node::Skipped,
            value::ABSENT => Node::Absent,
            value::END => return Ok(Token::End { is_cut: false }),
            value::CUT => return Ok(Token::End { is_cut: true }),
            value::UNCHANGED => return Ok(Token::Unchanged),
            value::REPEAT => return Ok(Token::Repeat(self.number()?)),
            _ => return Err(Malformed("a value has an unknown tag")),
        }))
    }
}

/// Follows the nesting of one value. Each open node has a count of children to come, or none if an
/// end mark closes it.
#[derive(Default)]
pub(super) struct Nesting(Vec<Option<usize>>);

impl Nesting {
    /// Takes a node, and returns how many nodes it completes, itself included.
    #[inline]
    pub fn node(&mut self, node: &Node<'_>) -> usize {
        let children = match node {
            Node::List { .. } | Node::Set { .. } | Node::Map { .. } => None,
            Node::Record(shape) if !shape.fields.is_empty() => Some(shape.fields.len()),
            Node::Tuple(len @ 1..) => Some(*len),
            _ => return self.completed(),
        };
        self.0.push(children);
        0
    }

    /// Takes an end mark, and returns how many nodes it completes.
    pub fn end(&mut self) -> Result<usize, Malformed> {
        match self.0.pop() {
            Some(None) => Ok(self.completed()),
            _ => Err(Malformed("an end mark closes nothing")),
        }
    }

    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn completed(&mut self) -> usize {
        let mut completed = 1;
        while let Some(Some(left)) = self.0.last_mut() {
            *left -= 1;
            if *left > 0 {
                break;
            }
            self.0.pop();
            completed += 1;
        }
        completed
    }
}

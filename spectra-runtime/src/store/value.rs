//! A captured value. Its nodes lie in a flat list, so no depth of nesting needs recursion.

use super::error::Malformed;
use super::tokens::{Cursor, Nesting, Token};
use crate::recorder::hash::digest;

/// A name from a journal, read as that of a struct or variant and its fields.
#[derive(Debug, PartialEq)]
pub struct Shape {
    /// The whole name.
    pub text: String,
    /// The names of the fields.
    pub fields: Vec<String>,
    pub(super) hash: u64,
}

impl Shape {
    pub(super) fn new(text: &str) -> Shape {
        Shape {
            text: text.to_owned(),
            fields: text.split(' ').skip(1).map(str::to_owned).collect(),
            hash: digest(text.as_bytes()),
        }
    }

    /// The type's name, and the variant's.
    pub fn name(&self) -> (&str, Option<&str>) {
        let name = self.text.split(' ').next().unwrap_or_default();
        name.split_once("::").map_or((name, None), |(owner, variant)| (owner, Some(variant)))
    }
}

/// One node of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Node<'t> {
    Unsigned(u128),
    Negative(i128),
    F32(f32),
    F64(f64),
    Bool(bool),
    Char(char),
    Unit,
    /// A string or path.
    Text(&'t [u8]),
    Bytes(&'t [u8]),
    /// Text or bytes too long to keep.
    Digest {
        len: usize,
        hash: u64,
    },
    /// The `Debug` text of a type that has no view.
    Debug(&'t [u8]),
    /// What a type's own formatting says of memory that its fields hide.
    Shown(&'t [u8]),
    Record(&'t Shape),
    Tuple(usize),
    List {
        is_cut: bool,
    },
    Set {
        is_cut: bool,
    },
    /// Keys and values alternate.
    Map {
        is_cut: bool,
    },
    /// Only the type is known.
    Opaque(&'t Shape),
    /// A shared pointer's target, met before in this value.
    Seen(usize),
    /// Left out by a budget.
    Skipped,
    /// Left out on purpose.
    Absent,
}

/// A whole value.
#[derive(Clone, Debug)]
pub struct Value<'t> {
    /// In preorder, each with the index after its last descendant.
    nodes: Vec<(Node<'t>, usize)>,
}

/// A value, or a part of one.
#[derive(Clone, Copy, Debug)]
pub struct ValueRef<'v> {
    nodes: &'v [(Node<'v>, usize)],
    at: usize,
}

impl<'t> Value<'t> {
    /// A value with no parts.
    pub fn leaf(node: Node<'t>) -> Value<'t> {
        Value { nodes: vec![(node, 1)] }
    }

    /// Reads the next value of a stream. There is none for a slot that is unchanged.
    pub(super) fn read(
        cursor: &mut Cursor<'t>,
        events: &'t [u8],
        names: &'t [Shape],
    ) -> Result<Option<Value<'t>>, Malformed> {
        let (mut nodes, mut open, mut nesting) = (Vec::new(), Vec::new(), Nesting::default());
        loop {
            let completed = match cursor.token(names)? {
                Token::Unchanged => return Ok(None),
                Token::Repeat(offset) => {
                    return Value::read(&mut Cursor::new(events, offset), events, names);
                }
                Token::Node(node) => {
                    open.push(nodes.len());
                    nodes.push((node, 0));
                    nesting.node(&node)
                }
                Token::End { is_cut: cut } => {
                    if let Some((
                        Node::List { is_cut } | Node::Set { is_cut } | Node::Map { is_cut },
                        _,
                    )) = open.last().map(|&at| &mut nodes[at])
                    {
                        *is_cut = cut;
                    }
                    nesting.end()?
                }
            };
            let end = nodes.len();
            open.drain(open.len() - completed..).for_each(|at| nodes[at].1 = end);
            if nesting.is_done() {
                return Ok(Some(Value { nodes }));
            }
        }
    }

    /// The outermost node.
    pub fn root(&self) -> ValueRef<'_> {
        ValueRef { nodes: &self.nodes, at: 0 }
    }
}

impl<'v> ValueRef<'v> {
    /// Its own node.
    pub fn node(self) -> Node<'v> {
        self.nodes[self.at].0
    }

    /// Its fields or elements.
    pub fn children(self) -> impl Iterator<Item = ValueRef<'v>> {
        let (nodes, end) = (self.nodes, self.nodes[self.at].1);
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(self.at + 1), move |&at| within(nodes[at].1))
            .map(move |at| ValueRef { nodes, at })
    }

    /// Its node and all those inside it, in preorder.
    pub fn nodes(self) -> impl ExactSizeIterator<Item = Node<'v>> {
        self.nodes[self.at..self.nodes[self.at].1].iter().map(|node| node.0)
    }
}

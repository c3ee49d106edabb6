//! A captured value. Its nodes lie in a flat list, so no depth of nesting needs recursion.

use super::node::{Node, Shape};
use super::tokens::{Cursor, Nesting, Token};
use crate::store::error::Malformed;

/// A whole value.
#[derive(Clone, Debug, PartialEq)]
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

    /// A copy of `part`, which is a part of this value.
    pub fn part(&self, part: ValueRef<'_>) -> Value<'t> {
        let nodes = &self.nodes[part.at..self.nodes[part.at].1];
        Value { nodes: nodes.iter().map(|&(node, end)| (node, end - part.at)).collect() }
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

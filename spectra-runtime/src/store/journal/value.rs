//! A captured value. Its nodes lie in a flat list, so no depth of nesting needs recursion.

use super::node::{Node, Shape};
use super::tokens::{Cursor, Nesting, Token};
use crate::recorder::access::PRINTED;
use crate::store::error::Malformed;

/// A whole value.
#[derive(Clone, Debug, PartialEq)]
pub struct Value<'t> {
    /// In preorder, each with the index after its last descendant.
    nodes: Vec<(Node<'t>, usize)>,
    /// What the records at these indexes print as, in order.
    texts: Vec<(usize, &'t [u8])>,
}

/// A value, or a part of one.
#[derive(Clone, Copy, Debug)]
pub struct ValueRef<'v> {
    whole: &'v Value<'v>,
    at: usize,
}

impl<'t> Value<'t> {
    /// A value with no parts.
    pub fn leaf(node: Node<'t>) -> Value<'t> {
        Value { nodes: vec![(node, 1)], texts: vec![] }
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
                return Ok(Some(Value { nodes, texts: vec![] }));
            }
        }
    }

    /// Takes the texts in `printed`, if it is the same value but for them.
    pub(super) fn learn_texts(&mut self, printed: &Value<'t>) {
        let (mut nodes, mut texts, mut at) =
            (printed.nodes.iter().map(|node| node.0), Vec::new(), 0);
        while let Some(node) = nodes.next() {
            match node {
                Node::Record(shape) if shape.text == PRINTED => {
                    if let Some(Node::Shown(text)) = nodes.next() {
                        texts.push((at, text));
                    }
                }
                _ if self.nodes.get(at).is_some_and(|own| own.0 == node) => at += 1,
                _ => return,
            }
        }
        if at == self.nodes.len() {
            self.texts = texts;
        }
    }

    /// A copy of `part`, which is a part of this value.
    pub fn part(&self, part: ValueRef<'_>) -> Value<'t> {
        let within = part.at..self.nodes[part.at].1;
        let texts = self.texts.iter().filter(|text| within.contains(&text.0));
        Value {
            texts: texts.map(|&(at, text)| (at - part.at, text)).collect(),
            nodes: self.nodes[within].iter().map(|&(node, end)| (node, end - part.at)).collect(),
        }
    }

    /// What each of its parts prints as, where that is known.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.texts.iter().map(|text| text.1)
    }

    /// The outermost node.
    pub fn root(&self) -> ValueRef<'_> {
        ValueRef { whole: self, at: 0 }
    }
}

impl<'v> ValueRef<'v> {
    /// Its own node.
    pub fn node(self) -> Node<'v> {
        self.whole.nodes[self.at].0
    }

    /// What its type's own `Display` or `Debug` makes of it, where that is known.
    pub fn text(self) -> Option<&'v [u8]> {
        let texts = &self.whole.texts;
        texts.binary_search_by_key(&self.at, |text| text.0).ok().map(|found| texts[found].1)
    }

    /// Its fields or elements.
    pub fn children(self) -> impl Iterator<Item = ValueRef<'v>> {
        let (whole, end) = (self.whole, self.whole.nodes[self.at].1);
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(self.at + 1), move |&at| within(whole.nodes[at].1))
            .map(move |at| ValueRef { whole, at })
    }

    /// Its node and all those inside it, in preorder.
    pub fn nodes(self) -> impl ExactSizeIterator<Item = Node<'v>> {
        self.whole.nodes[self.at..self.whole.nodes[self.at].1].iter().map(|node| node.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_only_taken_from_the_same_value() {
        let (cents, printed) = (Shape::new("Cents 0"), Shape::new(PRINTED));
        let plain = |number| vec![(Node::Record(&cents), 2), (Node::Unsigned(number), 2)];
        let wrapper = vec![(Node::Record(&printed), 4), (Node::Shown(b"$1.50"), 2)];
        let other = Value { nodes: [wrapper, plain(150)].concat(), texts: vec![] };
        let shown = |number| {
            let mut value = Value { nodes: plain(number), texts: vec![] };
            value.learn_texts(&other);
            format!("{0:#} {0}", value.root())
        };
        assert_eq!([shown(150), shown(151)], ["Cents($1.50) Cents(150)", "Cents(151) Cents(151)"]);
    }

    #[test]
    fn a_text_that_names_its_type_is_not_named_again() {
        let slab = Shape::new("Slab <shown>");
        let shown = |text| {
            let nodes = vec![(Node::Record(&slab), 2), (Node::Shown(text), 2)];
            Value { nodes, texts: vec![] }.root().to_string()
        };
        assert_eq!(
            [shown(b"Slab { len: 1 }"), shown(b"Slabs")],
            ["Slab { len: 1 }", "Slab(Slabs)"]
        );
    }
}

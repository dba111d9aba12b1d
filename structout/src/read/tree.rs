//! A JSON value as one array of nodes in document order.

use super::strings::unescape;
use crate::report::RepairKind;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeKind {
    Null,
    Bool,
    Number,
    String,
    /// Text without quotes where JSON wants a value.
    Word,
    /// A scalar of a format that leaves its type to the reader, such as a CSV cell.
    Plain,
    /// The place of a value that a key lacks.
    Missing,
    Array,
    /// Its children are keys and values in turn.
    Object,
}

pub(crate) mod flags {
    /// The text ended inside the node.
    pub const OPEN: u8 = 1;
    pub const ESCAPED: u8 = 2;
    /// A number with no fraction or exponent.
    pub const INTEGER: u8 = 4;
    pub const KEY: u8 = 8;
    /// Where the node ends is inferred, so text after it may have belonged to it.
    pub const GUESSED: u8 = 16;
    /// A word that reads as text, after a key that has no quotes either.
    pub const AFTER_BARE_KEY: u8 = 32;
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub flags: u8,
    /// For a scalar, where its text starts. For a container, how many items or members it has.
    pub start: u32,
    /// For a scalar, where its text ends. For a container, the first node after it.
    pub end: u32,
}

/// Syntax that JSON does not allow, and the reader forgave.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slip {
    pub kind: RepairKind,
    pub node: u32,
    pub at: u32,
}

/// The nodes of one value. It is reused from one value to the next.
#[derive(Debug)]
pub(crate) struct Document {
    pub nodes: Vec<Node>,
    pub slips: Vec<Slip>,
}

impl Document {
    /// A `null` that every document starts with, which stands in for absent fields.
    pub const ABSENT: u32 = 0;
    pub const ROOT: u32 = 1;

    pub fn with_capacity(capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity);
        nodes.push(Node {
            kind: NodeKind::Null,
            flags: 0,
            start: 0,
            end: 0,
        });
        Self {
            nodes,
            slips: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.nodes.truncate(Self::ROOT as usize);
        self.slips.clear();
    }

    #[inline]
    pub fn next_index(&self) -> u32 {
        self.nodes.len() as u32
    }

    #[inline]
    pub fn push(&mut self, kind: NodeKind, flags: u8, start: usize, end: usize) {
        self.nodes.push(Node {
            kind,
            flags,
            start: start as u32,
            end: end as u32,
        });
    }

    #[inline]
    pub fn begin(&mut self, kind: NodeKind) -> u32 {
        self.push(kind, flags::OPEN, 0, 0);
        self.next_index() - 1
    }

    /// Ends a container at the last node pushed.
    #[inline]
    pub fn end(&mut self, container: u32, len: u32, closed: bool) {
        let end = self.next_index();
        let node = &mut self.nodes[container as usize];
        *node = Node {
            kind: node.kind,
            flags: if closed { 0 } else { flags::OPEN },
            start: len,
            end,
        };
    }
}

/// A document with the text that it points into.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub source: &'a str,
    pub nodes: &'a [Node],
}

impl Node {
    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.kind, NodeKind::Array | NodeKind::Object)
    }

    /// How many items or members a container has.
    #[inline]
    pub fn len(self) -> usize {
        self.start as usize
    }
}

impl<'a> Tree<'a> {
    pub fn new(source: &'a str, document: &'a Document) -> Self {
        Self {
            source,
            nodes: &document.nodes,
        }
    }

    #[inline]
    pub fn node(self, index: u32) -> Node {
        self.nodes[index as usize]
    }

    /// A scalar's text as written, without quotes.
    #[inline]
    pub fn raw(self, node: Node) -> &'a str {
        &self.source[node.start as usize..node.end as usize]
    }

    #[inline]
    pub fn bytes(self, node: Node) -> &'a [u8] {
        &self.source.as_bytes()[node.start as usize..node.end as usize]
    }

    /// Whether the string is `text`, with no escapes.
    #[inline]
    pub fn is_written_as(self, index: u32, text: &str) -> bool {
        let node = self.node(index);
        !node.has(flags::ESCAPED) && same_bytes(self.bytes(node), text.as_bytes())
    }

    #[inline(always)]
    pub fn text(self, index: u32) -> Cow<'a, str> {
        let node = self.node(index);
        if node.has(flags::ESCAPED) {
            unescape(self.raw(node)).into()
        } else {
            self.raw(node).into()
        }
    }

    #[inline]
    pub fn after(self, index: u32) -> u32 {
        let node = self.node(index);
        if node.is_container() {
            node.end
        } else {
            index + 1
        }
    }

    /// The items of an array, or the keys of an object. A key's value is the node after it.
    #[inline]
    pub fn children(self, container: u32) -> impl ExactSizeIterator<Item = u32> + Clone + 'a {
        let node = self.node(container);
        let key = u32::from(node.kind == NodeKind::Object);
        let mut next = container + 1;
        (0..node.start).map(move |_| {
            let child = next;
            next = self.after(child + key);
            child
        })
    }

    /// The value of the member with exactly this key.
    pub fn get(self, object: u32, key: &str) -> Option<u32> {
        self.children(object)
            .find(|&child| self.text(child) == key)
            .map(|child| child + 1)
    }

    /// Writes a scalar as JSON.
    pub fn write_scalar(self, index: u32, out: &mut String) {
        let node = self.node(index);
        match node.kind {
            NodeKind::Number => out.push_str(self.raw(node)),
            NodeKind::Bool => out.push_str(if self.is_true(node) { "true" } else { "false" }),
            NodeKind::String | NodeKind::Word | NodeKind::Plain => {
                push_json_string(out, &self.text(index))
            }
            _ => out.push_str("null"),
        }
    }

    #[inline]
    pub fn is_true(self, node: Node) -> bool {
        node.end - node.start == 4
    }
}

pub(crate) fn push_json_string(out: &mut String, text: &str) {
    out.push_str(&serde_json::to_string(text).unwrap_or_default());
}

/// Most keys are short enough to compare as two words, which is faster than a call to `memcmp`.
#[inline]
fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
    }
    match left.len() {
        len if len != right.len() => false,
        4..8 => ends::<4>(left) == ends::<4>(right),
        8..=16 => ends::<8>(left) == ends::<8>(right),
        _ => left == right,
    }
}

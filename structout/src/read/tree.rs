//! A read-only view of a document, together with the text that its nodes point into.

use super::document::{Document, Node, NodeKind, flags};
use super::escapes::unescape;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub source: &'a str,
    pub nodes: &'a [Node],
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

    /// Whether the string node at `index` is exactly `text`, written with no escapes.
    #[inline]
    pub fn is_written_as(self, index: u32, text: &str) -> bool {
        let node = self.node(index);
        !node.has(flags::ESCAPED) && same_bytes(self.bytes(node), text.as_bytes())
    }

    #[inline(always)]
    pub fn text(self, index: u32) -> Cow<'a, str> {
        let node = self.node(index);
        if node.has(flags::ESCAPED) {
            unescape(self.raw(node), node.has(flags::KEY)).into()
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

    /// The node and all its descendants.
    pub fn subtree(self, index: u32) -> &'a [Node] {
        &self.nodes[index as usize..self.after(index) as usize]
    }

    /// The items of an array, or the keys of an object. A key's value is the node after it.
    #[inline]
    pub fn children(self, container: u32) -> impl ExactSizeIterator<Item = u32> + Clone + 'a {
        let node = self.node(container);
        let key_nodes = u32::from(node.kind == NodeKind::Object);
        let mut next = container + 1;
        (0..node.start).map(move |_| {
            let child = next;
            next = self.after(child + key_nodes);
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
        node.end - node.start == "true".len() as u32
    }
}

pub(crate) fn json_string(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

pub(crate) fn push_json_string(out: &mut String, text: &str) {
    // Most text needs no escape, and so no string of its own.
    let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
    if text.bytes().any(needs_escape) {
        out.push_str(&json_string(text));
    } else {
        out.extend(["\"", text, "\""]);
    }
}

/// Compares two byte strings. Most keys are short enough to compare as two machine words, which is
/// faster than a call to `memcmp`.
#[inline]
fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
    }
    match left.len() {
        len if len != right.len() => false,
        1 => left[0] == right[0],
        2..4 => ends::<2>(left) == ends::<2>(right),
        4..8 => ends::<4>(left) == ends::<4>(right),
        8..=16 => ends::<8>(left) == ends::<8>(right),
        _ => left == right,
    }
}

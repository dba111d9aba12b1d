//! The values of a reply as one array of nodes, each value in the order of its text.

use crate::report::{RepairKind, Span};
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
    /// It stands between quotes, which its span includes.
    pub const QUOTED: u8 = 64;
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

/// Syntax that the format does not allow, and the reader forgave.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slip {
    pub kind: RepairKind,
    pub node: u32,
    pub start: u32,
    pub end: u32,
}

/// The span of a node whose own offsets do not give it.
#[derive(Debug, Clone, Copy)]
struct NodeSpan {
    node: u32,
    start: u32,
    end: u32,
}

/// A container that has begun.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    pub node: u32,
    span_index: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub nodes: Vec<Node>,
    pub slips: Vec<Slip>,
    /// In the order of their nodes. They stand apart so that a node stays small.
    node_spans: Vec<NodeSpan>,
    /// The texts that the reply does not spell as they are. Their offsets go on from its end.
    decoded_text: String,
    /// How much the nodes that repeat others have added, which a format with aliases limits.
    #[cfg(feature = "yaml")]
    pub repeated_bytes: usize,
    /// For each node from `first_copy` on, the node that the model wrote.
    originals: Vec<u32>,
    first_copy: u32,
}

impl Document {
    /// A `null` that every document starts with, which stands in for absent fields.
    pub const ABSENT: u32 = 0;
    /// The first value.
    pub const ROOT: u32 = 1;

    pub fn with_capacity(capacity: usize) -> Self {
        let mut document = Self {
            nodes: Vec::with_capacity(capacity),
            slips: Vec::new(),
            node_spans: Vec::with_capacity(capacity / 8),
            decoded_text: String::new(),
            #[cfg(feature = "yaml")]
            repeated_bytes: 0,
            originals: Vec::new(),
            first_copy: u32::MAX,
        };
        document.push(NodeKind::Null, 0, 0, 0);
        document
    }

    /// The text that the nodes point into.
    pub fn source<'t>(&self, reply: &'t str) -> Cow<'t, str> {
        if self.decoded_text.is_empty() {
            return reply.into();
        }
        [reply, &self.decoded_text].concat().into()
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

    /// Adds a scalar that is written at `span` of the reply, and means `text`.
    pub fn push_text(&mut self, kind: NodeKind, flags: u8, text: &str, reply: &str, span: Span) {
        if reply.get(span.clone()) == Some(text) {
            return self.push(kind, flags, span.start, span.end);
        }
        let start = reply.len() + self.decoded_text.len();
        self.decoded_text.push_str(text);
        self.set_span(span);
        self.push(kind, flags, start, start + text.len());
    }

    /// Gives the next node its span.
    #[inline]
    pub fn set_span(&mut self, span: Span) {
        self.node_spans.push(NodeSpan {
            node: self.next_index(),
            start: span.start as u32,
            end: span.end as u32,
        });
    }

    /// Begins a container at byte `at`.
    #[inline]
    pub fn begin(&mut self, kind: NodeKind, at: usize) -> Open {
        let open = Open {
            node: self.next_index(),
            span_index: self.node_spans.len(),
        };
        self.set_span(at..at);
        self.push(kind, flags::OPEN, 0, 0);
        open
    }

    /// Ends a container at the last node pushed, and at byte `at`.
    #[inline]
    pub fn end(&mut self, container: Open, len: u32, at: usize, is_closed: bool) {
        let next = self.next_index();
        let node = &mut self.nodes[container.node as usize];
        node.flags = if is_closed { 0 } else { flags::OPEN };
        node.start = len;
        node.end = next;
        self.node_spans[container.span_index].end = at as u32;
    }

    pub fn slip(&mut self, kind: RepairKind, node: u32, span: Span) {
        self.slips.push(Slip {
            kind,
            node,
            start: span.start as u32,
            end: span.end as u32,
        });
    }

    /// Forgets the nodes from `first` on, with their slips.
    pub fn truncate(&mut self, first: u32) {
        self.nodes.truncate(first as usize);
        while self.slips.pop_if(|slip| slip.node >= first).is_some() {}
        while self
            .node_spans
            .pop_if(|entry| entry.node >= first)
            .is_some()
        {}
    }

    /// Adds a node that stands for `original`. Copies come after all that was read.
    pub fn push_copy(&mut self, node: Node, original: u32) {
        if self.originals.is_empty() {
            self.first_copy = self.next_index();
        }
        self.nodes.push(node);
        self.originals.push(original);
    }

    /// Forgets the copies from `first` on.
    pub fn drop_copies(&mut self, first: u32) {
        let count = self.nodes.len() - first as usize;
        self.nodes.truncate(first as usize);
        self.originals.truncate(self.originals.len() - count);
    }

    /// The node that the model wrote for this one.
    pub fn original(&self, node: u32) -> u32 {
        let copy = node.checked_sub(self.first_copy);
        let original = copy.and_then(|copy| self.originals.get(copy as usize));
        original.copied().unwrap_or(node)
    }

    /// Where the node stands in the reply.
    pub fn span(&self, node: u32) -> Span {
        let index = self.original(node);
        if let Ok(found) = self
            .node_spans
            .binary_search_by_key(&index, |entry| entry.node)
        {
            let entry = self.node_spans[found];
            return entry.start as usize..entry.end as usize;
        }
        let node = self.nodes[index as usize];
        let quote = usize::from(node.has(flags::QUOTED));
        node.start as usize - quote..node.end as usize + quote
    }
}

//! The document: all values of a reply as one flat array of nodes, in the order of the text.

use crate::report::{RepairKind, Span};
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeKind {
    Null,
    Bool,
    Number,
    String,
    /// Unquoted text where JSON expects a value.
    Word,
    /// An untyped scalar, such as a CSV cell. The decoder decides its type.
    Plain,
    /// A placeholder for a key that has no value.
    Missing,
    Array,
    /// An object, whose children alternate between keys and values.
    Object,
}

pub(crate) mod flags {
    /// The text ended inside the node.
    pub const OPEN: u8 = 1;
    pub const ESCAPED: u8 = 2;
    /// A number with no fraction or exponent.
    pub const INTEGER: u8 = 4;
    pub const KEY: u8 = 8;
    /// The node's end is inferred, so the text after the node may have belonged to it.
    pub const GUESSED: u8 = 16;
    /// An unquoted word that reads as text, after a key that is also unquoted.
    pub const AFTER_BARE_KEY: u8 = 32;
    /// The scalar is in quotes, which its span includes but its offsets do not.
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

/// A syntax error that the reader tolerated. It is reported as a repair.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SyntaxRepair {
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

/// A handle to a container that has been opened but not yet ended.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    pub node: u32,
    span_index: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub nodes: Vec<Node>,
    pub syntax_repairs: Vec<SyntaxRepair>,
    /// Explicit spans, sorted by node. They are stored separately to keep `Node` small.
    node_spans: Vec<NodeSpan>,
    /// The text of scalars that the reply does not spell literally. Offsets into this text continue
    /// from the end of the reply.
    decoded_text: String,
    /// How many bytes alias expansion has added, which YAML limits.
    #[cfg(feature = "yaml")]
    pub repeated_bytes: usize,
    /// For each copied node, from `first_copy` on, the original node that the model wrote.
    originals: Vec<u32>,
    first_copy: u32,
}

impl Document {
    /// A `null` that every document starts with, which stands in for absent fields.
    pub const ABSENT: u32 = 0;
    /// The root node of the first value.
    pub const ROOT: u32 = 1;

    /// A document with room for the densest JSON of the text's length, which has a node for each two bytes.
    ///
    /// Room that stays untouched costs nothing. A buffer that had to grow on each call made glibc give the
    /// call's pages back to the system, and faulting them in again took as long as the parsing.
    pub fn for_text(text: &str) -> Self {
        const MAX_RESERVED_NODES: usize = 1 << 18;
        let nodes = (text.len() / 2 + 2)
            .min(MAX_RESERVED_NODES)
            .next_power_of_two();
        Self::with_capacity(nodes, nodes / 8)
    }

    pub fn with_capacity(nodes: usize, containers: usize) -> Self {
        let mut document = Self {
            nodes: Vec::with_capacity(nodes),
            syntax_repairs: Vec::new(),
            node_spans: Vec::with_capacity(containers),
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

    /// Adds a scalar with the value `text`, which is written at `span` of the reply.
    pub fn push_text(&mut self, kind: NodeKind, flags: u8, text: &str, reply: &str, span: Span) {
        if reply.get(span.clone()) == Some(text) {
            return self.push(kind, flags, span.start, span.end);
        }
        let start = reply.len() + self.decoded_text.len();
        self.decoded_text.push_str(text);
        self.set_span(span);
        self.push(kind, flags, start, start + text.len());
    }

    /// Sets the span of the next node to be pushed.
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

    /// Ends a container after the last node pushed, at byte `at`.
    #[inline]
    pub fn end(&mut self, container: Open, len: u32, at: usize, is_closed: bool) {
        let next = self.next_index();
        let node = &mut self.nodes[container.node as usize];
        node.flags = if is_closed { 0 } else { flags::OPEN };
        node.start = len;
        node.end = next;
        self.node_spans[container.span_index].end = at as u32;
    }

    pub fn note_repair(&mut self, kind: RepairKind, node: u32, span: Span) {
        self.syntax_repairs.push(SyntaxRepair {
            kind,
            node,
            start: span.start as u32,
            end: span.end as u32,
        });
    }

    /// Removes the nodes from `first` on, with their syntax repairs.
    pub fn truncate(&mut self, first: u32) {
        self.nodes.truncate(first as usize);
        while self
            .syntax_repairs
            .pop_if(|repair| repair.node >= first)
            .is_some()
        {}
        while self
            .node_spans
            .pop_if(|entry| entry.node >= first)
            .is_some()
        {}
    }

    /// Adds copies, each with the index of its original. Copies must come after all nodes that were read.
    pub fn push_copies(&mut self, copies: &[(Node, u32)]) {
        if self.originals.is_empty() {
            self.first_copy = self.next_index();
        }
        self.nodes.extend(copies.iter().map(|(node, _)| node));
        self.originals
            .extend(copies.iter().map(|(_, original)| original));
    }

    /// Removes the copies from `first` on.
    pub fn drop_copies(&mut self, first: u32) {
        let count = self.nodes.len() - first as usize;
        self.nodes.truncate(first as usize);
        self.originals.truncate(self.originals.len() - count);
    }

    /// The node that the model wrote: `node` itself, or the original if `node` is a copy.
    pub fn original(&self, node: u32) -> u32 {
        let copy = node.checked_sub(self.first_copy);
        let original = copy.and_then(|copy| self.originals.get(copy as usize));
        original.copied().unwrap_or(node)
    }

    /// The node's span in the reply.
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

//! Builds nodes from the YAML parser's events, and refuses YAML that would be read differently from
//! what a model means.

use super::comments;
use crate::convert::prose::{is_sentence, may_stand_for_more};
use crate::draft::{Block, last_closing};
use crate::read::{Document, NodeKind, Open, flags};
use crate::report::{ParseError, RepairKind, Span, Violation, ViolationKind, excerpt};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Tag};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The most that alias expansion may add, counting each node as 16 bytes plus a scalar's text.
const MAX_ALIAS_BYTES: usize = 16 << 20;

type Loaded = Result<(), ParseError>;

/// Parses the block up to byte `end` as one YAML document, and adds its nodes to `document`.
pub(super) fn load(block: &Block<'_>, end: usize, document: &mut Document) -> Loaded {
    let start = block.span.start;
    let text = &block.reply[start..end];
    let mut loader = Loader {
        reply: block.reply,
        max_depth: block.max_depth,
        root: document.next_index(),
        document,
        open: Vec::new(),
        anchors: HashMap::new(),
        unused_anchors: HashSet::new(),
        read_to: start,
        last_plain: None,
    };
    // The parser's positions count characters, so map them to bytes.
    let offsets: Vec<_> = text
        .char_indices()
        .map(|(at, _)| (start + at) as u32)
        .collect();
    let byte_of = |marker: Marker| offsets.get(marker.index()).map_or(end, |at| *at as usize);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| fault("valid YAML", error))?;
        let line_start = Marker::new(span.start.index().saturating_sub(span.start.col()), 0, 0);
        let line = &block.reply[byte_of(line_start)..end];
        let margin = line.len() - line.trim_start_matches(' ').len();
        loader.take(event, byte_of(span.start)..byte_of(span.end), margin)?;
    }
    loader.consume_comments(end)?;
    if !loader.unused_anchors.is_empty() {
        return Err(fault("quotes around a value that starts with `&`", "none"));
    }
    if loader.document.next_index() == loader.root {
        return Err(fault("YAML", "no value"));
    }
    Ok(())
}

fn fault(expected: &str, found: impl std::fmt::Display) -> ParseError {
    ParseError::mismatch(ViolationKind::Syntax, expected, found)
}

struct Loader<'a> {
    reply: &'a str,
    max_depth: usize,
    document: &'a mut Document,
    root: u32,
    open: Vec<Container>,
    anchors: HashMap<usize, Anchor>,
    unused_anchors: HashSet<usize>,
    /// The offset up to which the reply has been scanned for comments.
    read_to: usize,
    /// The unquoted scalar that ends at `read_to`, if there is one.
    last_plain: Option<u32>,
}

struct Container {
    open: Open,
    kind: NodeKind,
    anchor: usize,
    /// The indentation of the line on which the container starts.
    margin: usize,
    children: u32,
    depth_below: usize,
}

#[derive(Clone)]
struct Anchor {
    nodes: Range<u32>,
    depth: usize,
}

impl Loader<'_> {
    fn take(&mut self, event: Event<'_>, span: Span, margin: usize) -> Loaded {
        self.consume_comments(span.start)?;
        let has_root = self.open.is_empty() && self.document.next_index() > self.root;
        match event {
            // Ignore the empty document that a trailing `---` opens.
            Event::Scalar(text, ScalarStyle::Plain, ..) if has_root && is_nothing(&text) => Ok(()),
            Event::Scalar(..)
            | Event::Alias(_)
            | Event::SequenceStart(..)
            | Event::MappingStart(..)
                if has_root =>
            {
                Err(ParseError::mismatch(
                    ViolationKind::Ambiguous,
                    "one YAML document",
                    "several",
                ))
            }
            Event::Scalar(text, style, anchor, tag) => {
                let start = self.document.next_index();
                self.scalar(&text, style, tag.as_deref(), span)?;
                if anchor > 0 && style == ScalarStyle::Plain {
                    self.unused_anchors.insert(anchor);
                }
                self.finish(start, anchor, 0);
                Ok(())
            }
            Event::SequenceStart(anchor, _) => {
                self.begin(NodeKind::Array, anchor, span.start, margin)
            }
            Event::MappingStart(anchor, _) => {
                self.begin(NodeKind::Object, anchor, span.start, margin)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                self.end();
                Ok(())
            }
            Event::Alias(anchor) => self.alias(anchor, span),
            _ => Ok(()),
        }
    }

    fn consume_comments(&mut self, up_to: usize) -> Loaded {
        for comment in comments::in_gap(self.reply, self.read_to..up_to) {
            let text = excerpt(&self.reply[comment.span.clone()], 60);
            if comment.may_be_value {
                return Err(fault("quotes around a value that starts with `#`", text));
            }
            let is_list_at_margin = |open: &Container| {
                open.kind == NodeKind::Array && Some(open.margin) == comment.margin
            };
            if self.open.iter().any(is_list_at_margin) {
                return Err(ParseError::mismatch(
                    ViolationKind::Incomplete,
                    "every item written out",
                    text,
                ));
            }
            // YAML reads the end of `title: Bug #41` as a comment, which the model is unlikely to
            // have meant.
            if let Some(plain) = self.last_plain.take().filter(|_| comment.is_on_first_line) {
                self.document.nodes[plain as usize].flags |= flags::GUESSED;
            }
            self.read_to = comment.span.end;
            self.document
                .note_repair(RepairKind::Comment, self.root, comment.span);
        }
        if self
            .reply
            .get(self.read_to..up_to)
            .is_some_and(|gap| gap.contains(['\n', ',', ']', '}']))
        {
            self.last_plain = None;
        }
        self.read_to = self.read_to.max(up_to);
        Ok(())
    }

    fn wants_key(&self) -> bool {
        let is_at_key =
            |open: &Container| open.kind == NodeKind::Object && open.children.is_multiple_of(2);
        self.open.last().is_some_and(is_at_key)
    }

    fn is_in_list(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.kind == NodeKind::Array)
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        mut span: Span,
    ) -> Loaded {
        let written = self.reply.get(span.clone()).unwrap_or_default();
        // Refuse unknown tags, since YAML would drop the first word of `!important rule`.
        if tag.is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err(fault(
                "quotes around a value that starts with `!`",
                excerpt(text, 60),
            ));
        }
        let is_plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
        let is_unwritten = is_plain && is_nothing(text) && written != text;
        if is_unwritten {
            span.end = span.start;
        } else if is_plain {
            self.refuse_doubtful_plain(text, written)?;
            self.refuse_split_number(text, span.start)?;
            if self.is_in_list() && (may_stand_for_more(text) || is_sentence(text)) {
                self.document.note_repair(
                    RepairKind::BareText,
                    self.document.next_index(),
                    span.clone(),
                );
            }
        } else if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) {
            span.end = span.start + comments::quoted_len(written);
        }
        let (kind, flags) = match (self.wants_key(), is_plain) {
            (true, _) => (NodeKind::String, flags::KEY),
            (false, true) if is_nothing(text) => (NodeKind::Null, 0),
            (false, true) => (NodeKind::Plain, 0),
            (false, false) => (NodeKind::String, 0),
        };
        self.last_plain = (kind == NodeKind::Plain).then_some(self.document.next_index());
        self.read_to = self.read_to.max(span.end);
        self.document.push_text(kind, flags, text, self.reply, span);
        Ok(())
    }

    fn refuse_doubtful_plain(&self, text: &str, written: &str) -> Loaded {
        if text == "<<" && self.wants_key() {
            return Err(fault("each key written out", "the merge key `<<`"));
        }
        if text == "..." || text == "…" {
            return Err(ParseError::mismatch(
                ViolationKind::Incomplete,
                "every item written out",
                text,
            ));
        }
        if written.contains(['\n', '\r']) {
            return Err(fault(
                "quotes around a value that runs over lines",
                excerpt(text, 60),
            ));
        }
        if last_closing(text).is_some() {
            return Err(fault(
                "quotes around a value that holds a mark of reasoning",
                excerpt(text, 60),
            ));
        }
        Ok(())
    }

    /// Refuses an item that looks like the rest of a number split at its comma, as in `[10,000 BC, Up]`.
    fn refuse_split_number(&self, text: &str, at: usize) -> Loaded {
        let follows_digit = matches!(self.reply.as_bytes()[..at], [.., b'0'..=b'9', b',']);
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let after = self.reply.get(at + text.len()..).unwrap_or_default();
        let is_next_spaced = after.starts_with(", ");
        let is_unlike_item = text.starts_with('0') || digits < text.len() || is_next_spaced;
        if follows_digit && digits == 3 && is_unlike_item {
            return Err(fault(
                "quotes around a value that holds a comma",
                excerpt(text, 60),
            ));
        }
        Ok(())
    }

    fn begin(&mut self, kind: NodeKind, anchor: usize, at: usize, margin: usize) -> Loaded {
        self.check_nesting(1)?;
        self.open.push(Container {
            open: self.document.begin(kind, at),
            kind,
            anchor,
            margin,
            children: 0,
            depth_below: 0,
        });
        Ok(())
    }

    fn end(&mut self) {
        let Some(container) = self.open.pop() else {
            return;
        };
        let len = match container.kind {
            NodeKind::Object => container.children / 2,
            _ => container.children,
        };
        self.document.end(container.open, len, self.read_to, true);
        self.finish(
            container.open.node,
            container.anchor,
            container.depth_below + 1,
        );
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Loaded {
        self.unused_anchors.remove(&anchor);
        let Some(Anchor { nodes, depth }) = self.anchors.get(&anchor).cloned() else {
            return Err(fault("a finite value", "an alias inside its own anchor"));
        };
        self.check_nesting(depth)?;
        let start = self.document.next_index();
        for index in nodes.clone() {
            let mut node = self.document.nodes[index as usize];
            let text_len = if node.is_container() {
                0
            } else {
                node.end - node.start
            };
            self.document.repeated_bytes += 16 + text_len as usize;
            if self.document.repeated_bytes > MAX_ALIAS_BYTES {
                return Err(ParseError::mismatch(
                    ViolationKind::Limit,
                    "aliases that add at most 16 MiB",
                    "more",
                ));
            }
            if node.is_container() {
                node.end += start - nodes.start;
            }
            self.document.set_span(span.clone());
            self.document.nodes.push(node);
        }
        self.finish(start, 0, depth);
        Ok(())
    }

    /// Checks that a container or an alias that is `depth` levels deep is allowed here.
    fn check_nesting(&self, depth: usize) -> Loaded {
        if self.wants_key() {
            return Err(fault("a plain key", "a list, a map or an alias as a key"));
        }
        if self.open.len() + depth > self.max_depth {
            return Err(Violation::too_deep(self.max_depth).into());
        }
        Ok(())
    }

    /// Completes the value whose nodes begin at `start`: records its anchor, and counts it in its
    /// container.
    fn finish(&mut self, start: u32, anchor: usize, depth: usize) {
        if anchor > 0 {
            let nodes = start..self.document.next_index();
            self.anchors.insert(anchor, Anchor { nodes, depth });
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.depth_below = parent.depth_below.max(depth);
        }
    }
}

fn is_nothing(text: &str) -> bool {
    matches!(text, "" | "~")
}

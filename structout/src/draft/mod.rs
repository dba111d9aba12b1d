//! Segments a reply in one pass into reasoning, prose, marks and values, with one tree for all values.
//!
//! This module does not decide which value is the answer.

mod block;
mod fragment;
mod json;
mod marks;
mod parts;
mod segmenter;
mod target;

pub(crate) use block::{Block, Line, Lines};
#[cfg(feature = "yaml")]
pub(crate) use marks::last_closing;
pub(crate) use parts::{Form, Found, Lead, Segment, SegmentKind, Value, ValueError};
pub(crate) use target::Target;

use crate::read::{Document, Reader, SyntaxRepair, Tree};
use segmenter::Segmenter;
use std::borrow::Cow;

/// Converts the value at a node from a vendor's form to the type's own, and returns the new root.
pub(crate) type Lift<'a> = &'a dyn Fn(&mut Document, &str, u32) -> u32;

/// A reply split into segments, with every candidate value parsed.
pub(crate) struct Draft<'t> {
    pub reply: &'t str,
    /// The text that nodes point into: the reply, followed by the decoded text of scalars that it
    /// spells differently.
    source: Cow<'t, str>,
    pub document: Document,
    /// The segments in order. They cover all of the reply except white space and emphasis marks.
    pub segments: Vec<Segment>,
    pub values: Vec<Value>,
}

impl<'t> Draft<'t> {
    /// Segments the reader's text. Values are read as JSON, unless `lines` gives another format.
    pub fn read(reader: Reader<'t>, target: &Target<'_>, lines: Option<&dyn Lines>) -> Self {
        let Segmenter {
            reader,
            segments,
            values,
            ..
        } = Segmenter::new(reader, target, lines).run();
        Self::new(reader, segments, values)
    }

    /// The draft of a text that `reader` has already read as a single value.
    pub fn of_whole(reader: Reader<'t>) -> Self {
        let span = reader.document.span(Document::ROOT);
        let is_bracketed = reader.tree().node(Document::ROOT).is_container();
        let value = Value {
            root: Document::ROOT,
            written: Document::ROOT,
            segment: 0,
            span: span.clone(),
            form: if is_bracketed {
                Form::Bracketed
            } else {
                Form::Scalar
            },
            lead: Lead::Line,
            fence: None,
            syntax_repairs: 0..reader.document.syntax_repairs.len(),
            flaw: None,
        };
        let segment = Segment {
            kind: SegmentKind::Value,
            span,
            is_words: false,
        };
        Self::new(reader, vec![segment], vec![value])
    }

    fn new(reader: Reader<'t>, segments: Vec<Segment>, values: Vec<Value>) -> Self {
        Self {
            reply: reader.text,
            source: reader.document.source(reader.text),
            document: reader.document,
            segments,
            values,
        }
    }

    pub fn lift(&mut self, lift: Lift<'_>) {
        for value in &mut self.values {
            value.root = lift(&mut self.document, &self.source, value.written);
        }
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree::new(&self.source, &self.document)
    }

    pub fn syntax_repairs(&self, value: &Value) -> &[SyntaxRepair] {
        &self.document.syntax_repairs[value.syntax_repairs.clone()]
    }

    pub fn text(&self, segment: &Segment) -> &'t str {
        &self.reply[segment.span.clone()]
    }

    pub fn before(&self, value: &Value) -> &[Segment] {
        &self.segments[..value.segment]
    }

    pub fn after(&self, value: &Value) -> &[Segment] {
        &self.segments[value.segment + 1..]
    }
}

//! The reader of one value. It accepts JSON, and the syntax errors that have only one reading.
//!
//! Each of those is recorded as a repair, so a text is valid JSON exactly if it reads with no repairs.

use super::document::{Document, NodeKind};
use super::fault::{Fault, ReadError};
use super::lexical::{is_quote, starts_with_ellipsis};
use super::tree::Tree;
use crate::report::RepairKind;

pub(crate) type Step<T = ()> = Result<T, ReadError>;

pub(crate) struct Reader<'t> {
    pub text: &'t str,
    pub at: usize,
    /// The document to which each value read is added.
    pub document: Document,
    pub max_depth: usize,
    /// How many containers are open. The count stays valid after a halt.
    pub depth: usize,
    /// Whether to take the likeliest reading of ambiguous text. Only `repair` sets this.
    pub guesses: bool,
    /// The first node of the value that is being read.
    pub root: u32,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str, max_depth: usize) -> Self {
        Self::with_document(text, Document::for_text(text), max_depth)
    }

    pub fn with_document(text: &'t str, document: Document, max_depth: usize) -> Self {
        Self {
            text,
            at: 0,
            document,
            max_depth,
            depth: 0,
            guesses: false,
            root: Document::ROOT,
        }
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree::new(self.text, &self.document)
    }

    /// Moves to byte `at`, to read another value.
    pub fn restart(&mut self, at: usize) {
        self.at = at;
        self.depth = 0;
        self.root = self.document.next_index();
    }

    /// Reads a text that holds only one value and white space.
    pub fn whole(&mut self) -> Step {
        self.skip_spaces();
        self.value(false)?;
        self.skip_spaces();
        if self.at < self.text.len() {
            return Err(Fault::Fragment.into());
        }
        Ok(())
    }

    /// Reads the whole text, and returns whether it is valid JSON.
    pub fn is_json(&mut self) -> bool {
        self.whole().is_ok() && self.document.syntax_repairs.is_empty()
    }

    #[inline]
    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    #[inline]
    pub(super) fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[cold]
    pub fn note_repair(&mut self, kind: RepairKind, node: u32) {
        self.document.note_repair(kind, node, self.at..self.at);
    }

    /// Reads the value that starts here.
    #[inline(always)]
    pub fn value(&mut self, after_bare_key: bool) -> Step {
        match self.byte() {
            b'"' => self.json_string(),
            b'-' | b'0'..=b'9' => self.number(after_bare_key),
            _ => self.other_value(after_bare_key),
        }
    }

    fn other_value(&mut self, after_bare_key: bool) -> Step {
        let node = self.document.next_index();
        let start = self.at;
        if self.eat(b'{', node) {
            self.container(NodeKind::Object, start, |reader, len| {
                reader.members(node, len, true)
            })
        } else if self.eat(b'[', node) {
            self.container(NodeKind::Array, start, |reader, len| {
                reader.items(node, len)
            })
        } else if self.rest().starts_with(is_quote) || self.starts_template_string() {
            self.any_string(0)
        } else {
            self.word(after_bare_key)
        }
    }

    /// Whether a JavaScript template string starts here: a single backtick, and not a code fence.
    pub(super) fn starts_template_string(&self) -> bool {
        self.byte() == b'`' && !self.rest().starts_with("``")
    }

    /// Reads a container that starts at byte `start`. `content` reads the children and counts them.
    #[inline]
    pub fn container(
        &mut self,
        kind: NodeKind,
        start: usize,
        content: impl FnOnce(&mut Self, &mut u32) -> Step,
    ) -> Step {
        if self.depth >= self.max_depth {
            return Err(Fault::TooDeep.into());
        }
        self.depth += 1;
        let open = self.document.begin(kind, start);
        let mut len = 0;
        let outcome = content(self, &mut len);
        self.document.end(open, len, self.at, outcome.is_ok());
        match outcome {
            Ok(()) => self.depth -= 1,
            Err(ReadError::End { .. }) => self.note_repair(RepairKind::MissingCloser, open.node),
            Err(ReadError::Fault(_)) => {}
        }
        outcome
    }

    /// The halt for unexpected text: `fault`, or a more specific fault if an ellipsis or a
    /// placeholder is here.
    #[cold]
    pub(super) fn unexpected(&self, fault: Fault) -> ReadError {
        let rest = self.rest();
        let wants_value = fault == Fault::Value;
        if starts_with_ellipsis(rest) {
            // An ellipsis in place of the first value is a sketch of the format, and not an omission.
            let is_first = self.document.next_index() - self.root <= 3;
            let follows_key = self.text[..self.at].trim_end().ends_with(':');
            let is_placeholder = wants_value && is_first && follows_key;
            return if is_placeholder {
                Fault::Placeholder
            } else {
                Fault::Ellipsis
            }
            .into();
        }
        let is_type_syntax = rest.starts_with("?:") || rest.starts_with("| ");
        if is_type_syntax || (wants_value && rest.starts_with('<')) {
            return Fault::Placeholder.into();
        }
        fault.into()
    }
}

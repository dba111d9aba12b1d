//! Blocks of lines, for the formats that have no closing bracket: lists, CSV and YAML.

use super::marks;
use super::parts::Found;
use super::target::Target;
use crate::read::Document;
use crate::report::Span;
use std::collections::HashMap;

/// The syntax of a line-based format.
pub(crate) trait Lines {
    /// Describes the expected format, for the violation if the reply holds no value.
    fn expected(&self) -> String;

    /// Reads the value that begins in the block's first line. `None` if that line is prose.
    fn read(&self, block: &Block<'_>, document: &mut Document) -> Option<Found>;

    /// Whether a JSON value in the prose is accepted too.
    fn takes_json(&self) -> bool {
        false
    }
}

/// A run of lines, up to the next code fence, reasoning mark or closing tag.
#[cfg_attr(
    not(feature = "yaml"),
    expect(dead_code, reason = "only YAML needs it all")
)]
pub(crate) struct Block<'a> {
    pub reply: &'a str,
    /// The block's span, including the first line's indentation.
    pub span: Span,
    pub is_fenced: bool,
    pub target: &'a Target<'a>,
    pub max_depth: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// The offset in the reply at which the line's content starts.
    pub start: usize,
    /// The line's content, without indentation and line ending.
    pub text: &'a str,
    pub indent: usize,
}

impl Line<'_> {
    /// The `bytes` of the line's content, trimmed of white space.
    pub fn part(self, bytes: Span) -> Self {
        let part = &self.text[bytes.clone()];
        Self {
            start: self.start + bytes.end - part.trim_start().len(),
            text: part.trim(),
            ..self
        }
    }

    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_blank(self) -> bool {
        self.text.is_empty()
    }
}

impl<'a> Block<'a> {
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
        lines(self.reply, self.span.clone())
    }
}

/// Splits `span` of the reply into lines, which end in LF, CRLF or CR.
fn lines(reply: &str, span: Span) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut at = span.start;
    std::iter::from_fn(move || {
        let rest = reply.get(at..span.end).filter(|rest| !rest.is_empty())?;
        let len = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let indent = len - rest[..len].trim_start().len();
        let line = Line {
            start: at + indent,
            text: rest[..len].trim(),
            indent,
        };
        at += len
            + if rest[len..].starts_with("\r\n") {
                2
            } else {
                1
            };
        Some(line)
    })
}

/// The code fence and tag that are open around a block. Closing either ends the block.
#[derive(Clone, Copy, Default)]
pub(super) struct Enclosure<'t> {
    /// The indentation of the open fence.
    pub fence_margin: Option<usize>,
    pub tag: Option<&'t str>,
}

/// The offset at which the block that starts at `start` ends. Values in these formats need no
/// quotes, so a mark ends the block only where it cannot be part of a value.
pub(super) fn end_of_block(reply: &str, start: usize, enclosure: Enclosure<'_>) -> usize {
    let mut in_quotes = false;
    let mut margin = enclosure.fence_margin;
    let mut open_tags = OpenTags::default();
    for line in lines(reply, start..reply.len()) {
        // A fence that is indented further than the margin belongs to a value.
        let margin = *margin.get_or_insert(line.indent);
        let is_fence = line.indent <= margin && marks::fence(line.text).is_some();
        let is_reasoning = line.indent == 0 && marks::opens_reasoning(line.text);
        let is_closing = line.indent == 0 && marks::closing(line.text).is_some();
        if is_closing || (!in_quotes && (is_fence || is_reasoning)) {
            return line.start;
        }
        if !in_quotes && let Some(at) = reasoning_end_in(line) {
            return line.start + at;
        }
        in_quotes ^= toggles_quoted_cell(line.text, in_quotes);
        let closer = open_tags
            .closer_in(line, enclosure)
            .or_else(|| fence_end_in(line, enclosure));
        if !in_quotes && let Some(at) = closer {
            return line.start + at;
        }
    }
    reply.len()
}

fn reasoning_end_in(line: Line<'_>) -> Option<usize> {
    let mark = marks::find(line.text, marks::closing)?;
    let may_be_value = line.indent > 0 || line.text[..mark.start].contains(['"', ':']);
    (!may_be_value).then_some(mark.start)
}

/// The tags opened inside the block's values so far. A closing tag that matches one is data too.
#[derive(Default)]
struct OpenTags<'t> {
    open: HashMap<&'t str, usize>,
    has_token: bool,
}

impl<'t> OpenTags<'t> {
    /// The offset in the line of a special token, or of the closing tag around the block.
    fn closer_in(&mut self, line: Line<'t>, enclosure: Enclosure<'_>) -> Option<usize> {
        marks::mark_starts(line.text).find(|at| self.ends_block(&line.text[*at..], line, enclosure))
    }

    fn ends_block(&mut self, rest: &'t str, line: Line<'_>, enclosure: Enclosure<'_>) -> bool {
        let Some(tag) = marks::tag(rest) else {
            return false;
        };
        let after = &rest[tag.len..];
        let is_last = after.is_empty() || after.starts_with('<');
        if tag.is_token {
            self.has_token |= !is_last;
            return !self.has_token;
        }
        let open = self.open.entry(tag.element()).or_default();
        if !tag.is_closing {
            *open += 1;
            return false;
        }
        if *open > 0 {
            *open -= 1;
            return false;
        }
        let ends_text = after.is_empty() && tag.name == "s" && line.indent == 0;
        is_last && (enclosure.tag == Some(tag.name) || ends_text)
    }
}

/// The offset of a closing fence at the end of a line that also has data.
fn fence_end_in(line: Line<'_>, enclosure: Enclosure<'_>) -> Option<usize> {
    let is_at_margin = enclosure
        .fence_margin
        .is_some_and(|margin| line.indent <= margin + 1);
    let content = line.text.strip_suffix("```")?;
    (is_at_margin && !content.is_empty()).then_some(content.len())
}

/// Whether a line opens a quoted cell and leaves it open, or closes the one that is open. A quote
/// that opens a cell starts the line or follows a comma, and one in prose does neither.
fn toggles_quoted_cell(line: &str, is_open: bool) -> bool {
    let is_odd = line.matches('"').count() % 2 == 1;
    is_odd && (is_open || line.starts_with('"') || line.contains(",\""))
}

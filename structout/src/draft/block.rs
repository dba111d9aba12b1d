//! Formats whose values have no brackets to end them: lists, CSV and YAML.

use super::marks;
use super::parts::Found;
use super::target::Target;
use crate::read::Document;
use crate::report::Span;
use std::collections::HashMap;

/// The syntax of a format that is written in lines.
pub(crate) trait Lines {
    /// What the reply should hold, for the violation if it holds none.
    fn expected(&self) -> String;

    /// Reads the value that begins in the block's first line. `None` if that line is prose.
    fn read(&self, block: &Block<'_>, document: &mut Document) -> Option<Found>;

    /// Whether a JSON value in the prose counts too.
    fn takes_json(&self) -> bool {
        false
    }
}

/// The lines up to the next fence, mark of reasoning or closing tag.
#[cfg_attr(
    not(feature = "yaml"),
    expect(dead_code, reason = "only YAML needs it all")
)]
pub(crate) struct Block<'a> {
    pub reply: &'a str,
    /// It includes the first line's indentation.
    pub span: Span,
    pub is_fenced: bool,
    pub target: &'a Target<'a>,
    pub max_depth: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Where its content starts in the reply.
    pub start: usize,
    /// Without indentation and line end.
    pub text: &'a str,
    pub indent: usize,
}

impl Line<'_> {
    /// Some bytes of the content, without white space around them.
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

/// Lines end in LF, CRLF or CR.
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

/// What is open around a block, and so may end it.
#[derive(Clone, Copy, Default)]
pub(super) struct Enclosure<'t> {
    /// The indentation of the open fence.
    pub fence_margin: Option<usize>,
    pub tag: Option<&'t str>,
}

/// Where the block that starts at `start` ends. These formats need no quotes, so a mark counts
/// only where no value would have it.
pub(super) fn end_of_block(reply: &str, start: usize, enclosure: Enclosure<'_>) -> usize {
    let mut in_quotes = false;
    let mut margin = enclosure.fence_margin;
    let mut open_tags = OpenTags::default();
    for line in lines(reply, start..reply.len()) {
        // A fence further in belongs to a value.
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

/// The tags that values have held so far. A closing one that matches them is data too.
#[derive(Default)]
struct OpenTags<'t> {
    open: HashMap<&'t str, usize>,
    has_token: bool,
}

impl<'t> OpenTags<'t> {
    /// Where a special token, or the end of the tag around the block, stands in the line.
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

/// Where the open fence is closed on a line that has data too.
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

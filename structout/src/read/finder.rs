//! Finds the values in a reply, among prose, fences, tags and reasoning.
//!
//! It moves from left to right and never reads the inside of a value again, so a value nested in
//! a broken one is not mistaken for an answer, and the time is linear.

use super::lexical::{KeyAhead, closing_quote, is_blank, key_ahead, punctuation, starts_with_ellipsis};
use super::marks::{self, Mark};
use super::prose::{after_label, after_row_gap, decoration, ends_line, is_list_line};
use super::reader::Step;
use super::scalars::{json_number, literal};
use super::{Document, Fault, Halt, NodeKind, Reader, flags};
use crate::report::RepairKind;
use std::ops::Range;

/// What the caller is looking for, beyond bracketed values.
pub(crate) struct Wants<'a> {
    /// Objects in a row make one list.
    pub rows: bool,
    /// A line may be a number, a literal or a bare word.
    pub scalars: bool,
    /// Whether a key begins an object without braces. A bare one is offered only at a line's start.
    pub is_key: &'a dyn Fn(&KeyAhead<'_>) -> bool,
}

pub(crate) enum Found {
    /// The reader holds its nodes.
    Value(Candidate),
    /// A block of reasoning was skipped.
    Reasoning,
    /// Everything so far has turned out to be reasoning.
    EndOfReasoning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Bracketed,
    /// One or more objects, under an array that the text lacks.
    Rows,
    Braceless,
    Scalar,
}

#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub form: Form,
    pub span: Range<usize>,
    /// Why and where the reader stopped short.
    pub halt: Option<(Halt, usize)>,
    /// Only fences, tags and white space come before it on its line.
    pub starts_line: bool,
    pub ends_line: bool,
    /// How many bytes of prose and other values come before it.
    pub lead_in: usize,
}

pub(crate) struct Finder<'t, 'w> {
    pub reader: Reader<'t>,
    wants: Wants<'w>,
    at: usize,
    starts_line: bool,
    lead_in: usize,
    /// Searches that have failed up to these positions are not made again.
    no_closer_before: usize,
    no_string_before: usize,
}

impl<'t, 'w> Finder<'t, 'w> {
    pub fn new(reader: Reader<'t>, wants: Wants<'w>) -> Self {
        let at = marks::stripped_channel(reader.text).unwrap_or(0);
        Self { reader, wants, at, starts_line: true, lead_in: 0, no_closer_before: 0, no_string_before: 0 }
    }

    pub fn next(&mut self) -> Option<Found> {
        loop {
            let rest = &self.reader.text[self.at..];
            let c = rest.chars().next()?;
            if !self.starts_line && (c.is_ascii_alphanumeric() || c == ' ') {
                let len = rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b' ').count();
                self.pass_prose(len);
            } else if is_blank(c) {
                self.starts_line |= c == '\n';
                self.at += c.len_utf8();
            } else if matches!(c, '<' | '[')
                && let Some(mark) = marks::mark(rest)
            {
                return Some(self.pass_mark(mark));
            } else if let Some(len) = decoration(rest) {
                self.at += len;
            } else if let Some(found) = self.value(c, rest) {
                return Some(found);
            }
        }
    }

    /// How far the search has come.
    pub fn position(&self) -> usize {
        self.at
    }

    fn pass_prose(&mut self, len: usize) {
        self.at += len;
        self.lead_in += len;
        self.starts_line = false;
    }

    fn pass_mark(&mut self, mark: Mark) -> Found {
        self.starts_line = true;
        match mark {
            Mark::Block(len) => {
                self.at += len;
                Found::Reasoning
            }
            Mark::Close(len) => {
                self.at += len;
                self.lead_in = 0;
                Found::EndOfReasoning
            }
        }
    }

    /// Reads the value that starts here, or passes some prose.
    fn value(&mut self, first: char, rest: &'t str) -> Option<Found> {
        self.reader.restart(self.at);
        let is_quote = closing_quote(first).is_some();
        let key = if is_quote || self.starts_line { key_ahead(rest) } else { None };
        let (form, outcome) = match punctuation(rest.as_bytes()).0 {
            b'{' if self.wants.rows => (Form::Rows, self.rows()),
            b'{' | b'[' => (Form::Bracketed, self.reader.value(false)),
            _ if key.is_some_and(|key| (self.wants.is_key)(&key)) => {
                self.starts_line |= self.reader.text[..self.at].trim_end_matches(' ').ends_with([':', '：']);
                (Form::Braceless, self.reader.braceless())
            }
            _ if self.starts_line && self.scalar_line(is_quote, rest) => (Form::Scalar, Ok(())),
            _ => {
                self.pass_prose(first.len_utf8());
                return None;
            }
        };
        let outcome = outcome.and_then(|()| self.check_sequel(form));
        let (start, stop) = (self.at, self.reader.at);
        let mut end = stop.max(start + first.len_utf8());
        if let Err(Halt::Fault(fault)) = outcome {
            // Reasoning with no opening mark may hold half a value, which swallows the closing one.
            if let Some(len) = marks::find(&self.reader.text[start..end], marks::closing) {
                return Some(self.pass_mark(Mark::Close(len)));
            }
            if form != Form::Braceless || self.starts_line {
                end = self.end_of_broken(fault, start, end);
            }
        }
        let candidate = Candidate {
            form,
            span: start..end,
            halt: outcome.err().map(|halt| (halt, stop)),
            starts_line: self.starts_line,
            ends_line: ends_line(&self.reader.text[end..]),
            lead_in: self.lead_in,
        };
        self.pass_prose(end - start);
        Some(Found::Value(candidate))
    }

    fn rows(&mut self) -> Step {
        self.reader.slip(RepairKind::MissingList, Document::ROOT);
        self.reader.container(NodeKind::Array, |reader, len| {
            loop {
                reader.counted_value(len, false)?;
                let rest = reader.rest();
                let next = after_row_gap(rest);
                if punctuation(next.as_bytes()).0 == b'{' {
                    reader.at += rest.len() - next.len();
                } else if starts_with_ellipsis(next) {
                    return Err(Fault::Ellipsis.into());
                } else if next.is_empty() && rest.trim_end().ends_with([',', '-', '.']) && rest.trim() != "."
                {
                    return Err(Halt::End { torn: true });
                } else {
                    return Ok(());
                }
            }
        })
    }

    /// Reads a scalar that has its line to itself, but for a label such as `Answer:`.
    fn scalar_line(&mut self, is_quote: bool, rest: &'t str) -> bool {
        if !is_quote && let Some(value) = after_label(rest).filter(|_| self.wants.scalars) {
            self.reader.at += rest.len() - value.len();
        }
        let (start, rest) = (self.reader.at, self.reader.rest());
        if rest.starts_with(|c| closing_quote(c).is_some()) {
            if start < self.no_string_before {
                return false;
            }
            let is_line = self.reader.any_string(0).is_ok() && ends_line(self.reader.rest());
            self.no_string_before = self.reader.at;
            return is_line;
        }
        if !self.wants.scalars {
            return false;
        }
        let len = rest.find(|c: char| "\r\n{[<`*\"“：:".contains(c)).unwrap_or(rest.len());
        let token = rest[..len].trim_end_matches(is_blank);
        let token = token.strip_suffix('.').filter(|token| !token.ends_with('.')).unwrap_or(token);
        if token.is_empty() || !ends_line(&rest[len..]) {
            return false;
        }
        let kind = match json_number(token.as_bytes(), 0) {
            Some((end, _)) if end == token.len() => NodeKind::Number,
            _ => literal(token).unwrap_or(NodeKind::Word),
        };
        if kind != NodeKind::Number && !matches!(token, "true" | "false" | "null") {
            let slip = if kind == NodeKind::Word { RepairKind::BareValue } else { RepairKind::Literal };
            self.reader.slip(slip, Document::ROOT);
        }
        self.reader.at += token.len();
        self.reader.document.push(kind, flags::GUESSED, start, self.reader.at);
        true
    }

    /// Refuses a value whose closer came too early, which the text after it gives away.
    fn check_sequel(&self, form: Form) -> Step {
        let after = self.reader.rest();
        let is_quoted = |quote| self.reader.text[..self.at].ends_with(quote);
        let next = after.trim_start_matches(is_blank);
        let after_comma = next.strip_prefix([',', '，']).map(|rest| rest.trim_start_matches(is_blank));
        let on_line = after_comma.unwrap_or(after);
        let stretch =
            &on_line[..on_line.find(['\n', '{', '[', '｛', '［', '}', ']']).unwrap_or(on_line.len())];
        let beyond = on_line[stretch.len()..].trim_start_matches(is_blank);
        let has_closer = beyond.starts_with(['}', ']']) && !stretch.trim().is_empty();
        let continues = (after.starts_with('"') && !is_quoted('"'))
            || key_ahead(after_comma.unwrap_or(next)).is_some_and(|key| !key.bare && after_comma.is_some())
            || (has_closer && (after_comma.is_some() || stretch.trim_end().ends_with(['"', '\''])))
            || after_comma.is_some_and(|rest| starts_with_ellipsis(rest) || is_list_line(stretch));
        if continues && form != Form::Scalar { Err(Fault::EarlyCloser.into()) } else { Ok(()) }
    }

    /// Where a broken value ends, by counting brackets from the fault at `stop`.
    fn end_of_broken(&mut self, fault: Fault, start: usize, stop: usize) -> usize {
        let text = self.reader.text;
        let read = &text[start..stop];
        let is_data = fault == Fault::Ellipsis || read.contains(['"', '“']);
        let is_doubled = read == "{" && text[stop..].starts_with('{');
        if is_doubled || self.reader.depth == 0 || (!is_data && stop < self.no_closer_before) {
            return stop;
        }
        let bytes = text.as_bytes();
        let (mut depth, mut at) = (self.reader.depth, stop);
        while at < bytes.len() {
            let rest = &bytes[at..];
            let (byte, width) = punctuation(rest);
            let is_break = match byte {
                b'\n' => rest.starts_with(b"\n\n") || rest.starts_with(b"\n\r\n"),
                b'`' => rest.starts_with(b"```"),
                b'<' | b'[' => marks::closing(&text[at..]).is_some(),
                _ => false,
            };
            if is_break {
                break;
            }
            at += width;
            match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return at,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        self.no_closer_before = at;
        // With no closer and no data, the opener was only a character in the prose.
        if is_data { at } else { stop }
    }
}

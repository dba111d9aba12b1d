//! Finds the values in a reply, among prose, fences, tags and reasoning.
//!
//! It moves from left to right and never reads the inside of a value again, so a value nested in
//! a broken one is not mistaken for an answer, and the time is linear.

use super::lexical::{
    KeyAhead, closing_quote, is_blank, key_ahead, punctuation, starts_with_ellipsis,
    tells_of_omission,
};
use super::marks::{self, Mark};
use super::prose::{
    after_label, after_row_gap, decoration, ends_line, ends_with_member, has_orphan_closer,
    is_list_line, mention,
};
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
    /// A word that may label a scalar, as `Answer` always may.
    pub label: Option<&'a str>,
    /// Whether a key begins an object without braces, given whether it starts its line.
    pub is_key: &'a dyn Fn(&KeyAhead<'_>, bool) -> bool,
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
    /// Whether it is unfinished and holds what may be the end of reasoning.
    pub hides_mark: bool,
}

pub(crate) struct Finder<'t, 'w> {
    pub reader: Reader<'t>,
    wants: Wants<'w>,
    at: usize,
    starts_line: bool,
    lead_in: usize,
    /// Whether a fence or a tag is open, whose end must come before a number is complete.
    is_enclosed: bool,
    /// Searches that have failed up to these positions are not made again.
    no_closer_before: usize,
    no_string_before: usize,
}

impl<'t, 'w> Finder<'t, 'w> {
    pub fn new(reader: Reader<'t>, wants: Wants<'w>) -> Self {
        let at = marks::stripped_channel(reader.text).unwrap_or(0);
        Self {
            reader,
            wants,
            at,
            starts_line: true,
            lead_in: 0,
            is_enclosed: false,
            no_closer_before: 0,
            no_string_before: 0,
        }
    }

    pub fn next(&mut self) -> Option<Found> {
        loop {
            let rest = &self.reader.text[self.at..];
            let c = rest.chars().next()?;
            if !self.starts_line && (c.is_ascii_alphanumeric() || c == ' ') {
                let len = rest
                    .bytes()
                    .take_while(|b| b.is_ascii_alphanumeric() || *b == b' ')
                    .count();
                self.pass_prose(len);
            } else if is_blank(c) {
                self.starts_line |= c == '\n';
                self.at += c.len_utf8();
            } else if matches!(c, '<' | '[')
                && let Some(mark) = marks::mark(rest)
            {
                return Some(self.pass_mark(mark));
            } else if let Some(len) = mention(rest) {
                self.pass_prose(len);
            } else if let Some(len) = decoration(rest) {
                self.is_enclosed = match rest.as_bytes() {
                    [b'<', next, ..] => next.is_ascii_alphabetic(),
                    _ => self.is_enclosed ^ (len >= 3 && c != '*'),
                };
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
        let Some((form, outcome)) = self.read(first, rest) else {
            self.pass_prose(first.len_utf8());
            return None;
        };
        let (text, start, stop) = (self.reader.text, self.at, self.reader.at);
        let halt = if self.is_fragment(form, outcome) {
            Some(Fault::Fragment.into())
        } else {
            outcome.err()
        };
        let mut end = stop.max(start + first.len_utf8());
        // Reasoning with no opening mark may hold half a value, which swallows the closing mark.
        // In a value that is only cut short, a mark is text unless it starts a line.
        if halt.is_some()
            && let Some(mark) = marks::last_closing(&text[start..end])
            && (matches!(outcome, Err(Halt::Fault(_)))
                || text[..start + mark.start].ends_with('\n'))
        {
            return Some(self.pass_mark(Mark::Close(mark.end)));
        }
        if let Some(Halt::Fault(fault)) = halt
            && (form != Form::Braceless || self.starts_line)
        {
            end = self.end_of_broken(fault, start, end);
        }
        let candidate = Candidate {
            form,
            span: start..end,
            halt: halt.map(|halt| (halt, stop)),
            starts_line: self.starts_line,
            ends_line: ends_line(&text[end..]),
            lead_in: self.lead_in,
            hides_mark: halt.is_some() && marks::last_closing(&text[start..end]).is_some(),
        };
        self.pass_prose(end - start);
        Some(Found::Value(candidate))
    }

    fn read(&mut self, first: char, rest: &'t str) -> Option<(Form, Step)> {
        self.reader.restart(self.at);
        let is_quote = closing_quote(first).is_some();
        let key = if is_quote || self.starts_line {
            key_ahead(rest)
        } else {
            None
        };
        let follows_label = || {
            self.reader.text[..self.at]
                .trim_end_matches(' ')
                .ends_with([':', '：'])
        };
        Some(match punctuation(rest.as_bytes()).0 {
            b'{' if self.wants.rows => (Form::Rows, self.rows()),
            b'{' | b'[' => (Form::Bracketed, self.reader.value(false)),
            _ if key.is_some_and(|key| (self.wants.is_key)(&key, self.starts_line)) => {
                self.starts_line |= follows_label();
                (Form::Braceless, self.reader.braceless())
            }
            _ if is_quote => (Form::Scalar, self.string().then_some(Ok(()))?),
            _ if self.starts_line && self.wants.scalars => (Form::Scalar, self.scalar_line(rest)?),
            _ => return None,
        })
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
                } else if starts_with_ellipsis(next) || rest[..rest.len() - next.len()].lines().last().is_some_and(|line| line.contains("//") && tells_of_omission(line)) {
                    return Err(Fault::Ellipsis.into());
                } else if next.is_empty() && matches!(rest.trim_end().rsplit('\n').next(), Some(last) if last.ends_with(',') || last == "-" || last.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok())) {
                    return Err(Halt::End { torn: true });
                } else {
                    return Ok(());
                }
            }
        })
    }

    /// Reads a string that has its line to itself, or that holds JSON.
    fn string(&mut self) -> bool {
        let rest = self.reader.rest();
        let inside = rest
            .strip_prefix("\"{")
            .or(rest.strip_prefix("\"["))
            .unwrap_or_default();
        let inside = inside.trim_start_matches("\\n").trim_start_matches(' ');
        let holds_json = inside.starts_with("\\\"") || inside.starts_with('{');
        if self.reader.at < self.no_string_before || !(self.starts_line || holds_json) {
            return false;
        }
        let is_read = self.reader.any_string(0).is_ok();
        self.no_string_before = self.reader.at;
        let after = self.reader.rest();
        is_read && (ends_line(after) || (holds_json && !after.starts_with(char::is_alphanumeric)))
    }

    /// Reads a scalar that has its line to itself, but for a label such as `Answer:`.
    fn scalar_line(&mut self, line: &'t str) -> Option<Step> {
        let rest = after_label(line, self.wants.label).unwrap_or(line);
        self.reader.at += line.len() - rest.len();
        if rest.starts_with(|c| closing_quote(c).is_some()) {
            return self.string().then_some(Ok(()));
        }
        let len = rest
            .find(['\r', '\n', '{', '[', '<', '`', '*', '"', '“', '：', ':'])
            .unwrap_or(rest.len());
        let token = rest[..len].trim_end_matches(is_blank);
        // A full stop may end the answer, but `1.` with more to follow numbers a list.
        let numbers_list = token.starts_with(|c: char| c.is_ascii_digit())
            && token.ends_with('.')
            && self.lead_in > 0;
        let token = token
            .strip_suffix('.')
            .filter(|token| !token.ends_with('.'))
            .unwrap_or(token);
        if token.is_empty() || numbers_list || !ends_line(&rest[len..]) {
            return None;
        }
        let kind = match json_number(token.as_bytes(), 0) {
            Some((end, _)) if end == token.len() => NodeKind::Number,
            _ => literal(token).unwrap_or(NodeKind::Word),
        };
        if kind != NodeKind::Number && !matches!(token, "true" | "false" | "null") {
            let slip = if kind == NodeKind::Word {
                RepairKind::BareValue
            } else {
                RepairKind::Literal
            };
            self.reader.slip(slip, Document::ROOT);
        }
        let start = self.reader.at;
        self.reader.at += token.len();
        self.reader
            .document
            .push(kind, flags::GUESSED, start, self.reader.at);
        let is_cut = kind == NodeKind::Number && self.is_enclosed && token.len() == rest.len();
        Some(if is_cut {
            Err(Halt::End { torn: true })
        } else {
            Ok(())
        })
    }

    /// Whether the text around the value shows it to be only a part: its closer came too early, or
    /// its members began before it.
    fn is_fragment(&self, form: Form, outcome: Step) -> bool {
        let (before, after) = (&self.reader.text[..self.at], self.reader.rest());
        if form == Form::Scalar || !matches!(outcome, Ok(()) | Err(Halt::End { torn: false })) {
            return false;
        }
        if form == Form::Braceless {
            return self.starts_line && !self.reader.guesses && ends_with_member(before);
        }
        let after_comma = after
            .trim_start_matches(is_blank)
            .strip_prefix([',', '，'])
            .map(|rest| rest.trim_start_matches(is_blank));
        let is_member = |rest| key_ahead(rest).is_some_and(|key| (self.wants.is_key)(&key, true));
        (after.starts_with('"') && !before.ends_with('"'))
            || after_comma.is_some_and(|rest| {
                is_member(rest) || starts_with_ellipsis(rest) || is_list_line(rest)
            })
            || has_orphan_closer(after)
    }

    /// Where a broken value ends, by counting brackets from the fault at `stop`.
    fn end_of_broken(&mut self, fault: Fault, start: usize, stop: usize) -> usize {
        let text = self.reader.text;
        let read = &text[start..stop];
        let is_data = fault == Fault::Ellipsis
            || read.contains(['"', '“'])
            || text[stop..].starts_with("\\\"");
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

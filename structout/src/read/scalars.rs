//! Reads numbers, literals and unquoted words.

use super::document::{NodeKind, flags};
use super::fault::{Fault, ReadError};
use super::lexical::{is_blank, punctuation, starts_with_ellipsis, starts_with_terminator};
use super::reader::{Reader, Step};
use crate::report::RepairKind;
use crate::words::cues;

impl Reader<'_> {
    /// Reads `true`, `false` or `null` as JSON spells them, and gives whether one stood there.
    #[inline]
    pub(super) fn json_literal(&mut self) -> bool {
        let (kind, len) = match self.text.as_bytes()[self.at..] {
            [b't', b'r', b'u', b'e', ..] => (NodeKind::Bool, "true".len()),
            [b'f', b'a', b'l', b's', b'e', ..] => (NodeKind::Bool, "false".len()),
            [b'n', b'u', b'l', b'l', ..] => (NodeKind::Null, "null".len()),
            _ => return false,
        };
        let end = self.at + len;
        let is_whole = self.ends_token(end);
        if is_whole {
            self.document.push(kind, 0, self.at, end);
            self.at = end;
        }
        is_whole
    }

    #[inline(always)]
    pub(super) fn number(&mut self, after_bare_key: bool) -> Step {
        match json_number(self.text.as_bytes(), self.at) {
            Some((end, is_integer)) if self.ends_token(end) => {
                let flags = if is_integer { flags::INTEGER } else { 0 };
                self.document.push(NodeKind::Number, flags, self.at, end);
                self.at = end;
                Ok(())
            }
            _ => self.word(after_bare_key),
        }
    }

    #[inline]
    fn ends_token(&self, at: usize) -> bool {
        match self.text.as_bytes().get(at) {
            None | Some(b',' | b'}' | b']' | b' ' | b'\n' | b'\r' | b'\t' | b'"') => true,
            Some(_) => ends_token_unusually(&self.text[at..]),
        }
    }

    pub(super) fn word(&mut self, after_bare_key: bool) -> Step {
        let rest = self.rest();
        let is_token_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let len = rest.bytes().take_while(is_token_byte).count();
        let token = if self.ends_token(self.at + len) {
            &rest[..len]
        } else {
            ""
        };
        if let Some(kind) = literal(token) {
            self.take_token(kind, 0, token.len());
            return Ok(());
        }
        if !is_numeral(token) {
            return self.phrase(after_bare_key);
        }
        if self.splits_number() || starts_with_ellipsis(token) {
            return Err(self.unexpected(Fault::Value));
        }
        self.take_word(token, 0, after_bare_key);
        Ok(())
    }

    /// Reads the text up to the next punctuation that could end a value.
    fn phrase(&mut self, after_bare_key: bool) -> Step {
        let rest = self.rest();
        if rest.is_empty() {
            return Err(ReadError::TORN);
        }
        let mut phrase = phrase_at(rest);
        if self.guesses {
            phrase = phrase.split_once(" //").map_or(phrase, |(value, _)| value);
        } else if is_placeholder(phrase) {
            return Err(Fault::Placeholder.into());
        }
        // A phrase that runs to the end of the text may be a truncated number, such as `-` or `1e`.
        let is_cut = phrase.len() == rest.len();
        let is_guessable = self.guesses && !may_be_structure(phrase);
        let is_readable = is_cut || is_guessable || is_one_value(phrase);
        if phrase.is_empty() || !is_readable || starts_with_ellipsis(phrase) {
            return Err(self.unexpected(Fault::Value));
        }
        self.take_word(phrase, flags::GUESSED, after_bare_key);
        Ok(())
    }

    fn take_word(&mut self, word: &str, mut flags: u8, after_bare_key: bool) {
        let is_text = word.starts_with(char::is_alphanumeric) && !cues::is_non_value(word);
        if after_bare_key && is_text {
            flags |= flags::AFTER_BARE_KEY;
        }
        self.take_token(NodeKind::Word, flags, word.len());
    }

    /// Adds the next `len` bytes as an unquoted scalar.
    pub fn take_token(&mut self, kind: NodeKind, flags: u8, len: usize) {
        let node = self.document.next_index();
        let is_json = matches!(&self.rest()[..len], "true" | "false" | "null");
        match kind {
            NodeKind::Word => self.note_repair(RepairKind::BareValue, node),
            NodeKind::Bool | NodeKind::Null if !is_json => {
                self.note_repair(RepairKind::Literal, node)
            }
            _ => {}
        }
        self.document.push(kind, flags, self.at, self.at + len);
        self.at += len;
    }

    /// Whether the comma just read may be a thousands separator, as in `12,500`.
    pub(super) fn splits_number(&self) -> bool {
        let follows_digit = matches!(self.text.as_bytes()[..self.at], [.., b'0'..=b'9', b',']);
        let digits = self.rest().bytes().take(4).take_while(u8::is_ascii_digit);
        follows_digit && digits.count() == 3
    }

    /// Marks the last value as unfinished if it is unquoted and the text ends there. Only a comma
    /// or a closing bracket shows that a number is complete.
    #[cold]
    pub(super) fn mark_last_number_unfinished(
        &mut self,
        halt: ReadError,
        value_end: usize,
    ) -> ReadError {
        let last = self.document.next_index() - 1;
        let node = &mut self.document.nodes[last as usize];
        let is_unquoted = matches!(node.kind, NodeKind::Number | NodeKind::Word);
        let ends_text = matches!(halt, ReadError::End { .. }) && node.end as usize == value_end;
        if !is_unquoted || !ends_text {
            return halt;
        }
        node.flags |= flags::OPEN;
        self.note_repair(RepairKind::UnfinishedValue, last);
        ReadError::TORN
    }
}

/// The node kind of an unquoted token.
pub(crate) fn kind_of_token(token: &str) -> NodeKind {
    match json_number(token.as_bytes(), 0) {
        Some((end, _)) if end == token.len() => NodeKind::Number,
        _ => literal(token).unwrap_or(NodeKind::Word),
    }
}

#[cold]
fn ends_token_unusually(rest: &str) -> bool {
    let (mark, _) = punctuation(rest.as_bytes());
    matches!(mark, b',' | b'}' | b']')
        || rest.starts_with(is_blank)
        || rest.starts_with("//")
        || rest.starts_with("/*")
        || rest.starts_with("# ")
        || starts_with_terminator(rest)
}

/// Where the JSON number that starts at `start` ends, and whether it is written as an integer.
#[inline]
fn json_number(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let digits = |from: usize| {
        let mut end = from;
        while bytes.get(end).is_some_and(u8::is_ascii_digit) {
            end += 1;
        }
        (end > from).then_some(end)
    };
    let first = start + usize::from(bytes.get(start) == Some(&b'-'));
    let integer_end = if bytes.get(first) == Some(&b'0') {
        first + 1
    } else {
        digits(first)?
    };
    let mut end = integer_end;
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        let has_sign = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
        end = digits(end + 1 + usize::from(has_sign))?;
    }
    Some((end, end == integer_end))
}

fn literal(token: &str) -> Option<NodeKind> {
    match token {
        "true" | "false" | "True" | "False" | "TRUE" | "FALSE" => Some(NodeKind::Bool),
        "null" | "None" | "Null" | "NULL" => Some(NodeKind::Null),
        _ => None,
    }
}

/// Whether `token` is digits that JSON does not accept as a number, such as `01067`, `+5` or `.5`.
fn is_numeral(token: &str) -> bool {
    let digits = token.strip_prefix(['+', '-']).unwrap_or(token).as_bytes();
    digits.last().is_some_and(u8::is_ascii_digit)
        && digits.iter().all(|b| b.is_ascii_digit() || *b == b'.')
}

fn phrase_at(text: &str) -> &str {
    let bytes = text.as_bytes();
    let is_end = |&at: &usize| {
        let (mark, _) = punctuation(&bytes[at..]);
        b",{}[]\"<`\r\n".contains(&mark)
    };
    let end = (0..bytes.len()).find(is_end).unwrap_or(bytes.len());
    text[..end].trim_end_matches(is_blank)
}

/// Whether a phrase holds nothing that may be a key, a comment, code or an omission.
fn is_one_value(phrase: &str) -> bool {
    phrase.contains(char::is_alphanumeric)
        && !phrase.contains([':', '：', '#', '(', '…', '*', '=', '\\', '“', '”'])
        && !phrase.contains("//")
        && !phrase.contains("..")
}

/// Whether a phrase starts a tuple or is an escaped string, so that reading it as a string would hide data.
fn may_be_structure(phrase: &str) -> bool {
    phrase.starts_with(['(', '\\'])
}

/// Whether a phrase is a type name in place of a value, as in `string | null`.
fn is_placeholder(phrase: &str) -> bool {
    let name = phrase.split(['|', '(', ';']).next().unwrap_or(phrase);
    cues::is_type_name(name.trim_end())
}

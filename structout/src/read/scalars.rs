//! Numbers, literals and bare words.

use super::lexical::{is_blank, punctuation, starts_with_ellipsis, starts_with_terminator};
use super::reader::{Reader, Step};
use super::{Fault, Halt, NodeKind, flags};
use crate::report::RepairKind;

const TYPE_NAMES: [&str; 11] = [
    "any", "array", "bool", "boolean", "float", "int", "integer", "number", "object", "str",
    "string",
];

/// Bare words for the lack of a value, which are never text.
const NON_VALUES: [&str; 7] = [
    "none",
    "unknown",
    "undefined",
    "nan",
    "infinity",
    "nil",
    "n/a",
];

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn number(&mut self, after_bare_key: bool) -> Step {
        let Some((end, is_integer)) =
            json_number(self.text.as_bytes(), self.at).filter(|(end, _)| self.ends_token(*end))
        else {
            return self.word(after_bare_key);
        };
        self.document.push(
            NodeKind::Number,
            if is_integer { flags::INTEGER } else { 0 },
            self.at,
            end,
        );
        self.at = end;
        Ok(())
    }

    #[inline]
    fn ends_token(&self, at: usize) -> bool {
        match self.text.as_bytes().get(at) {
            None | Some(b',' | b'}' | b']' | b' ' | b'\n' | b'\r' | b'\t' | b'"') => true,
            Some(_) => ends_token_unusually(&self.text[at..]),
        }
    }

    pub(super) fn word(&mut self, after_bare_key: bool) -> Step {
        let (start, node, rest) = (self.at, self.document.next_index(), self.rest());
        let token_len = rest
            .bytes()
            .take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
            .count();
        let token = if self.ends_token(start + token_len) {
            &rest[..token_len]
        } else {
            ""
        };
        if let Some(kind) = literal(token) {
            if !matches!(token, "true" | "false" | "null") {
                self.slip(RepairKind::Literal, node);
            }
            self.at += token.len();
            self.document.push(kind, 0, start, self.at);
            return Ok(());
        }
        let is_numeral = is_numeral(token);
        let word = if is_numeral { token } else { phrase(rest) };
        let word = word
            .split_once(" //")
            .filter(|_| self.guesses)
            .map_or(word, |(value, _)| value);
        if !self.guesses && is_placeholder(word) {
            return Err(Fault::Placeholder.into());
        }
        // What runs to the end of the text may be a number cut short, such as `-` or `1e`.
        let is_cut = word.len() == rest.len();
        let is_readable = if is_numeral {
            !self.splits_number()
        } else {
            is_cut || self.guesses || is_one_value(word)
        };
        if word.is_empty() || !is_readable || starts_with_ellipsis(word) {
            return Err(if rest.is_empty() {
                Halt::End { torn: true }
            } else {
                self.unexpected(Fault::Value)
            });
        }
        self.slip(RepairKind::BareValue, node);
        self.at += word.len();
        let guessed = if is_numeral { 0 } else { flags::GUESSED };
        let is_text = word.starts_with(char::is_alphanumeric)
            && !NON_VALUES
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known));
        let place = if after_bare_key && is_text {
            flags::AFTER_BARE_KEY
        } else {
            0
        };
        self.document
            .push(NodeKind::Word, guessed | place, start, self.at);
        Ok(())
    }
}

#[cold]
fn ends_token_unusually(rest: &str) -> bool {
    matches!(punctuation(rest.as_bytes()).0, b',' | b'}' | b']')
        || rest.starts_with(is_blank)
        || rest.starts_with("//")
        || rest.starts_with("/*")
        || rest.starts_with("# ")
        || starts_with_terminator(rest)
}

/// Where the JSON number that starts at `start` ends, and whether it is written as an integer.
#[inline]
pub(super) fn json_number(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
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
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some((end, end == integer_end))
}

pub(super) fn literal(token: &str) -> Option<NodeKind> {
    match token {
        "true" | "false" | "True" | "False" | "TRUE" | "FALSE" => Some(NodeKind::Bool),
        "null" | "None" | "Null" | "NULL" => Some(NodeKind::Null),
        _ => None,
    }
}

/// Digits that JSON does not take as a number, such as `01067`, `+5` or `.5`.
fn is_numeral(token: &str) -> bool {
    let digits = token.strip_prefix(['+', '-']).unwrap_or(token).as_bytes();
    digits.last().is_some_and(u8::is_ascii_digit)
        && digits.iter().all(|b| b.is_ascii_digit() || *b == b'.')
}

/// The text up to the next punctuation that could end a value.
fn phrase(text: &str) -> &str {
    let bytes = text.as_bytes();
    let is_end = |&at: &usize| b",{}[]\"<`\r\n".contains(&punctuation(&bytes[at..]).0);
    text[..(0..bytes.len()).find(is_end).unwrap_or(bytes.len())].trim_end_matches(is_blank)
}

/// Whether a phrase holds nothing that may be a key, a comment, code or an omission.
fn is_one_value(phrase: &str) -> bool {
    phrase.contains(char::is_alphanumeric)
        && !phrase.contains([':', '：', '#', '(', '…', '*', '=', '\\', '“', '”'])
        && !phrase.contains("//")
        && !phrase.contains("..")
}

fn is_placeholder(phrase: &str) -> bool {
    let name = phrase
        .split(['|', '(', ';'])
        .next()
        .unwrap_or(phrase)
        .trim_end();
    TYPE_NAMES
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

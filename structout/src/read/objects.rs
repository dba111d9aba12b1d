//! Reads objects, with or without braces.

use super::document::{NodeKind, flags};
use super::fault::{Fault, ReadError};
use super::lexical::{is_name_char, is_quote, key_ahead, starts_with_ellipsis};
use super::reader::{Reader, Step};
use crate::report::RepairKind;

impl Reader<'_> {
    /// Reads members that have no opening brace.
    pub fn braceless(&mut self) -> Step {
        let node = self.document.next_index();
        self.note_repair(RepairKind::MissingBraces, node);
        self.container(NodeKind::Object, self.at, |reader, len| {
            reader.members(node, len, false)
        })
    }

    pub(super) fn members(&mut self, object: u32, len: &mut u32, braced: bool) -> Step {
        self.skip(object)?;
        if self.eat(b'}', object) {
            return Ok(());
        }
        loop {
            let has_bare_key = self.member(object, len)?;
            let value_end = self.at;
            // Fast path for the usual ways that a member ends, which need none of the checks below.
            match self.text.as_bytes()[value_end..] {
                [b',', b'"', ..] => {
                    self.at += 1;
                    continue;
                }
                [b',', b' ', b'"', ..] => {
                    self.at += 2;
                    continue;
                }
                [b'}', ..] => {
                    self.at += 1;
                    return Ok(());
                }
                _ => {}
            }
            if let Err(halt) = self.skip(object) {
                return self.end_after_member(halt, value_end, braced);
            }
            let goes_on = if self.eat(b',', object) {
                self.member_after_comma(object, braced)?
            } else if self.eat(b'}', object) {
                false
            } else {
                self.member_without_comma(object, value_end, has_bare_key, braced)?
            };
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// Handles a halt after a member. A fence or a tag is a valid end for an object without braces.
    #[cold]
    fn end_after_member(&mut self, halt: ReadError, value_end: usize, braced: bool) -> Step {
        let is_terminated = matches!(halt, ReadError::End { .. }) && self.at < self.text.len();
        if is_terminated && !braced {
            self.at = value_end;
            return Ok(());
        }
        Err(self.mark_last_number_unfinished(halt, value_end))
    }

    /// Whether another member follows the comma.
    #[inline]
    fn member_after_comma(&mut self, object: u32, braced: bool) -> Step<bool> {
        let comma_end = self.at;
        self.skip(object)?;
        if self.byte() == b'"' {
            return Ok(true);
        }
        if !braced && self.prose_begins(comma_end) {
            self.at = comma_end;
            return Err(ReadError::CUT);
        }
        while self.eat_after_stray_comma(b',', object) {
            self.skip(object)?;
        }
        Ok(!self.eat_after_stray_comma(b'}', object))
    }

    /// Reads a key and its value, and returns whether the key was unquoted.
    #[inline]
    fn member(&mut self, object: u32, len: &mut u32) -> Step<bool> {
        let key = self.document.next_index();
        let is_bare = match self.key_and_colon(object) {
            Ok(is_bare) => is_bare,
            Err(halt) => {
                self.document.truncate(key);
                return Err(torn(halt));
            }
        };
        *len += 1;
        if self.byte() == b' ' {
            self.at += 1;
        }
        let outcome = match self.byte() {
            b'"' => self.json_string(),
            b'0'..=b'9' => self.number(is_bare),
            b't' | b'f' | b'n' if self.json_literal() => Ok(()),
            _ => self.value_if_any(object, is_bare),
        };
        let lacks_value = self.document.next_index() == key + 1;
        if lacks_value {
            self.note_repair(RepairKind::MissingValue, key + 1);
            self.document.push(NodeKind::Missing, 0, self.at, self.at);
        }
        outcome.map(|()| is_bare)
    }

    #[inline(never)]
    fn value_if_any(&mut self, object: u32, after_bare_key: bool) -> Step {
        self.skip(object).map_err(torn)?;
        match self.byte() {
            b',' | b'}' => Ok(()),
            _ => self.value(after_bare_key),
        }
    }

    #[inline(always)]
    fn key_and_colon(&mut self, object: u32) -> Step<bool> {
        if self.plain_key_and_colon() {
            return Ok(false);
        }
        let is_bare = self.other_key()?;
        if self.byte() != b':' {
            self.skip(object)?;
        }
        if !self.eat(b':', object) {
            return Err(self.unexpected(Fault::Colon));
        }
        Ok(is_bare)
    }

    #[cold]
    fn other_key(&mut self) -> Step<bool> {
        let rest = self.rest();
        if rest.starts_with(is_quote) {
            self.any_string(flags::KEY)?;
            return Ok(false);
        }
        if !rest.starts_with(is_name_char) || self.splits_number() {
            return Err(self.unexpected(Fault::Key));
        }
        let len = rest
            .find(|c| !is_name_char(c) && c != ' ')
            .unwrap_or(rest.len());
        let end = self.at + rest[..len].trim_end().len();
        self.note_repair(RepairKind::BareKey, self.document.next_index());
        self.document
            .push(NodeKind::String, flags::KEY, self.at, end);
        self.at = end;
        Ok(true)
    }

    /// Whether another member follows, although the comma is missing.
    #[cold]
    fn member_without_comma(
        &mut self,
        object: u32,
        value_end: usize,
        after_bare_key: bool,
        braced: bool,
    ) -> Step<bool> {
        if self.key_follows(value_end, after_bare_key, braced) {
            self.note_repair(RepairKind::MissingComma, object);
            return Ok(true);
        }
        if self.guesses && self.byte() == b']' {
            self.note_repair(RepairKind::MissingCloser, object);
            return Ok(false);
        }
        let is_new_paragraph = self.prose_begins(value_end);
        let is_new_line = self.text[value_end..self.at].contains('\n');
        let may_end = if braced {
            is_new_paragraph
        } else {
            is_new_line
        };
        if !may_end || starts_with_ellipsis(self.rest()) {
            return Err(self.unexpected(Fault::AfterMember));
        }
        self.at = value_end;
        // A new paragraph ends members with quoted keys. In other cases nothing shows that the
        // object is complete.
        let is_complete = !braced && !after_bare_key && is_new_paragraph;
        if is_complete {
            Ok(false)
        } else {
            Err(ReadError::CUT)
        }
    }

    fn key_follows(&self, value_end: usize, after_bare_key: bool, braced: bool) -> bool {
        let gap = &self.text[value_end..self.at];
        let is_new_line = gap.contains('\n');
        match key_ahead(self.rest()) {
            Some(key) if key.bare => (after_bare_key && !gap.is_empty()) || (braced && is_new_line),
            Some(_) => true,
            // No complete key follows, but the key may be truncated or contain spaces.
            None if braced => is_new_line && self.byte() != b']' && !self.prose_begins(value_end),
            None => self.rest().strip_prefix('"').is_some_and(|key| {
                let end = key.find(['"', '\n']);
                end.is_none_or(|end| end + 1 == key.len())
            }),
        }
    }

    /// Whether the text since byte `from` has a blank line, followed by words that are not a key.
    fn prose_begins(&self, from: usize) -> bool {
        let has_blank_line = self.text[from..self.at].matches('\n').count() > 1;
        let starts_word = self.rest().starts_with(char::is_alphabetic);
        has_blank_line && starts_word && key_ahead(self.rest()).is_none()
    }
}

fn torn(halt: ReadError) -> ReadError {
    match halt {
        ReadError::End { .. } => ReadError::TORN,
        ReadError::Fault(_) => halt,
    }
}

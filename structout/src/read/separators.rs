//! Reads what separates values: punctuation, white space and comments.

use super::fault::ReadError;
use super::lexical::{is_blank, punctuation, starts_with_terminator};
use super::reader::{Reader, Step};
use crate::report::RepairKind;

const STARTS_PLAIN_TOKEN: [bool; 256] = {
    let mut table = [false; 256];
    let mut bytes: &[u8] = b"\"{}[],:-0123456789tfn";
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
};

impl Reader<'_> {
    /// Consumes `mark` or its full-width form, if it is next.
    #[inline]
    pub(super) fn eat(&mut self, mark: u8, node: u32) -> bool {
        let byte = self.byte();
        if byte == mark {
            self.at += 1;
            return true;
        }
        let may_be_full_width = byte >= 0xe3;
        may_be_full_width && self.eat_full_width(mark, node)
    }

    #[cold]
    fn eat_full_width(&mut self, mark: u8, node: u32) -> bool {
        let (found, width) = punctuation(self.rest().as_bytes());
        if found != mark {
            return false;
        }
        self.note_repair(RepairKind::Punctuation, node);
        self.at += width;
        true
    }

    /// Consumes `mark` if it is next, and then records the comma before it as a stray comma.
    #[inline]
    pub(super) fn eat_after_stray_comma(&mut self, mark: u8, container: u32) -> bool {
        let at = self.at;
        let found = self.eat(mark, container);
        if found {
            self.document
                .note_repair(RepairKind::StrayComma, container, at..at);
        }
        found
    }

    #[inline]
    pub(super) fn skip_spaces(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
            at += 1;
        }
        self.at = at;
    }

    /// Moves to the next token of `container`.
    #[inline(always)]
    pub fn skip(&mut self, container: u32) -> Step {
        // Fast path: the next token nearly always follows at once, or after one space.
        let is_plain = |byte: &u8| STARTS_PLAIN_TOKEN[usize::from(*byte)];
        match &self.text.as_bytes()[self.at..] {
            [b' ', next, ..] if is_plain(next) => self.at += 1,
            [next, ..] if is_plain(next) => {}
            _ => return self.skip_far(container),
        }
        Ok(())
    }

    fn skip_far(&mut self, container: u32) -> Step {
        self.skip_spaces();
        match self.byte() {
            0 | b'/' | b'#' | b'`' | b'~' | b'<' | 0x80.. => self.skip_unusual(container),
            _ => Ok(()),
        }
    }

    #[cold]
    fn skip_unusual(&mut self, container: u32) -> Step {
        loop {
            let rest = self.rest();
            if rest.is_empty() || starts_with_terminator(rest) {
                return Err(ReadError::CUT);
            }
            let blanks = rest.len() - rest.trim_start_matches(is_blank).len();
            let (kind, len) = if blanks > 0 {
                (RepairKind::Punctuation, blanks)
            } else if let Some(len) = self.comment(container)? {
                (RepairKind::Comment, len)
            } else {
                return Ok(());
            };
            self.document
                .note_repair(kind, container, self.at..self.at + len);
            self.at += len;
            self.skip_spaces();
        }
    }
}

//! Reads strings, in any kind of quotes.

use super::document::{NodeKind, flags};
use super::escapes::Escapes;
use super::fault::{Fault, ReadError};
use super::lexical::{closing_quote, is_blank, key_ahead, punctuation};
use super::reader::{Reader, Step};
use crate::report::RepairKind;

/// The state of a string that is being read.
struct StringState {
    opener: char,
    closer: char,
    is_key: bool,
    /// Where the content starts.
    start: usize,
    escapes: Escapes,
    has_control: bool,
    has_inner_quotes: bool,
    /// How many inner quotations are open.
    nesting: usize,
}

/// Where a string's content ends.
struct StringEnd {
    at: usize,
    is_closed: bool,
}

impl StringEnd {
    fn closed(at: usize) -> Step<Self> {
        Ok(Self {
            at,
            is_closed: true,
        })
    }

    fn open(at: usize) -> Step<Self> {
        Ok(Self {
            at,
            is_closed: false,
        })
    }
}

impl Reader<'_> {
    /// Reads a value in double quotes.
    #[inline(always)]
    pub(super) fn json_string(&mut self) -> Step {
        let bytes = self.text.as_bytes();
        let start = self.at + 1;
        let end = plain_run(bytes, start);
        let Some([b'"', b',' | b'}' | b']' | b'\n']) = bytes.get(end..end + 2) else {
            return self.any_string(0);
        };
        self.at = end + 1;
        self.document
            .push(NodeKind::String, flags::QUOTED, start, end);
        Ok(())
    }

    /// Reads `"key":` if it is written exactly so, with no escape.
    #[inline(always)]
    pub(super) fn plain_key_and_colon(&mut self) -> bool {
        if self.byte() != b'"' {
            return false;
        }
        let bytes = self.text.as_bytes();
        let start = self.at + 1;
        let end = plain_run(bytes, start);
        let is_plain = bytes.get(end..end + 2) == Some(b"\":");
        if is_plain {
            self.at = end + 2;
            self.document
                .push(NodeKind::String, flags::KEY | flags::QUOTED, start, end);
        }
        is_plain
    }

    /// Reads the string that starts here. `role` is [`flags::KEY`] for a key, or 0 for a value.
    #[inline(never)]
    pub fn any_string(&mut self, role: u8) -> Step {
        let node = self.document.next_index();
        let quote_at = self.at;
        let rest = self.rest();
        let opener = rest.chars().next().unwrap_or('"');
        let triple = ["\"\"\"", "'''"]
            .into_iter()
            .find(|triple| rest.starts_with(triple));
        if opener != '"' || triple.is_some() {
            self.note_repair(RepairKind::Quotes, node);
        }
        self.at += triple.map_or(opener.len_utf8(), str::len);
        let mut string = StringState {
            opener,
            closer: closing_quote(opener).unwrap_or(opener),
            is_key: role == flags::KEY,
            start: self.at,
            escapes: Escapes::default(),
            has_control: false,
            has_inner_quotes: false,
            nesting: 0,
        };
        let ending = match triple {
            Some(triple) => self.content_until(triple, &mut string)?,
            None => self.content(&mut string)?,
        };
        self.refuse_ambiguous(&string, &ending)?;
        self.note_repairs(&string, &ending);

        let mut all = role;
        for (applies, flag) in [
            (string.escapes.needs_unescaping(), flags::ESCAPED),
            (string.has_inner_quotes, flags::GUESSED),
            (!ending.is_closed, flags::OPEN),
        ] {
            if applies {
                all |= flag;
            }
        }
        self.document.set_span(quote_at..self.at);
        self.document
            .push(NodeKind::String, all, string.start, ending.at);
        if ending.is_closed {
            Ok(())
        } else {
            Err(ReadError::TORN)
        }
    }

    fn refuse_ambiguous(&mut self, string: &StringState, ending: &StringEnd) -> Step {
        let content = &self.text[string.start..ending.at];
        let interpolates = string.opener == '`' && content.contains("${");
        // Guessing would close the string at the end of the text, and take the fence for data.
        let swallows_fence = self.guesses && !ending.is_closed && content.contains("```");
        if interpolates || swallows_fence {
            return Err(Fault::Value.into());
        }
        match string.escapes.ambiguous(string.opener) {
            Some(at) if !self.guesses => {
                self.at = at;
                Err(Fault::Escape.into())
            }
            _ => Ok(()),
        }
    }

    fn note_repairs(&mut self, string: &StringState, ending: &StringEnd) {
        let node = self.document.next_index();
        for (applies, kind) in [
            (
                string.escapes.is_outside_json(string.opener),
                RepairKind::Escape,
            ),
            (string.has_control, RepairKind::ControlCharacter),
            (string.has_inner_quotes, RepairKind::InnerQuotes),
            (!ending.is_closed, RepairKind::UnfinishedValue),
        ] {
            if applies {
                self.note_repair(kind, node);
            }
        }
    }

    /// Reads the content of a triple-quoted string. In a longer run of quotes, the last three close
    /// the string.
    fn content_until(&mut self, triple: &str, string: &mut StringState) -> Step<StringEnd> {
        loop {
            let at = self.at;
            let Some(c) = self.rest().chars().next() else {
                return StringEnd::open(at);
            };
            // The text may end inside the closing quotes.
            if self.rest().len() < triple.len() && triple.starts_with(self.rest()) {
                self.at = self.text.len();
                return StringEnd::open(at);
            }
            let after = self.rest().strip_prefix(triple);
            if after.is_some_and(|after| !after.starts_with(string.closer)) {
                self.at += triple.len();
                return StringEnd::closed(at);
            }
            if c != '\\' {
                self.at += c.len_utf8();
            } else if !self.consume_escape(string)? {
                return StringEnd::open(at);
            }
        }
    }

    /// Reads the content of a string and its closing quote.
    fn content(&mut self, string: &mut StringState) -> Step<StringEnd> {
        loop {
            if string.opener == '"' {
                self.at = plain_run(self.text.as_bytes(), self.at);
            }
            let at = self.at;
            let Some(c) = self.rest().chars().next() else {
                return StringEnd::open(at);
            };
            if c == '\\' {
                if !self.consume_escape(string)? {
                    return StringEnd::open(at);
                }
                continue;
            }
            if c == '\n' && self.guesses && !string.is_key && self.key_starts_next_line() {
                self.note_repair(RepairKind::UnfinishedValue, self.document.next_index());
                let content = self.text[string.start..at].trim_end().trim_end_matches(',');
                return StringEnd::closed(string.start + content.len());
            }
            self.at += c.len_utf8();
            if c < ' ' {
                string.has_control = true;
            } else if self.closes(c, at, string)? {
                return StringEnd::closed(at);
            }
        }
    }

    /// Consumes the escape that starts here. `false` if the text ends inside the escape.
    fn consume_escape(&mut self, string: &mut StringState) -> Step<bool> {
        let len = string
            .escapes
            .take(self.text, self.at, string.closer, string.is_key)?;
        self.at = len.map_or(self.text.len(), |len| self.at + len);
        Ok(len.is_some())
    }

    fn key_starts_next_line(&self) -> bool {
        let line = self.rest()[1..].trim_start_matches([' ', '\t']);
        key_ahead(line).is_some_and(|key| !key.bare)
    }

    /// Whether the character at `at`, which the reader has just passed, ends the string.
    fn closes(&self, c: char, at: usize, string: &mut StringState) -> Step<bool> {
        if c == string.closer {
            return Ok(string.is_key || !self.is_inner_quote(at, string)?);
        }
        if c != '“' || string.opener != '“' {
            return Ok(false);
        }
        // Some models also close a string with the opening curly quote.
        let (next, _) = punctuation(self.rest().as_bytes());
        let ends_value = matches!(next, b':' | b',' | b'}' | b']') && string.nesting == 0;
        string.nesting += usize::from(!ends_value);
        Ok(ends_value)
    }

    fn is_inner_quote(&self, at: usize, string: &mut StringState) -> Step<bool> {
        let before = &self.text[string.start..at];
        let after = self.rest();
        let closer = string.closer;
        if string.nesting > 0 {
            string.nesting -= 1;
            // A quoted word before a colon is the next key, which means that the string was never closed.
            let (next, _) = punctuation(after.trim_start_matches(' ').as_bytes());
            if next == b':' && closer != '”' {
                return Err(Fault::InnerQuote.into());
            }
            return Ok(true);
        }
        if !after.starts_with(char::is_alphanumeric) || closer == '”' {
            return Ok(false);
        }
        let is_apostrophe = matches!(closer, '\'' | '’') && before.ends_with(char::is_alphanumeric);
        let opens_quotation = closer != '’' && leads_to_quotation(before);
        string.nesting += usize::from(opens_quotation);
        string.has_inner_quotes |= opens_quotation || (is_apostrophe && closer == '\'');
        Ok(is_apostrophe || opens_quotation)
    }
}

/// Whether a quote after `before` opens a quotation inside a sentence, and not the next value.
fn leads_to_quotation(before: &str) -> bool {
    let words = before.trim_end_matches(is_blank);
    let ends_value = words.ends_with([',', ':', '[', '{', '，', '：']);
    let ends_line = before[words.len()..].contains('\n');
    before.ends_with([' ', '(']) && !ends_value && !ends_line
}

/// The position of the first quote, backslash or control character from `at` on.
#[inline]
fn plain_run(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Scan eight bytes at a time: a subtraction borrows into a byte's top bit exactly where that
    // byte is below the amount. A false positive can only come after a true match.
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        let below = |word: u64, amount: u64| word.wrapping_sub(ONES * amount) & !word;
        let marks =
            below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if marks & (ONES * 0x80) != 0 {
            return at + (marks & (ONES * 0x80)).trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes
        .get(at)
        .is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..0x20))
    {
        at += 1;
    }
    at
}

//! Strings in any quotes.

use super::lexical::{closing_quote, is_blank, key_ahead, punctuation};
use super::reader::{Reader, Step};
use super::{Fault, Halt, NodeKind, flags};
use crate::report::RepairKind;

/// What a string has held so far.
#[derive(Default)]
struct Seen {
    json_escape: bool,
    quote_escape: bool,
    /// Where the first escape stands that no language would read as one character.
    literal_backslash: Option<usize>,
    /// Where the first escape stands that only some languages would, such as `\x41` or `\_`.
    doubtful_escape: Option<usize>,
    control: bool,
    inner_quotes: bool,
    /// Inner quotes that are open.
    nesting: usize,
}

impl Reader<'_> {
    /// Reads a value in double quotes.
    #[inline(always)]
    pub(super) fn json_string(&mut self) -> Step {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let end = plain_run(bytes, start);
        let Some([b'"', b',' | b'}' | b']' | b'\n']) = bytes.get(end..end + 2) else {
            return self.any_string(0);
        };
        self.at = end + 1;
        self.document.push(NodeKind::String, 0, start, end);
        Ok(())
    }

    /// Reads `"key":` if it is written exactly so, with no escape.
    #[inline(always)]
    pub(super) fn plain_key_and_colon(&mut self) -> bool {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let end = if self.byte() == b'"' {
            plain_run(bytes, start)
        } else {
            return false;
        };
        let is_plain = bytes.get(end..end + 2) == Some(b"\":");
        if is_plain {
            self.at = end + 2;
            self.document.push(NodeKind::String, flags::KEY, start, end);
        }
        is_plain
    }

    #[inline(never)]
    pub(super) fn any_string(&mut self, role: u8) -> Step {
        let node = self.document.next_index();
        let opener = self.rest().chars().next().unwrap_or('"');
        if opener != '"' {
            self.slip(RepairKind::Quotes, node);
        }
        self.at += opener.len_utf8();
        let start = self.at;
        let mut seen = Seen::default();
        let (end, closed) = self.content(opener, role, &mut seen)?;

        let escaped = seen.json_escape || seen.quote_escape;
        let unknown = seen.doubtful_escape.or(seen.literal_backslash);
        // A backslash is plainly itself only if nothing else in the string is an escape.
        let backslashes_are_text = !escaped && seen.literal_backslash.is_some() && opener == '"';
        if let Some(at) = unknown.filter(|_| !backslashes_are_text && !self.guesses) {
            self.at = at;
            return Err(Fault::Escape.into());
        }
        for (found, kind) in [
            (
                unknown.is_some() || (seen.quote_escape && opener == '"'),
                RepairKind::Escape,
            ),
            (seen.control, RepairKind::ControlCharacter),
            (seen.inner_quotes, RepairKind::InnerQuotes),
            (!closed, RepairKind::UnfinishedValue),
        ] {
            if found {
                self.slip(kind, node);
            }
        }
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        let all = role | flag(escaped, flags::ESCAPED) | flag(seen.inner_quotes, flags::GUESSED);
        self.document.push(
            NodeKind::String,
            all | flag(!closed, flags::OPEN),
            start,
            end,
        );
        if closed {
            Ok(())
        } else {
            Err(Halt::End { torn: true })
        }
    }

    /// Moves past the string, and returns where its content ends and whether it was closed.
    fn content(&mut self, opener: char, role: u8, seen: &mut Seen) -> Step<(usize, bool)> {
        let (start, closer) = (self.at, closing_quote(opener).unwrap_or('"'));
        loop {
            if opener == '"' {
                self.at = plain_run(self.text.as_bytes(), self.at);
            }
            let at = self.at;
            let Some(c) = self.rest().chars().next() else {
                return Ok((at, false));
            };
            if c == '\\' {
                if !self.escape(closer, seen)? {
                    self.at = self.text.len();
                    return Ok((at, false));
                }
                continue;
            }
            if c == '\n' && self.guesses && role == 0 && self.key_starts_next_line() {
                self.slip(RepairKind::UnfinishedValue, self.document.next_index());
                return Ok((
                    start + self.text[start..at].trim_end().trim_end_matches(',').len(),
                    true,
                ));
            }
            self.at += c.len_utf8();
            if c < ' ' {
                seen.control = true;
            } else if c == closer
                && (role == flags::KEY || !self.is_inner_quote(start, at, closer, seen)?)
            {
                return Ok((at, true));
            } else if c == opener && opener == '“' {
                // Some models close with the opening quote.
                if matches!(
                    punctuation(self.rest().as_bytes()).0,
                    b':' | b',' | b'}' | b']'
                ) && seen.nesting == 0
                {
                    return Ok((at, true));
                }
                seen.nesting += 1;
            }
        }
    }

    fn key_starts_next_line(&self) -> bool {
        key_ahead(self.rest()[1..].trim_start_matches([' ', '\t'])).is_some_and(|key| !key.bare)
    }

    /// Whether the quote at `at`, which the reader has just passed, is part of the string.
    fn is_inner_quote(
        &mut self,
        start: usize,
        at: usize,
        closer: char,
        seen: &mut Seen,
    ) -> Step<bool> {
        let (before, after) = (&self.text[start..at], self.rest());
        if seen.nesting > 0 {
            seen.nesting -= 1;
            // A quoted word before a colon is the next key, after a string that was never closed.
            let is_key = punctuation(after.trim_start_matches(' ').as_bytes()).0 == b':';
            return if is_key && closer != '”' {
                Err(Fault::InnerQuote.into())
            } else {
                Ok(true)
            };
        }
        if !after.starts_with(char::is_alphanumeric) || closer == '”' {
            return Ok(false);
        }
        let is_apostrophe = matches!(closer, '\'' | '’') && before.ends_with(char::is_alphanumeric);
        let opens_quotation = before.ends_with([' ', '('])
            && closer != '’'
            && !before
                .trim_end_matches(is_blank)
                .ends_with([',', ':', '[', '{', '，', '：'])
            && !before[before.trim_end().len()..].contains('\n');
        seen.nesting += usize::from(opens_quotation);
        seen.inner_quotes |= opens_quotation || (is_apostrophe && closer == '\'');
        Ok(is_apostrophe || opens_quotation)
    }

    /// Moves past the escape that starts here. `false` if the text ends inside it.
    fn escape(&mut self, closer: char, seen: &mut Seen) -> Step<bool> {
        let rest = self.rest();
        let Some(c) = rest[1..].chars().next() else {
            return Ok(false);
        };
        match c {
            '"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't' => seen.json_escape = true,
            'u' if let Some((_, len)) = unicode_escape(rest) => {
                seen.json_escape = true;
                self.at += len;
                return Ok(true);
            }
            'u' if rest.len() < 12
                && rest
                    .bytes()
                    .all(|b| b.is_ascii_hexdigit() || b"\\u".contains(&b)) =>
            {
                return Ok(false);
            }
            'u' if code_unit(rest).is_some() => return Err(Fault::Surrogate.into()),
            _ if c == '\'' || c == closer => seen.quote_escape = true,
            'x' | 'U' if rest[2..].starts_with(|c: char| c.is_ascii_hexdigit()) => {
                return Err(Fault::Escape.into());
            }
            'u' if rest[2..].starts_with(|c: char| c == '{' || c.is_ascii_digit()) => {
                return Err(Fault::Escape.into());
            }
            _ if c.is_alphabetic() && !"aev".contains(c) => {
                _ = seen.literal_backslash.get_or_insert(self.at)
            }
            _ => _ = seen.doubtful_escape.get_or_insert(self.at),
        }
        self.at += 1 + c.len_utf8();
        Ok(true)
    }
}

/// The position of the first quote, backslash or control character from `at` on.
#[inline]
fn plain_run(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Eight bytes at a time: a subtraction borrows into a byte's top bit exactly where that byte
    // is below the amount. False marks can only follow a true one.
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

fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

/// The character that `text` starts with as one or two `\u` escapes, and their length.
fn unicode_escape(text: &str) -> Option<(char, usize)> {
    let units = [Some(code_unit(text)?), code_unit(&text[6..])];
    let c = char::decode_utf16(units.into_iter().flatten())
        .next()?
        .ok()?;
    Some((c, 6 * c.len_utf16()))
}

pub(super) fn unescape(mut raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    while let Some(at) = memchr::memchr(b'\\', raw.as_bytes()) {
        text.push_str(&raw[..at]);
        raw = &raw[at..];
        let (c, len) = match raw[1..].chars().next() {
            Some('b') => ('\u{8}', 2),
            Some('f') => ('\u{c}', 2),
            Some('n') => ('\n', 2),
            Some('r') => ('\r', 2),
            Some('t') => ('\t', 2),
            Some(c @ ('"' | '\\' | '/' | '\'' | '”' | '’' | '＂')) => (c, 1 + c.len_utf8()),
            _ => unicode_escape(raw).unwrap_or(('\\', 1)),
        };
        text.push(c);
        raw = &raw[len..];
    }
    text + raw
}

//! What stands between values: punctuation, white space and comments.

use super::lexical::{
    has_word, is_blank, punctuation, starts_with_ellipsis, starts_with_terminator,
    tells_of_omission,
};
use super::marks;
use super::reader::{Reader, Step};
use super::{Fault, Halt, NodeKind, Slip};
use crate::report::RepairKind;

const STARTS_PLAIN_TOKEN: [bool; 256] = {
    let (mut table, mut bytes): (_, &[u8]) = ([false; 256], b"\"{}[],:-0123456789tfn");
    while let [byte, rest @ ..] = bytes {
        (table[*byte as usize], bytes) = (true, rest);
    }
    table
};

impl Reader<'_> {
    /// Steps over `mark` or its full-width form.
    #[inline]
    pub(super) fn eat(&mut self, mark: u8, node: u32) -> bool {
        let byte = self.byte();
        if byte == mark {
            self.at += 1;
            return true;
        }
        byte >= 0xe3 && self.eat_full_width(mark, node)
    }

    #[cold]
    fn eat_full_width(&mut self, mark: u8, node: u32) -> bool {
        let (found, width) = punctuation(self.rest().as_bytes());
        if found == mark {
            self.slip(RepairKind::Punctuation, node);
            self.at += width;
        }
        found == mark
    }

    /// Steps over a `mark` that shows the comma before it to be stray.
    #[inline]
    pub(super) fn stray(&mut self, mark: u8, container: u32) -> bool {
        let at = self.at as u32;
        let found = self.eat(mark, container);
        if found {
            self.document.slips.push(Slip {
                kind: RepairKind::StrayComma,
                node: container,
                at,
            });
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
        // Nearly always the token comes at once, or after one space.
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
            let (kind, len) = if rest.is_empty() || starts_with_terminator(rest) {
                return Err(Halt::End { torn: false });
            } else if rest.starts_with(is_blank) {
                (
                    RepairKind::Punctuation,
                    rest.len() - rest.trim_start_matches(is_blank).len(),
                )
            } else if let Some(len) = self.comment(container)? {
                (RepairKind::Comment, len)
            } else {
                return Ok(());
            };
            self.slip(kind, container);
            self.at += len;
            self.skip_spaces();
        }
    }

    /// The length of the comment that starts here.
    fn comment(&mut self, container: u32) -> Step<Option<usize>> {
        let (before, rest) = self.text.split_at(self.at);
        let last = before.trim_end_matches(' ').chars().next_back();
        // Where a value may stand, `#fff` and `#41` are values.
        let in_object = self.document.nodes[container as usize].kind == NodeKind::Object;
        let is_hash = rest.starts_with("# ")
            || rest.starts_with("##")
            || (rest.starts_with('#')
                && last != Some(':')
                && (in_object || !matches!(last, Some(',' | '[' | '\n'))));
        let len = match rest.strip_prefix("/*") {
            Some(inside) => inside.find("*/").map(|end| end + 4),
            None if is_hash || rest.starts_with("//") => rest.find(['\n', '\r']),
            None => return Ok(None),
        };
        let comment = &rest[..len.unwrap_or(rest.len())];
        if self.guesses {
            return Ok(Some(comment.len()));
        }
        if marks::last_closing(comment).is_some() {
            return Err(Fault::AfterMember.into());
        }
        // In `"src="//host/a.js""` it is the rest of a string that has inner quotes.
        let quotes = comment.matches('"').count();
        if last == Some('"') && (quotes % 2 == 1 || (quotes > 0 && before.ends_with('"'))) {
            return Err(Fault::InnerQuote.into());
        }
        let next = rest[comment.len()..].trim_start();
        // A comment on an object's last member may well say `more`.
        let is_last = next.starts_with(']')
            || (next.starts_with('}') && has_word(comment, &["omitted", "truncated", "etc"]));
        if starts_with_ellipsis(comment.trim_start_matches(['/', '*', '#', ' ']))
            || (is_last && tells_of_omission(comment))
        {
            return Err(Fault::Ellipsis.into());
        }
        Ok(Some(comment.len()))
    }
}

//! Reads arrays.

use super::fault::Fault;
use super::lexical::{is_quote, punctuation};
use super::reader::{Reader, Step};
use crate::report::RepairKind;

impl Reader<'_> {
    pub(super) fn items(&mut self, list: u32, len: &mut u32) -> Step {
        let mut has_item = self.first_item(list)?;
        while has_item {
            self.counted_value(len)?;
            has_item = self.next_item(list)?;
        }
        Ok(())
    }

    /// Reads a value, and increments `len` if the value has at least begun.
    #[inline(always)]
    pub fn counted_value(&mut self, len: &mut u32) -> Step {
        let node = self.document.next_index();
        let outcome = self.value(false);
        *len += u32::from(self.document.next_index() > node);
        outcome
    }

    /// Moves from the opening bracket to the first item. `false` if there is none.
    #[inline]
    pub fn first_item(&mut self, list: u32) -> Step<bool> {
        self.skip_to_item(list)?;
        Ok(!self.eat(b']', list))
    }

    /// Moves from the end of an item to the next one. `false` at the end of the list.
    #[inline(always)]
    pub fn next_item(&mut self, list: u32) -> Step<bool> {
        // Fast path for the usual separators, which need no checks.
        match self.text.as_bytes()[self.at..] {
            [b',', b'{' | b'"' | b'0'..=b'9', ..] => self.at += 1,
            [b',', b' ', b'{' | b'"' | b'0'..=b'9', ..] => self.at += 2,
            _ => return self.next_item_or_end(list),
        }
        Ok(true)
    }

    fn next_item_or_end(&mut self, list: u32) -> Step<bool> {
        let item_end = self.at;
        let syntax_repairs = self.document.syntax_repairs.len();
        self.skip(list)
            .map_err(|halt| self.mark_last_number_unfinished(halt, item_end))?;
        self.refuse_comment_for_item(syntax_repairs, false)?;
        if self.eat(b',', list) {
            self.skip_to_item(list)?;
            return Ok(!self.eat_after_stray_comma(b']', list));
        }
        if self.eat(b']', list) {
            return Ok(false);
        }
        self.item_without_comma(list, item_end)
    }

    #[inline(always)]
    fn skip_to_item(&mut self, list: u32) -> Step {
        let syntax_repairs = self.document.syntax_repairs.len();
        self.skip(list)?;
        while self.guesses && self.eat_after_stray_comma(b',', list) {
            self.skip(list)?;
        }
        self.refuse_comment_for_item(syntax_repairs, true)
    }

    #[cold]
    fn item_without_comma(&mut self, list: u32, item_end: usize) -> Step<bool> {
        let (next, _) = punctuation(self.rest().as_bytes());
        if next == b'}' && self.guesses {
            self.note_repair(RepairKind::MissingCloser, list);
            return Ok(false);
        }
        let before = &self.text[..item_end];
        let gap = &self.text[item_end..self.at];
        // A space alone does not separate items: on one line, `1 000` and `"a""b"` may each be a
        // single value.
        let is_between_containers =
            before.ends_with(['}', ']', '｝', '］']) && matches!(next, b'{' | b'[');
        let is_between_strings = before.ends_with(|c| is_quote(c) || c == '’')
            && !gap.is_empty()
            && self.rest().starts_with(is_quote);
        let is_apart = gap.contains('\n') || is_between_containers || is_between_strings;
        if !is_apart || next == b'}' {
            return Err(self.unexpected(Fault::AfterItem));
        }
        self.note_repair(RepairKind::MissingComma, list);
        Ok(true)
    }
}

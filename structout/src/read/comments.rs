//! Reads comments, and refuses comments that stand in for omitted data.

use super::document::NodeKind;
use super::fault::Fault;
use super::lexical::{punctuation, starts_with_ellipsis};
use super::reader::{Reader, Step};
use crate::report::RepairKind;
use crate::words::cues;

impl Reader<'_> {
    /// The length of the comment that starts here.
    pub(super) fn comment(&self, container: u32) -> Step<Option<usize>> {
        let rest = self.rest();
        let len = if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map(|end| end + "/**/".len())
        } else if rest.starts_with("//") || self.starts_hash_comment(container) {
            rest.find(['\n', '\r'])
        } else {
            return Ok(None);
        };
        let (comment, after) = rest.split_at(len.unwrap_or(rest.len()));
        if self.guesses {
            return Ok(Some(comment.len()));
        }
        if self.may_be_rest_of_string(comment) {
            return Err(Fault::InnerQuote.into());
        }
        let words = comment.trim_start_matches(['/', '*', '#', ' ']);
        let is_last = after.trim_start().starts_with([']', '}']);
        let has_ellipsis = comment.contains("...") || comment.contains('…');
        let tells_of_more = is_last && (has_ellipsis || cues::tells_of_omission(comment));
        if starts_with_ellipsis(words) || tells_of_more {
            return Err(Fault::Ellipsis.into());
        }
        Ok(Some(comment.len()))
    }

    /// Whether a `#` here starts a comment. Where a value is expected, `#fff` and `#41` are values.
    fn starts_hash_comment(&self, container: u32) -> bool {
        let Some(after) = self.rest().strip_prefix('#') else {
            return false;
        };
        let in_object = self.document.nodes[container as usize].kind == NodeKind::Object;
        let may_be_value = match self.last_char() {
            Some(':') => true,
            Some(',' | '[' | '\n') => !in_object,
            _ => false,
        };
        after.starts_with([' ', '#']) || !may_be_value
    }

    /// Whether the comment may really be the rest of a string with inner quotes, as in
    /// `"src="//host/a.js""`.
    fn may_be_rest_of_string(&self, comment: &str) -> bool {
        let quotes = comment.matches('"').count();
        let touches_string = self.text[..self.at].ends_with('"');
        let closes_it = quotes % 2 == 1 || (quotes > 0 && touches_string);
        self.last_char() == Some('"') && closes_it
    }

    fn last_char(&self) -> Option<char> {
        let before = self.text[..self.at].trim_end_matches([' ', '\t']);
        before.chars().next_back()
    }

    /// Refuses a comment that takes the place of an item: one on a line of its own, or one where an
    /// item `is_due` but the list ends. Only the repairs from `first` on are examined.
    #[inline(always)]
    pub(super) fn refuse_comment_for_item(&mut self, first: usize, is_due: bool) -> Step {
        if self.document.syntax_repairs.len() == first || self.guesses {
            return Ok(());
        }
        self.refuse_omission_comment(first, is_due)
    }

    #[cold]
    fn refuse_omission_comment(&mut self, first: usize, is_due: bool) -> Step {
        let lacks_item = is_due && punctuation(self.rest().as_bytes()).0 == b']';
        let starts_line = |at: u32| {
            let before = self.text[..at as usize].trim_end_matches([' ', '\t']);
            before.ends_with(['\n', '\r'])
        };
        let stand_in = self.document.syntax_repairs[first..]
            .iter()
            .filter(|repair| repair.kind == RepairKind::Comment)
            .find(|comment| lacks_item || starts_line(comment.start));
        let Some(comment) = stand_in else {
            return Ok(());
        };
        self.at = comment.start as usize;
        Err(Fault::Ellipsis.into())
    }
}

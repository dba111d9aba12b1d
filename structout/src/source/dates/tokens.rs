//! The numerals, month names and other words of a text, from which dates are put together.

use super::months;
use crate::report::Span;
use crate::source::characters::{digit, is_digit};
use unicode_normalization::char::is_combining_mark;

/// Words that may appear between the parts of a date, as in `3rd day of March` and `3 de marzo de 2026`.
const FILLERS: [&str; 11] = [
    "st", "nd", "rd", "th", "er", "o", "day", "of", "the", "de", "del",
];

pub(super) const MAX_SEPARATOR_BYTES: usize = 32;

pub(super) struct DateToken {
    pub span: Span,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TokenKind {
    Digits {
        value: u32,
        len: usize,
    },
    Month(u32),
    /// Any other word. A date cannot span one.
    Word,
}

/// Whether `c` is a letter of a script that has month names.
pub(super) fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic()
        || (('\u{80}'..'\u{2000}').contains(&c) && (c.is_alphabetic() || is_combining_mark(c)))
}

pub(super) fn tokens_of(text: &str) -> Vec<DateToken> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find(|c| is_digit(c) || is_letter(c)) {
        let start = at + offset;
        let is_number = text[start..].starts_with(is_digit);
        let goes_on = if is_number { is_digit } else { is_letter };
        at = text.len() - text[start..].trim_start_matches(goes_on).len();
        let written = &text[start..at];
        let kind = if is_number {
            Some(digits(written))
        } else if is_near_digit(text, start..at) {
            word(written)
        } else {
            Some(TokenKind::Word)
        };
        let last = tokens.last().map(|token: &DateToken| token.kind);
        if let Some(kind) =
            kind.filter(|kind| *kind != TokenKind::Word || last != Some(TokenKind::Word))
        {
            tokens.push(DateToken {
                span: start..at,
                kind,
            });
        }
    }
    tokens
}

/// Whether the word at `span` is short and near a digit. Most words are not, and skip the month lookup.
fn is_near_digit(text: &str, span: Span) -> bool {
    let from = text.floor_char_boundary(span.start.saturating_sub(MAX_SEPARATOR_BYTES));
    let to = text.ceil_char_boundary(span.end + MAX_SEPARATOR_BYTES);
    span.len() <= MAX_SEPARATOR_BYTES && text[from..to].contains(is_digit)
}

fn digits(written: &str) -> TokenKind {
    let ascii: String = written.chars().filter_map(digit).collect();
    let len = ascii.len();
    ascii
        .parse()
        .map_or(TokenKind::Word, |value| TokenKind::Digits { value, len })
}

/// Classifies a word as a month or another word. `None` for one of the `FILLERS`.
fn word(written: &str) -> Option<TokenKind> {
    let word = months::folded(written);
    if FILLERS.contains(&&*word) {
        return None;
    }
    Some(months::starting_with(&word).map_or(TokenKind::Word, TokenKind::Month))
}

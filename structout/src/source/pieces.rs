//! Splits a text into pieces at every position where a quote may start or end.

use super::boundary::Boundary;
use super::characters::{CharClass, is_blank, is_gap, is_invisible};
use super::fold::grapheme_at;
use super::gap::Gap;
use super::numbers::sign_before;
use crate::report::Span;

/// Each piece of `span`, after the byte at which it starts.
pub(super) fn of(text: &str, span: Span) -> Vec<(usize, String)> {
    let mut pieces: Vec<(usize, String)> = Vec::new();
    let mut at = span.start;
    while at < span.end {
        let grapheme = grapheme_at(&text[..span.end], at);
        let is_space = grapheme.chars().all(is_blank);
        let is_unseen = grapheme.chars().all(is_invisible);
        let repeats_space = is_space && pieces.last().is_none_or(|(_, last)| last.ends_with(' '));
        if !is_unseen && !repeats_space {
            let written = if is_space { " " } else { grapheme };
            match pieces.last_mut() {
                Some((_, last)) if holds_together(text, at) => last.push_str(written),
                _ => pieces.push((at, written.to_owned())),
            }
        }
        at += grapheme.len();
    }
    pieces
}

/// Whether the text must not be split at byte `at`. A sign stays with its number, and a range stays
/// whole, since its dash would look like a sign.
fn holds_together(text: &str, at: usize) -> bool {
    let gap = Gap::around(text, at);
    let is_range =
        gap.classes() == (CharClass::Digit, CharClass::Digit) && gap.has_dash() && !gap.has_space();
    let follows_sign = !text[at..].starts_with(is_gap) && sign_before(text, at).is_some();
    is_range || follows_sign || Boundary::at(text, at) == Boundary::Inside
}

//! Text folding for search: removes case, variant forms, gaps and layout marks, and maps each remaining
//! byte back to the original text.

use super::characters::{is_apostrophe, is_digit, is_double_quote, is_gap, is_invisible};
use super::layout_marks::{entity_in, is_layout_mark};
use crate::report::Span;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// A text folded for search.
pub(super) struct Folded {
    /// The folded text, in which quotes are searched for.
    pub skeleton: String,
    /// For each byte of the skeleton, the offset in the original text at which its grapheme starts.
    origins: Vec<u32>,
}

impl Folded {
    pub fn new(text: &str, span: Span) -> Self {
        Self::without(text, span, &[])
    }

    /// Folds the text at `span`, other than the `skipped` spans, which must be in order.
    pub fn without(text: &str, span: Span, skipped: &[Span]) -> Self {
        let mut skipped = skipped.iter().peekable();
        let mut folded = Self {
            skeleton: String::with_capacity(span.len()),
            origins: Vec::with_capacity(span.len()),
        };
        let text = &text[..span.end];
        let mut at = span.start;
        while at < span.end {
            if let Some(skip) = skipped.next_if(|skip| skip.start <= at) {
                at = at.max(skip.end);
                continue;
            }
            let mut decoded = [0; 4];
            let (grapheme, len) = match entity_in(&text[at..]) {
                Some((c, len)) => (&*c.encode_utf8(&mut decoded), len),
                None => {
                    let grapheme = grapheme_at(text, at);
                    (grapheme, grapheme.len())
                }
            };
            if !grapheme.chars().all(|c| is_gap(c) || is_layout_mark(c)) {
                folded.push(grapheme, &text[..at]);
                folded.origins.resize(folded.skeleton.len(), at as u32);
            }
            at += len;
        }
        folded
    }

    fn push(&mut self, grapheme: &str, before: &str) {
        if grapheme.starts_with(is_apostrophe) {
            self.skeleton.push('\'');
        } else if grapheme.starts_with(is_double_quote) {
            // Double quotes fold to single ones, since models swap the two to avoid an escape.
            // After a digit they stay distinct, because they mean feet and inches.
            let is_unit = before.ends_with(is_digit);
            self.skeleton.push(if is_unit { '"' } else { '\'' });
        } else if let [byte] = grapheme.as_bytes() {
            self.skeleton.push(byte.to_ascii_lowercase().into());
        } else {
            self.push_decomposed(grapheme);
        }
    }

    fn push_decomposed(&mut self, grapheme: &str) {
        const DOT_ABOVE: char = '\u{307}';
        let visible = grapheme.nfkd().filter(|c| !is_invisible(*c));
        // A round trip through upper case folds `ß` and `ẞ` to `ss`, and both sigmas to one.
        let upper = visible
            .flat_map(char::to_lowercase)
            .flat_map(char::to_uppercase);
        for c in upper.flat_map(char::to_lowercase) {
            match c {
                '⁄' => self.skeleton.push('/'),
                // Drop the dot of Turkish `İ`, which is the capital of `i`.
                DOT_ABOVE if self.skeleton.ends_with('i') => {}
                _ => self.skeleton.push(c),
            }
        }
    }

    /// Whether skeleton byte `at` starts a grapheme, or is the end of the skeleton.
    pub fn is_between_graphemes(&self, at: usize) -> bool {
        at == 0 || self.origins.get(at) != self.origins.get(at - 1)
    }

    /// The offset in the original text of the grapheme that produced skeleton byte `at`.
    pub fn start_of(&self, at: usize) -> usize {
        self.origins[at] as usize
    }

    pub fn end_of(&self, at: usize, text: &str) -> usize {
        let start = self.start_of(at);
        start
            + entity_in(&text[start..])
                .map_or_else(|| grapheme_at(text, start).len(), |(_, len)| len)
    }
}

pub(super) fn grapheme_at(text: &str, at: usize) -> &str {
    let rest = &text[at..];
    match rest.as_bytes() {
        // ASCII fast path: most text is ASCII, and the Unicode tables take ten times as long.
        [first, second, ..] if first.is_ascii() && second.is_ascii() => &rest[..1],
        _ => rest.graphemes(true).next().unwrap_or_default(),
    }
}

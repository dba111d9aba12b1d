//! Finds the passage most similar to a quote that is not in the source. The result is only used as a hint.

use super::cut::around;
use super::fold::Folded;
use super::text::{Quote, Source, TokenIndex};
use crate::report::Span;

/// How many bytes at the start of a quote are compared.
const MAX_COMPARED_BYTES: usize = 400;
const MAX_COMPARED_DIGITS: usize = 40;

/// A passage must contain at least `1 / LEAST_SHARE` of the quote's byte trigrams.
const LEAST_SHARE: usize = 5;

impl Source {
    pub(crate) fn nearest(&self, quote: &Quote) -> Option<Span> {
        match quote {
            Quote::Text(text) => {
                let in_passage = |(_, folded)| self.nearest_in(folded, text);
                let best = self.folded().filter_map(in_passage);
                let (_, span) = best.max_by_key(|(count, _)| *count)?;
                Some(around(self, span, 0))
            }
            Quote::Number(number) => nearest_token(number, self.number_tokens()),
            Quote::Date(date) => nearest_token(date, self.date_tokens()),
        }
    }

    /// The window of a passage, as long as the quote, that contains most of the quote's trigrams, and
    /// how many it contains.
    fn nearest_in(&self, passage: &Folded, quote: &str) -> Option<(usize, Span)> {
        let quote = Folded::new(quote, 0..quote.floor_char_boundary(MAX_COMPARED_BYTES));
        let mut is_wanted = vec![false; 1 << u16::BITS];
        for trigram in quote.skeleton.as_bytes().array_windows() {
            is_wanted[hash(trigram)] = true;
        }
        let width = quote
            .skeleton
            .len()
            .checked_sub(2)
            .filter(|width| *width > 0)?;
        let skeleton = passage.skeleton.as_bytes();
        let trigrams = skeleton.array_windows();
        let shared: Vec<bool> = trigrams.map(|trigram| is_wanted[hash(trigram)]).collect();
        let mut count = 0;
        let mut best = (0, 0);
        for (at, is_shared) in shared.iter().enumerate() {
            count += usize::from(*is_shared);
            count -= usize::from(at >= width && shared[at - width]);
            if count > best.0 {
                best = (count, at);
            }
        }
        let (count, last) = best;
        if count == 0 || count * LEAST_SHARE < width {
            return None;
        }
        // The quote may be wrong at either end, so extend the passage to the quote's length in both
        // directions.
        let first = (last.saturating_sub(width - 1)..=last).find(|at| shared[*at])?;
        let end = (first + width + 2).min(skeleton.len());
        let source = self.folded_text(passage);
        Some((count, source.span_of(last.saturating_sub(width - 1)..end)))
    }
}

fn hash(&[first, second, third]: &[u8; 3]) -> usize {
    let mixed = u32::from_le_bytes([first, second, third, 0]).wrapping_mul(0x9e37_79b9);
    (mixed >> u16::BITS) as usize
}

/// The most similar token of the same sign. A hint at 50 would turn a right −50 into a wrong value.
fn nearest_token(value: &str, tokens: &TokenIndex) -> Option<Span> {
    let is_negative = |number: &str| number.starts_with('-');
    let value = &value[..value.floor_char_boundary(MAX_COMPARED_DIGITS)];
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(known, value);
    let tokens = tokens.iter();
    let of_same_sign = tokens.filter(|(known, _)| is_negative(known) == is_negative(value));
    let scored = of_same_sign.map(|(known, spans)| (likeness(known), spans));
    let (likeness, spans) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
    let first = spans.first().filter(|_| likeness >= 0.5)?;
    Some(first.span.clone())
}

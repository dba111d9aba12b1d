//! Assigns spans of the source to fields.
//!
//! A small model writes `null` wherever its examples mostly do, and puts words into the first field
//! that comes. A quote's logprob is the better signal, so a span goes to the field that gives it
//! the highest logprob.

use super::candidates::{Candidate, QuoteField};
use std::collections::HashSet;
use std::ops::Range;

/// The weight of a field's log-odds in a quote's score. A quote is eligible if its logprob plus the
/// weighted log-odds is above `MIN_SCORE`.
const LOG_ODDS_WEIGHT: f32 = 0.1;
const MIN_SCORE: f32 = -1.2;

/// The log-odds above which a quote may overlap another field's quote, if its logprob is also above
/// `SURE_LOGPROB`.
const SURE_LOG_ODDS: f32 = 1.0;
const SURE_LOGPROB: f32 = -0.2;

/// The log-odds above which a field with no assigned quote gets its best candidate, however low the
/// logprob.
const FALLBACK_LOG_ODDS: f32 = 7.0;

/// The source text, with the boundaries at which the grammar lets a quote start or end.
pub(super) struct SourceText {
    text: String,
    boundaries: HashSet<usize>,
}

impl SourceText {
    pub fn new(pieces: Vec<String>) -> Self {
        let mut source_text = Self {
            text: String::new(),
            boundaries: HashSet::from([0]),
        };
        for piece in pieces {
            source_text.text += &piece;
            source_text.boundaries.insert(source_text.text.len());
        }
        source_text
    }

    /// The first occurrence of `quote` that lies on boundaries and overlaps no `taken` span.
    fn free_span(&self, quote: &str, taken: &[Range<usize>]) -> Option<Range<usize>> {
        let is_free = |span: &Range<usize>| {
            let is_whole =
                self.boundaries.contains(&span.start) && self.boundaries.contains(&span.end);
            is_whole
                && taken
                    .iter()
                    .all(|other| other.end <= span.start || span.end <= other.start)
        };
        let mut spans = self
            .text
            .match_indices(quote)
            .map(|(at, _)| at..at + quote.len());
        spans.find(is_free)
    }
}

/// The quote that is assigned to each field, if any.
pub(super) fn assignments<'f>(
    fields: &'f [QuoteField],
    source_text: &SourceText,
) -> Vec<Option<&'f Candidate>> {
    let mut entries = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let is_likely =
            |quote: &&Candidate| quote.logprob + LOG_ODDS_WEIGHT * field.log_odds > MIN_SCORE;
        entries.extend(
            field
                .candidates
                .iter()
                .filter(is_likely)
                .map(|quote| (position, quote)),
        );
    }
    entries.sort_by(|left, right| right.1.logprob.total_cmp(&left.1.logprob));
    let mut assignments = vec![None; fields.len()];
    let mut taken = Vec::new();
    for (position, quote) in entries {
        let is_sure = fields[position].log_odds > SURE_LOG_ODDS && quote.logprob > SURE_LOGPROB;
        let span = source_text.free_span(&quote.text, &taken);
        if assignments[position].is_none() && (is_sure || span.is_some()) {
            assignments[position] = Some(quote);
            taken.extend(span);
        }
    }
    for (assigned, field) in assignments.iter_mut().zip(fields) {
        if assigned.is_none() && field.log_odds > FALLBACK_LOG_ODDS {
            *assigned = field.candidates.first();
        }
    }
    assignments
}

#[cfg(test)]
mod tests {
    use super::{Candidate, QuoteField, SourceText, assignments};

    /// Runs the assignment. Each field is given as its log-odds and its candidates with their logprobs.
    fn assigned_quotes(source: &str, fields: &[(f32, &[(&str, f32)])]) -> Vec<Option<String>> {
        let candidate = |&(text, logprob): &(&str, f32)| Candidate {
            text: text.into(),
            logprob,
        };
        let field = |&(log_odds, quotes): &(f32, &[_])| QuoteField {
            log_odds,
            candidates: quotes.iter().map(candidate).collect(),
        };
        let fields: Vec<_> = fields.iter().map(field).collect();
        let pieces = source
            .split_inclusive(' ')
            .flat_map(|word| [word.trim(), " "]);
        let source_text = SourceText::new(pieces.map(str::to_owned).collect());
        let assignments = assignments(&fields, &source_text).into_iter();
        assignments
            .map(|assigned| assigned.map(|quote| quote.text.clone()))
            .collect()
    }

    fn some(text: &str) -> Option<String> {
        Some(text.into())
    }

    #[test]
    fn the_surest_field_gets_the_words_and_another_its_next_best() {
        let kind: &[_] = &[("Cat Bar", -0.6), ("pub", -0.9)];
        let fields = [
            (5.0, kind),
            (-1.0, &[("Cat Bar", -0.1)]),
            (-1.0, &[("Bar", -0.3)]),
        ];
        assert_eq!(
            assigned_quotes("the Cat Bar pub", &fields),
            [some("pub"), some("Cat Bar"), None]
        );
    }

    #[test]
    fn words_are_shared_only_if_they_stand_twice_or_are_plainly_meant() {
        let unsure = [(0.0, &[("2", -0.1)][..]), (0.0, &[("2", -0.4)])];
        assert_eq!(assigned_quotes("2 at 12", &unsure), [some("2"), None]);
        assert_eq!(assigned_quotes("2 at 2", &unsure), [some("2"), some("2")]);
        let sure = [(3.0, &[("Ann Lee", -0.05)][..]), (3.0, &[("Ann", -0.1)])];
        assert_eq!(
            assigned_quotes("Ann Lee", &sure),
            [some("Ann Lee"), some("Ann")]
        );
    }

    #[test]
    fn unlikely_words_are_taken_only_if_the_model_is_firm_that_there_are_some() {
        assert_eq!(
            assigned_quotes("a b", &[(0.0, &[("a", -3.0)]), (8.0, &[("b", -3.0)])]),
            [None, some("b")]
        );
    }
}

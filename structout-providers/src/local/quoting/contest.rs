//! Which field gets which words of the source.
//!
//! A small model writes `null` wherever its examples mostly do, and puts words into the first field that
//! comes. How sure it is of a field's words says more, so the surest field gets them.

use super::candidates::{Candidate, Field};
use std::collections::HashSet;
use std::ops::Range;

/// A quote is taken if its logprob, with this share of its field's odds, is above the least.
const WEIGHT_OF_ODDS: f32 = 0.1;
const LEAST_SCORE: f32 = -1.2;

/// Above both, the model plainly means the quote, and may share its words with another field.
const SURE_ODDS: f32 = 1.0;
const SURE_LOGPROB: f32 = -0.2;

/// Above these, it plainly means some quote, however unsure it is of the words.
const FIRM_ODDS: f32 = 7.0;

/// The source as the grammar has it.
pub(super) struct Words {
    text: String,
    edges: HashSet<usize>,
}

impl Words {
    pub fn new(pieces: Vec<String>) -> Self {
        let mut words = Self {
            text: String::new(),
            edges: HashSet::from([0]),
        };
        for piece in pieces {
            words.text += &piece;
            words.edges.insert(words.text.len());
        }
        words
    }

    /// A place of the quote that is apart from those that are taken.
    fn free_place(&self, quote: &str, taken: &[Range<usize>]) -> Option<Range<usize>> {
        let is_free = |place: &Range<usize>| {
            let is_whole = self.edges.contains(&place.start) && self.edges.contains(&place.end);
            is_whole
                && taken
                    .iter()
                    .all(|other| other.end <= place.start || place.end <= other.start)
        };
        let mut places = self
            .text
            .match_indices(quote)
            .map(|(at, _)| at..at + quote.len());
        places.find(is_free)
    }
}

/// The quote of each field, if it gets one.
pub(super) fn winners<'f>(fields: &'f [Field], words: &Words) -> Vec<Option<&'f Candidate>> {
    let mut entries = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let is_likely =
            |quote: &&Candidate| quote.logprob + WEIGHT_OF_ODDS * field.odds > LEAST_SCORE;
        entries.extend(
            field
                .candidates
                .iter()
                .filter(is_likely)
                .map(|quote| (position, quote)),
        );
    }
    entries.sort_by(|left, right| right.1.logprob.total_cmp(&left.1.logprob));
    let mut winners = vec![None; fields.len()];
    let mut taken = Vec::new();
    for (position, quote) in entries {
        let is_sure = fields[position].odds > SURE_ODDS && quote.logprob > SURE_LOGPROB;
        let place = words.free_place(&quote.text, &taken);
        if winners[position].is_none() && (is_sure || place.is_some()) {
            winners[position] = Some(quote);
            taken.extend(place);
        }
    }
    for (winner, field) in winners.iter_mut().zip(fields) {
        if winner.is_none() && field.odds > FIRM_ODDS {
            *winner = field.candidates.first();
        }
    }
    winners
}

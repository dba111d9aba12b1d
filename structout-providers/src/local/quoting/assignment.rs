//! Assigns places in the source to fields.
//!
//! A small model writes `null` wherever its examples mostly do, and puts words into the first field
//! that comes. A value's logprob is the better signal, so a place goes to the field that gives it
//! the highest logprob.

use super::search::{Candidate, QuoteField};
use crate::local::tmp::k;
use std::ops::Range;

pub(super) struct Field {
    pub found: QuoteField,
    pub is_optional: bool,
    pub is_text: bool,
}

#[derive(Clone)]
pub(super) struct Assigned<'f> {
    pub candidate: &'f Candidate,
    pub span: Range<usize>,
}

impl Field {
    fn is_likely(&self, candidate: &Candidate) -> bool {
        if !self.is_optional {
            return self.found.log_odds > k("REQODDS", -5.0) && candidate.score() > k("REQ", -12.0);
        }
        let odds = self.found.log_odds.min(k("CAP", 99.0));
        if self.is_text {
            candidate.score() + k("W", 0.1) * odds > k("MIN", -1.2)
        } else {
            candidate.score() + k("NW", 0.1) * odds > k("NMIN", -1.2)
        }
    }

    /// The value that later fields are scored after.
    pub fn first_choice(&self) -> Option<&Candidate> {
        let best = self.found.candidates.first()?;
        let is_likely = if !self.is_optional || k("DRAFT", 1.0) < 0.0 { self.is_likely(best) } else { best.score() + self.found.log_odds > -k("DRAFT", 1.0) };
        is_likely.then_some(best)
    }
}

/// The value that is assigned to each field, if any.
pub(super) fn assignments(fields: &[Field]) -> Vec<Option<Assigned<'_>>> {
    let mut entries = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let likely = field.found.candidates.iter().filter(|candidate| field.is_likely(candidate));
        entries.extend(likely.map(|candidate| (position, candidate)));
    }
    let rank = |e: &(usize, &Candidate)| e.1.score() + k("RANKW", 0.0) * fields[e.0].found.log_odds.min(0.0) + if fields[e.0].is_optional {0.0} else {k("REQRANK", 0.0)};
    entries.sort_by(|left, right| rank(right).total_cmp(&rank(left)));
    let mut assignments = vec![None; fields.len()];
    let mut taken: Vec<Range<usize>> = Vec::new();
    for (position, candidate) in entries {
        let is_free = |span: &&Range<usize>| taken.iter().all(|other| other.end <= span.start || span.end <= other.start);
        let is_sure = fields[position].found.log_odds > k("SUREODDS", 1.0) && candidate.logprob > k("SURE", -0.2);
        let free = candidate.spans.iter().find(is_free);
        let span = free.or(candidate.spans.first().filter(|_| is_sure)).cloned();
        if let (None, Some(span)) = (&assignments[position], span) {
            taken.push(span.clone());
            assignments[position] = Some(Assigned { candidate, span });
        }
    }
    for (assigned, field) in assignments.iter_mut().zip(fields) {
        let is_wanted = |best: &&Candidate| if field.is_optional { field.found.log_odds > k("FALLBACK", 7.0) && best.score() > k("FALLMIN", -99.0) } else { field.is_likely(best) };
        if let (None, Some(candidate)) = (&assigned, field.found.candidates.first().filter(is_wanted)) {
            let span = candidate.spans[0].clone();
            *assigned = Some(Assigned { candidate, span });
        }
    }
    assignments
}

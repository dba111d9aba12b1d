//! Assigns places in the source to fields.
//!
//! A small model writes `null` wherever its examples mostly do, and puts words into the first field
//! that comes. A value's logprob is the better signal, so a place goes to the field that gives it
//! the highest logprob.

use super::search::{Candidate, SearchResult};
use std::ops::Range;

/// A candidate is eligible if its score, plus the field's log-odds with this weight, is above `MIN_SCORE`.
const LOG_ODDS_WEIGHT: f32 = 0.1;
const MIN_SCORE: f32 = -1.2;

/// The log-odds against `null` above which a candidate rivals it. A required field takes such a
/// candidate too, and else stays `null`, so that the model is asked again.
const MIN_RIVAL_LOG_ODDS: f32 = -1.0;

/// The log-odds against `null` above which later fields are shown an optional text. A model seldom gives
/// the same words twice, so a doubtful one would keep them from their right field.
const MIN_SHOWN_LOG_ODDS: f32 = 2.5;

/// The log-odds above which a value may overlap another field's, if its logprob is also above
/// `SURE_LOGPROB`.
const SURE_LOG_ODDS: f32 = 1.0;
const SURE_LOGPROB: f32 = -0.2;

/// The log-odds above which an optional text with no eligible value gets its best candidate. A long
/// quote has a low logprob, however plainly it is meant.
const FALLBACK_LOG_ODDS: f32 = 7.0;

pub(super) struct Field {
    pub found: SearchResult,
    pub is_optional: bool,
    pub is_text: bool,
}

#[derive(Clone)]
pub(super) struct Assigned<'f> {
    pub candidate: &'f Candidate,
    pub span: Range<usize>,
}

impl Field {
    /// The value that later fields are searched after.
    pub fn first_choice(&self) -> Option<&Candidate> {
        let best = self.found.candidates.first()?;
        let is_chosen = match (self.is_optional, self.is_text) {
            (true, true) => best.score() + self.found.log_odds > MIN_SHOWN_LOG_ODDS,
            (true, false) => self.rivals_null(best),
            (false, _) => self.is_eligible(best),
        };
        is_chosen.then_some(best)
    }

    fn is_eligible(&self, candidate: &Candidate) -> bool {
        let is_likely = candidate.score() + LOG_ODDS_WEIGHT * self.found.log_odds > MIN_SCORE;
        is_likely || (!self.is_optional && self.rivals_null(candidate))
    }

    fn rivals_null(&self, candidate: &Candidate) -> bool {
        candidate.score() + self.found.log_odds > MIN_RIVAL_LOG_ODDS
    }

    /// The first place of `candidate` that this field may have, besides those that are `taken`.
    fn place(&self, candidate: &Candidate, taken: &[Range<usize>]) -> Option<Range<usize>> {
        let is_free = |span: &&Range<usize>| {
            taken
                .iter()
                .all(|other| other.end <= span.start || span.end <= other.start)
        };
        let is_sure = self.found.log_odds > SURE_LOG_ODDS && candidate.logprob > SURE_LOGPROB;
        let shared = candidate.spans.first().filter(|_| is_sure);
        candidate.spans.iter().find(is_free).or(shared).cloned()
    }

    /// The value for a field that got no place of its own.
    fn fallback(&self) -> Option<Assigned<'_>> {
        let candidate = self.found.candidates.first()?;
        let is_wanted = if self.is_optional {
            self.is_text && self.found.log_odds > FALLBACK_LOG_ODDS
        } else {
            self.is_eligible(candidate)
        };
        let span = candidate.spans.first()?.clone();
        is_wanted.then_some(Assigned { candidate, span })
    }
}

/// The value that is assigned to each field, if any.
pub(super) fn assignments(fields: &[Field]) -> Vec<Option<Assigned<'_>>> {
    let mut entries = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let eligible = field
            .found
            .candidates
            .iter()
            .filter(|candidate| field.is_eligible(candidate));
        entries.extend(eligible.map(|candidate| (position, candidate)));
    }
    entries.sort_by(|left, right| right.1.score().total_cmp(&left.1.score()));

    let mut assignments = vec![None; fields.len()];
    let mut taken = Vec::new();
    for (position, candidate) in entries {
        if assignments[position].is_none()
            && let Some(span) = fields[position].place(candidate, &taken)
        {
            taken.push(span.clone());
            assignments[position] = Some(Assigned { candidate, span });
        }
    }
    let with_fields = assignments.into_iter().zip(fields);
    with_fields
        .map(|(assigned, field)| assigned.or_else(|| field.fallback()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::{Candidate, Field, SearchResult, assignments};

    /// An optional field, with its log-odds and its candidates' texts and logprobs.
    fn optional(source: &str, log_odds: f32, candidates: &[(&str, f32)]) -> Field {
        let candidate = |&(text, logprob): &(&str, f32)| Candidate {
            json: text.into(),
            logprob,
            prior: 0.0,
            spans: source
                .match_indices(text)
                .map(|(at, _)| at..at + text.len())
                .collect(),
        };
        let candidates = candidates.iter().map(candidate).collect();
        Field {
            found: SearchResult {
                log_odds,
                candidates,
            },
            is_optional: true,
            is_text: true,
        }
    }

    fn assigned(fields: &[Field]) -> Vec<Option<&str>> {
        let all = assignments(fields).into_iter();
        all.map(|assigned| Some(assigned?.candidate.json.as_str()))
            .collect()
    }

    #[test]
    fn the_surest_field_gets_the_words_and_another_its_next_best() {
        let source = "the Cat Bar pub";
        let fields = [
            optional(source, 5.0, &[("Cat Bar", -0.6), ("pub", -0.9)]),
            optional(source, -1.0, &[("Cat Bar", -0.1)]),
            optional(source, -1.0, &[("Bar", -0.3)]),
        ];
        assert_eq!(assigned(&fields), [Some("pub"), Some("Cat Bar"), None]);
    }

    #[test]
    fn words_are_shared_only_if_they_stand_twice_or_are_plainly_meant() {
        let unsure = |source| [-0.1, -0.4].map(|logprob| optional(source, 0.0, &[("2", logprob)]));
        assert_eq!(assigned(&unsure("2 at 11")), [Some("2"), None]);
        assert_eq!(assigned(&unsure("2 at 2")), [Some("2"), Some("2")]);
        let sure =
            [("Ann Lee", -0.05), ("Ann", -0.1)].map(|value| optional("Ann Lee", 3.0, &[value]));
        assert_eq!(assigned(&sure), [Some("Ann Lee"), Some("Ann")]);
    }

    #[test]
    fn unlikely_words_are_taken_only_if_the_model_is_firm_that_there_are_some() {
        let fields = [
            optional("a b", 0.0, &[("a", -3.0)]),
            optional("a b", 8.0, &[("b", -3.0)]),
        ];
        assert_eq!(assigned(&fields), [None, Some("b")]);
    }

    #[test]
    fn a_required_field_takes_a_doubtful_value_but_not_one_that_the_model_rejects() {
        let required = |value| Field {
            is_optional: false,
            ..optional("a b", 9.0, &[value])
        };
        let fields = [required(("a", -3.0)), required(("b", -15.0))];
        assert_eq!(assigned(&fields), [Some("a"), None]);
    }
}

//! Searches the candidates of consecutive quoted fields, and then writes the fields together.

use super::assignment::{Assigned, Field, assignments};
use super::cursor::Step;
use super::draft::{Choice, Draft};
use super::placement::{ListState, field_prior};
use super::search::Candidate;
use super::slot::{Kind, Slot};
use super::source_index::SourceIndex;
use crate::local::scorer::{Scorer, log_sum_exp};
use std::collections::HashMap;
use std::ops::Range;
use structout::Error;

/// The state of each list, by its path.
pub(super) type Lists = HashMap<Vec<Step>, ListState>;

/// Makes one choice, and returns the draft with its result.
pub(super) struct Chooser<'a, 'e> {
    pub scorer: &'a mut Scorer<'e>,
    pub source: &'a SourceIndex,
    pub lists: &'a mut Lists,
    /// The tokens before the draft.
    pub context: &'a [u32],
}

/// Consecutive quoted fields, written.
pub(super) struct Written<'d> {
    pub draft: Draft<'d>,
    pub values: Vec<String>,
    /// The first text, or else the first value, with its place.
    pub anchor: Option<(Candidate, Range<usize>)>,
}

impl Chooser<'_, '_> {
    pub fn fields<'d>(&mut self, draft: &Draft<'d>) -> Result<Draft<'d>, Error> {
        let fields = self.search_fields(draft, None)?;
        let written = write(draft, &fields)?;
        self.note(draft, &written);
        Ok(written.draft)
    }

    /// Notes what was written after `start` in the state of its list, if it is an item's first part.
    pub fn note(&mut self, start: &Draft<'_>, written: &Written<'_>) {
        if let (Some((path, index)), Some((_, span))) = (start.cursor.item(), &written.anchor) {
            let list = self.lists.entry(path.to_vec()).or_default();
            if list.anchored_item != Some(index) {
                list.anchored_item = Some(index);
                list.anchors.push(span.clone());
                list.items.push(written.values.clone());
            }
        }
    }

    /// Searches each field after the first choices for those before it. It gives no fields
    /// if an item's required anchor is below `least_anchor_score`.
    pub fn search_fields(
        &mut self,
        start: &Draft<'_>,
        least_anchor_score: Option<f32>,
    ) -> Result<Vec<Field>, Error> {
        let no_items = ListState::default();
        let item = start.cursor.item();
        let list = item.map(|(path, _)| self.lists.get(path).unwrap_or(&no_items));
        let is_anchored = list
            .zip(item)
            .is_some_and(|(list, (_, index))| list.anchored_item == Some(index));
        let mut anchor = list
            .filter(|_| is_anchored)
            .and_then(|list| list.anchors.last().cloned());
        let tables = &self.source.tables;

        let mut draft = start.clone();
        let mut fields = Vec::new();
        while let Some(Choice::Value(Slot::Quoted { kind, is_optional })) = draft.next_choice() {
            let is_bare = item.is_some_and(|(path, _)| path.len() + 1 == draft.cursor.path().len());
            let seeks_anchor = list.filter(|_| anchor.is_none() && (kind == Kind::Text || is_bare));
            let prior = |byte| match (seeks_anchor, &anchor) {
                (Some(list), _) if is_bare && list.has_anchor_at(byte) => f32::NEG_INFINITY,
                (Some(list), _) => list.anchor_prior(tables, byte),
                (None, Some(anchor)) => field_prior(tables, anchor, byte),
                (None, None) => 0.0,
            };
            let found = self
                .source
                .search(self.scorer, self.context, &draft, kind, prior)?;
            let field = Field {
                found,
                is_optional,
                is_text: kind == Kind::Text,
            };
            let choice = field.first_choice().cloned();
            if seeks_anchor.is_some() {
                let score = choice.as_ref().map_or(f32::NEG_INFINITY, Candidate::score);
                if !is_optional && least_anchor_score.is_some_and(|least| score < least) {
                    return Ok(Vec::new());
                }
                anchor = choice.as_ref().map(|choice| choice.spans[0].clone());
            }
            fields.push(field);
            draft.push_value(choice.as_ref().map_or("null", |choice| &choice.json), 0.0)?;
        }
        Ok(fields)
    }
}

/// Assigns the values to `fields`, and writes them after `start`.
pub(super) fn write<'d>(start: &Draft<'d>, fields: &[Field]) -> Result<Written<'d>, Error> {
    let mut draft = start.clone();
    let mut values = Vec::new();
    let mut anchors = Vec::new();
    for (field, assigned) in fields.iter().zip(assignments(fields)) {
        let json = assigned
            .as_ref()
            .map_or("null", |assigned| &assigned.candidate.json);
        // In a union, another value than the first choice can change what follows.
        if !draft.accepts(json.as_bytes()) || draft.next_choice().is_none() {
            break;
        }
        draft.push_value(json, logprob_of(assigned.as_ref(), field))?;
        values.push(json.to_owned());
        anchors.extend(assigned.map(|assigned| (field.is_text, assigned)));
    }
    let first_text = anchors.iter().find(|(is_text, _)| *is_text);
    let anchor = first_text.or(anchors.first());
    Ok(Written {
        draft,
        values,
        anchor: anchor.map(|(_, assigned)| (assigned.candidate.clone(), assigned.span.clone())),
    })
}

/// The logprob of a field's value by the model's own odds, so that a value it did not favour ranks low.
fn logprob_of(assigned: Option<&Assigned<'_>>, field: &Field) -> f64 {
    let against = |log_odds: f32| -log_sum_exp([0.0, log_odds].into_iter());
    let log_odds = field.found.log_odds;
    f64::from(match assigned {
        Some(assigned) => (against(-log_odds) + assigned.candidate.logprob).min(0.0),
        None => against(log_odds),
    })
}

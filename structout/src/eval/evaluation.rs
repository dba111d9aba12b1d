//! The scored results of one run.

use super::interval::{Estimate, Share};
use super::results::{RowResult, write_results};
use super::row::{Mistake, RowName, ScoredRow};
use super::scores::{Counts, Scores};
use crate::chat::{Error, Usage};
use crate::compare::Outcome;
use crate::labelled::Labelled;
use crate::schema::Outline;
use crate::value::AnswerNode;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

/// The counts of one field, for each row that has a value or a label in it, by the row's position.
pub(super) type FieldCounts = Vec<(usize, Counts)>;

/// A run's answers, scored against their labels. `Display` gives a table, with the worst field first.
///
/// Numbers are compared by value, times as instants, and strings but for white space. The items of a
/// list are paired by best match, in any order. `null`, an empty list and a key that is left out are the same.
#[derive(Clone)]
pub struct Evaluation {
    pub(super) rows: Labelled,
    pub(super) scored: Vec<ScoredRow>,
    pub(super) by_field: BTreeMap<String, FieldCounts>,
}

impl Evaluation {
    pub(super) fn new(rows: &Labelled) -> Self {
        Self {
            rows: rows.clone(),
            scored: Vec::new(),
            by_field: BTreeMap::new(),
        }
    }

    /// Scores the next row.
    pub(super) fn push(
        &mut self,
        outline: &Outline,
        label: &AnswerNode,
        result: RowResult,
        answer: Option<&AnswerNode>,
    ) {
        let position = self.scored.len();
        let mut count = |field: &str, outcome: Outcome| {
            if !self.by_field.contains_key(field) {
                self.by_field.insert(field.to_owned(), Vec::new());
            }
            let Some(rows) = self
                .by_field
                .get_mut(field)
                .filter(|_| outcome != Outcome::Absent)
            else {
                return;
            };
            if rows.last().is_none_or(|(last, _)| *last != position) {
                rows.push((position, Counts::default()));
            }
            rows.last_mut()
                .into_iter()
                .for_each(|(_, counts)| counts.add(outcome));
        };
        let row = &self.rows.rows()[position];
        let scored = ScoredRow::new(outline, (row, label), (result, answer), &mut count);
        self.scored.push(scored);
    }

    /// The scores of all values.
    pub fn scores(&self) -> Scores {
        Scores::of(self.scored.iter().map(|row| row.counts))
    }

    /// The scores of the values at or below a JSON Pointer, in which `*` stands for each item of a list
    /// or value of a map: `/city`, `/lines` or `/lines/*/total`. `None` if the rows have no such field.
    pub fn field(&self, pointer: &str) -> Option<Scores> {
        let is_below = |field: &str| {
            let rest = field.strip_prefix(pointer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_known = self.by_field.keys().any(|field| is_below(field));
        is_known.then(|| self.scores_where(is_below))
    }

    /// The scores of the values in the [fields](Self::fields) that `is_chosen` picks by their pointer.
    pub fn scores_where(&self, is_chosen: impl Fn(&str) -> bool) -> Scores {
        let fields = self.by_field.iter().filter(|(field, _)| is_chosen(field));
        let mut by_row = vec![Counts::default(); self.scored.len()];
        for (position, counts) in fields.flat_map(|(_, rows)| rows) {
            by_row[*position] += *counts;
        }
        Scores::of(by_row.into_iter())
    }

    /// Each field that has a value or a label, with its scores. The one with the lowest F1 is first.
    pub fn fields(&self) -> Vec<(&str, Scores)> {
        let scores = |rows: &FieldCounts| Scores::of(rows.iter().map(|(_, counts)| *counts));
        let all = self
            .by_field
            .iter()
            .map(|(field, rows)| (&**field, scores(rows)));
        let mut fields = Vec::from_iter(all.filter(|(_, scores)| !scores.is_empty()));
        fields.sort_by(|left, right| left.1.f1().total_cmp(&right.1.f1()));
        fields
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.scored.len()
    }

    /// The number of rows with a value and no mistake.
    pub fn whole_records(&self) -> usize {
        self.scored.iter().filter(|row| row.is_whole()).count()
    }

    /// Each row whose call has failed, with the error's message. Its labels count as missed.
    pub fn failures(&self) -> impl Iterator<Item = (RowName, &str)> {
        let rows = self.rows.rows().iter().zip(&self.scored);
        rows.filter_map(|(row, scored)| Some((RowName::of(row), scored.result.error.as_deref()?)))
    }

    /// Each mistake, in the order of the rows.
    pub fn mistakes(&self) -> impl Iterator<Item = &Mistake> {
        self.scored.iter().flat_map(|row| &row.mistakes)
    }

    /// The number of replies that the model has given, over all rows, retries, chunks and votes.
    pub fn attempts(&self) -> usize {
        let rows = self.scored.iter().filter_map(|row| row.result.attempts);
        rows.fold(0, usize::saturating_add)
    }

    /// The tokens and the [cost](Usage::cost) of the run. A reply from a cache counts with what it cost
    /// when it was first given, so this is what the same rows would cost anew.
    pub fn usage(&self) -> Usage {
        let rows = self.scored.iter().filter_map(|row| row.result.full_usage());
        rows.fold(Usage::default(), |sum, usage| sum + usage)
    }

    /// The part of [`usage`](Self::usage) that no cache has answered.
    pub fn paid_usage(&self) -> Usage {
        let rows = self.scored.iter().filter_map(|row| row.result.usage);
        rows.fold(Usage::default(), |sum, usage| sum + usage)
    }

    /// Writes each row's result as a line of JSON, for [`open`](Self::open). A file at `path` is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let results = self.scored.iter().map(|row| &row.result);
        write_results(path.as_ref(), &self.rows, results)
    }

    pub(super) fn share_of(&self, is_so: fn(&ScoredRow) -> bool) -> Estimate {
        Estimate::of_share(self.scored.iter().map(|row| Share::of_flag(is_so(row))))
    }
}

impl fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation")
            .field("rows", &self.rows)
            .field("scores", &self.scores())
            .finish_non_exhaustive()
    }
}

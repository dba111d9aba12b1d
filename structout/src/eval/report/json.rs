//! An evaluation as JSON.

use super::curve::{Point, curve};
use crate::chat::Usage;
use crate::eval::evaluation::Evaluation;
use crate::eval::interval::Estimate;
use crate::eval::row::{Mistake, RowName, ScoredRow};
use crate::eval::scores::Scores;
use crate::eval::spending::Spending;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

#[derive(Serialize)]
struct Report<'a> {
    rows: usize,
    scores: Scores,
    fields: BTreeMap<&'a str, Scores>,
    whole_records: RowShare,
    failed_calls: RowShare,
    usage: Usage,
    cost: Option<f64>,
    paid_cost: Option<f64>,
    per_row: Spending,
    curve: Vec<Point>,
    failures: Vec<Failure<'a>>,
    mistakes: Vec<&'a Mistake>,
}

#[derive(Serialize)]
struct RowShare {
    count: usize,
    #[serde(flatten)]
    share: Estimate,
}

#[derive(Serialize)]
struct Failure<'a> {
    row: RowName,
    error: &'a str,
}

impl Evaluation {
    /// The report as JSON: each figure with its interval, and each mistake. `Serialize` gives the same.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

impl Serialize for Evaluation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let failures = Vec::from_iter(self.failures().map(|(row, error)| Failure { row, error }));
        let per_row = Spending::of(self);
        let report = Report {
            rows: self.rows(),
            scores: self.scores(),
            fields: self.fields().into_iter().collect(),
            whole_records: RowShare {
                count: self.whole_records(),
                share: self.share_of(ScoredRow::is_whole),
            },
            failed_calls: RowShare {
                count: failures.len(),
                share: self.share_of(ScoredRow::has_failed),
            },
            usage: self.usage(),
            cost: per_row.cost.and(self.usage().cost()),
            paid_cost: per_row.cost.and(self.paid_usage().cost()),
            per_row,
            curve: curve(self),
            failures,
            mistakes: self.mistakes().collect(),
        };
        report.serialize(serializer)
    }
}

//! What a row takes, on average.

use super::evaluation::Evaluation;
use super::interval::Estimate;
use super::results::RowResult;
use crate::chat::Usage;
use serde::Serialize;

impl RowResult {
    /// The usage with that of the cached replies.
    pub fn full_usage(&self) -> Option<Usage> {
        Some(self.usage? + self.cached_usage.unwrap_or_default())
    }
}

/// Each mean is `None` unless all rows have the figure.
#[derive(Serialize)]
pub(super) struct Spending {
    pub attempts: Option<Estimate>,
    pub input_tokens: Option<Estimate>,
    pub output_tokens: Option<Estimate>,
    pub cost: Option<Estimate>,
    pub seconds: Option<Estimate>,
}

impl Spending {
    pub fn of(run: &Evaluation) -> Self {
        let mean = |amount: fn(&RowResult) -> Option<f64>| {
            let amounts: Option<Vec<_>> =
                run.scored.iter().map(|row| amount(&row.result)).collect();
            Estimate::of_mean(&amounts?)
        };
        Self {
            attempts: mean(|row| Some(row.attempts? as f64)),
            input_tokens: mean(|row| Some(row.full_usage()?.input_tokens as f64)),
            output_tokens: mean(|row| Some(row.full_usage()?.output_tokens as f64)),
            cost: mean(|row| row.full_usage()?.cost()),
            seconds: mean(|row| row.seconds),
        }
    }
}

//! The cells and sentences that the text and the page share.

use crate::eval::evaluation::Evaluation;
use crate::eval::interval::Estimate;
use crate::eval::row::ScoredRow;
use crate::eval::scores::Scores;
use crate::eval::spending::Spending;

pub(super) const HEADINGS: [&str; 8] = [
    "field",
    "right",
    "wrong",
    "missed",
    "spurious",
    "precision",
    "recall",
    "F1",
];

/// A row for each field, the worst first, and a last one for all.
pub(super) fn table(run: &Evaluation) -> Vec<Vec<String>> {
    let fields = run
        .fields()
        .into_iter()
        .map(|(field, scores)| (name_of(field), scores));
    let all = fields.chain([("all", run.scores())]);
    all.map(|(name, scores)| cells(name, &scores)).collect()
}

pub(super) fn name_of(pointer: &str) -> &str {
    if pointer.is_empty() {
        "the answer"
    } else {
        pointer
    }
}

fn cells(name: &str, scores: &Scores) -> Vec<String> {
    let mut cells = vec![name.to_owned()];
    cells.extend(scores.counts().map(|count| count.to_string()));
    cells.extend(
        scores
            .estimates()
            .map(|estimate| with_interval(estimate, 2)),
    );
    cells
}

fn with_interval(estimate: Estimate, digits: usize) -> String {
    format!(
        "{:.digits$} ({:.digits$})",
        estimate.value, estimate.interval
    )
}

/// The figures that are about rows, each with its name.
pub(super) fn totals(run: &Evaluation) -> Vec<(&'static str, String)> {
    let of_rows =
        |count: usize, share| format!("{count} of {}: {}", run.rows(), with_interval(share, 2));
    let mut lines = vec![
        (
            "whole records",
            of_rows(run.whole_records(), run.share_of(ScoredRow::is_whole)),
        ),
        (
            "failed calls",
            of_rows(run.failures().count(), run.share_of(ScoredRow::has_failed)),
        ),
    ];
    let spending = Spending::of(run);
    let (usage, paid) = (run.usage(), run.paid_usage());
    let mut add = |name, mean: Option<Estimate>, digits, total: String| {
        lines.extend(mean.map(|mean| {
            (
                name,
                format!("{} a row{total}", with_interval(mean, digits)),
            )
        }));
    };
    add(
        "replies",
        spending.attempts,
        2,
        format!(", {} in all", run.attempts()),
    );
    add(
        "input tokens",
        spending.input_tokens,
        0,
        format!(", {} in all", usage.input_tokens),
    );
    add(
        "output tokens",
        spending.output_tokens,
        0,
        format!(", {} in all", usage.output_tokens),
    );
    let cost = usage.cost().filter(|_| usage.total_tokens() > 0);
    add(
        "cost",
        cost.and(spending.cost),
        6,
        format!(", {:.6} in all", cost.unwrap_or_default()),
    );
    add("seconds", spending.seconds, 2, String::new());
    if paid != usage {
        let cached = usage.total_tokens() - paid.total_tokens();
        lines.push((
            "from the cache",
            format!("{cached} of those tokens, which this run has not paid for"),
        ));
    }
    lines
}

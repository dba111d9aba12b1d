//! Two runs on the same rows, side by side.

use super::evaluation::{Evaluation, FieldCounts};
use super::interval::{Change, Interval, Share};
use super::row::{RowName, ScoredRow};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// The chance of calling any field changed when none is.
const SIGNIFICANCE: f64 = 0.05;

/// How a run differs from an earlier one, on the rows that both have. `Display` gives a summary.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub(super) rows: usize,
    /// The number of rows that only one run has.
    pub(super) unpaired_rows: usize,
    pub(super) f1: Change,
    pub(super) whole_records: Change,
    /// The fields whose F1 has changed by more than chance, the greatest loss first.
    pub(super) fields: Vec<(String, Change)>,
    pub(super) fixed: Vec<RowName>,
    pub(super) broken: Vec<RowName>,
}

impl Evaluation {
    /// Compares this run with an earlier one. Rows are paired by their text, which finds a real change
    /// on far fewer rows than two separate intervals would.
    pub fn compare(&self, before: &Self) -> Comparison {
        let pairs = paired_positions(before, self);
        let rows = |&[old, new]: &[usize; 2]| [&before.scored[old], &self.scored[new]];
        let change = |share: fn(&ScoredRow) -> Share| {
            Change::of(&Vec::from_iter(
                pairs.iter().map(|pair| rows(pair).map(share)),
            ))
        };
        let names_where = |order| {
            let has_order = |pair: &&[usize; 2]| {
                let [old, new] = rows(pair);
                new.faults().cmp(&old.faults()) == order
            };
            let chosen = pairs.iter().filter(has_order);
            chosen
                .map(|[_, new]| RowName::of(&self.rows.rows()[*new]))
                .collect()
        };
        Comparison {
            rows: pairs.len(),
            unpaired_rows: before.rows() + self.rows() - 2 * pairs.len(),
            f1: change(|row| row.counts.f1()),
            whole_records: change(|row| Share::of_flag(row.is_whole())),
            fields: changed_fields([before, self], &pairs),
            fixed: names_where(std::cmp::Ordering::Less),
            broken: names_where(std::cmp::Ordering::Greater),
        }
    }
}

impl Comparison {
    /// The later run's F1 less the earlier one's.
    pub fn f1_change(&self) -> f64 {
        self.f1.difference.value
    }

    /// The 95% interval of [`f1_change`](Self::f1_change).
    pub fn f1_change_interval(&self) -> Interval {
        self.f1.difference.interval
    }

    /// Whether F1 has risen by more than chance would explain.
    pub fn is_gain(&self) -> bool {
        self.f1.is_gain()
    }

    /// Whether F1, the share of whole records or any field's F1 has fallen by more than chance would
    /// explain. That takes at least six rows.
    pub fn is_regression(&self) -> bool {
        let of_fields = self.fields.iter().map(|(_, change)| change);
        of_fields
            .chain([&self.f1, &self.whole_records])
            .any(Change::is_loss)
    }

    /// The rows that have fewer mistakes than before.
    pub fn fixed(&self) -> &[RowName] {
        &self.fixed
    }

    /// The rows that have more mistakes than before.
    pub fn broken(&self) -> &[RowName] {
        &self.broken
    }

    /// Fails a test, with the summary as its message.
    ///
    /// # Panics
    ///
    /// If this [is a regression](Self::is_regression), or if the runs have no row in common.
    #[track_caller]
    pub fn assert_no_regression(&self) {
        assert!(self.rows > 0 && !self.is_regression(), "{self}");
    }
}

/// The positions in both runs of each row that both have. Copies of a text are paired in order.
fn paired_positions(before: &Evaluation, after: &Evaluation) -> Vec<[usize; 2]> {
    let mut by_text: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (position, row) in before.rows.rows().iter().enumerate() {
        by_text.entry(&row.text).or_default().push_back(position);
    }
    let rows = after.rows.rows().iter().enumerate();
    rows.filter_map(|(new, row)| Some([by_text.get_mut(&*row.text)?.pop_front()?, new]))
        .collect()
}

/// The fields whose change stands after Holm's correction for the number of fields.
fn changed_fields(runs: [&Evaluation; 2], pairs: &[[usize; 2]]) -> Vec<(String, Change)> {
    let pair_of: [HashMap<_, _>; 2] =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).zip(0..).collect());
    let names: BTreeSet<_> = runs.iter().flat_map(|run| run.by_field.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let mut shares: BTreeMap<usize, [Share; 2]> = BTreeMap::new();
        for (side, run) in runs.iter().enumerate() {
            for (position, counts) in run
                .by_field
                .get(name)
                .map_or(&[][..], FieldCounts::as_slice)
            {
                if let Some(pair) = pair_of[side].get(position) {
                    shares.entry(*pair).or_default()[side] = counts.f1();
                }
            }
        }
        if !shares.is_empty() {
            changes.push((
                name.clone(),
                Change::of(&Vec::from_iter(shares.into_values())),
            ));
        }
    }
    changes.sort_by(|left, right| left.1.p_value.total_cmp(&right.1.p_value));
    let untested = (1..=changes.len()).rev();
    let stands = |((_, change), count): &(&(String, Change), usize)| {
        change.p_value < SIGNIFICANCE / *count as f64
    };
    changes.truncate(changes.iter().zip(untested).take_while(stands).count());
    changes.sort_by(|left, right| left.1.difference.value.total_cmp(&right.1.difference.value));
    changes
}

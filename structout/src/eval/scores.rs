//! The counts of right and wrong values, and the figures that follow from them.

use super::interval::{Estimate, Interval, Share};
use crate::compare::Outcome;
use serde::Serialize;
use std::fmt;
use std::ops::AddAssign;

/// How many values were right, of one field or of all. A value that is rightly absent is not counted,
/// so an empty answer earns nothing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Scores {
    /// The values that equal their label.
    pub right: usize,
    /// The values that differ from their label. They count against precision and recall.
    pub wrong: usize,
    /// The labels that got no value, those of failed calls included.
    pub missed: usize,
    /// The values that have no label.
    pub spurious: usize,
    precision: Estimate,
    recall: Estimate,
    f1: Estimate,
}

impl Scores {
    pub(super) fn of(rows: impl Iterator<Item = Counts> + Clone) -> Self {
        let mut total = Counts::default();
        rows.clone().for_each(|row| total += row);
        Self {
            right: total.right,
            wrong: total.wrong,
            missed: total.missed,
            spurious: total.spurious,
            precision: Estimate::of_share(rows.clone().map(Counts::precision)),
            recall: Estimate::of_share(rows.clone().map(Counts::recall)),
            f1: Estimate::of_share(rows.map(Counts::f1)),
        }
    }

    /// The share of the given values that are right. It is 0 if none was given.
    pub fn precision(&self) -> f64 {
        self.precision.value
    }

    /// The share of the labels that got their value. It is 0 if there is no label.
    pub fn recall(&self) -> f64 {
        self.recall.value
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        self.f1.value
    }

    /// The 95% interval of [`precision`](Self::precision).
    pub fn precision_interval(&self) -> Interval {
        self.precision.interval
    }

    /// The 95% interval of [`recall`](Self::recall).
    pub fn recall_interval(&self) -> Interval {
        self.recall.interval
    }

    /// The 95% interval of [`f1`](Self::f1).
    pub fn f1_interval(&self) -> Interval {
        self.f1.interval
    }

    pub(super) fn counts(&self) -> [usize; 4] {
        [self.right, self.wrong, self.missed, self.spurious]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.counts() == [0; 4]
    }

    pub(super) fn estimates(&self) -> [Estimate; 3] {
        [self.precision, self.recall, self.f1]
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [right, wrong, missed, spurious] = self.counts();
        write!(f, "F1 {:.3} ({}): ", self.f1(), self.f1_interval())?;
        write!(
            f,
            "{right} right, {wrong} wrong, {missed} missed, {spurious} spurious"
        )
    }
}

/// The counts of one row, in one field or in all.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    right: usize,
    wrong: usize,
    missed: usize,
    spurious: usize,
}

impl Counts {
    pub fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Right => self.right += 1,
            Outcome::Wrong => self.wrong += 1,
            Outcome::Missed => self.missed += 1,
            Outcome::Spurious => self.spurious += 1,
            Outcome::Absent => {}
        }
    }

    fn precision(self) -> Share {
        Share {
            part: self.right as f64,
            whole: (self.right + self.wrong + self.spurious) as f64,
        }
    }

    fn recall(self) -> Share {
        Share {
            part: self.right as f64,
            whole: (self.right + self.wrong + self.missed) as f64,
        }
    }

    pub fn f1(self) -> Share {
        Share {
            part: self.right as f64,
            whole: (self.precision().whole + self.recall().whole) / 2.0,
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.missed += other.missed;
        self.spurious += other.spurious;
    }
}

//! Confidence intervals. The unit is the row, since the values of one row fail together.

use serde::Serialize;
use std::f64::consts::SQRT_2;
use std::fmt;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_964;

/// The number of made-up rows that are all right, and of those that are all wrong, which each share is
/// given. They keep an interval honest where few rows, or none, have a mistake (Agresti and Coull).
const PSEUDO_ROWS: f64 = 2.0;

/// A 95% confidence interval: the range that more rows of the same kind would probably give.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(2);
        write!(f, "{:.digits$} to {:.digits$}", self.low, self.high)
    }
}

/// A figure with its interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(super) struct Estimate {
    pub value: f64,
    #[serde(flatten)]
    pub interval: Interval,
}

/// One row's part of a share, such as its right values among all its values.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub part: f64,
    pub whole: f64,
}

impl Share {
    pub fn of_flag(is_so: bool) -> Self {
        Self {
            part: f64::from(is_so),
            whole: 1.0,
        }
    }

    fn total(rows: impl Iterator<Item = Self>) -> Self {
        rows.fold(Self::default(), |sum, row| Self {
            part: sum.part + row.part,
            whole: sum.whole + row.whole,
        })
    }

    fn ratio(self) -> f64 {
        if self.whole > 0.0 {
            self.part / self.whole
        } else {
            0.0
        }
    }
}

impl Estimate {
    /// The share over all rows, with a cluster-robust interval.
    pub fn of_share(rows: impl Iterator<Item = Share> + Clone) -> Self {
        let rows = rows.filter(|row| row.whole > 0.0);
        let total = Share::total(rows.clone());
        let value = total.ratio();
        let Some(count) = Some(rows.clone().count()).filter(|count| *count > 0) else {
            return Self::between(value, 0.0, 1.0);
        };
        let size = total.whole / count as f64;
        let whole = total.whole + 2.0 * PSEUDO_ROWS * size;
        let centre = (total.part + PSEUDO_ROWS * size) / whole;
        let squared_residual = |row: Share| (row.part - centre * row.whole).powi(2);
        let of_pseudo_rows =
            [0.0, size].map(|part| PSEUDO_ROWS * squared_residual(Share { part, whole: size }));
        let squares: f64 = rows.map(squared_residual).chain(of_pseudo_rows).sum();
        let margin = Z * squares.sqrt() / whole;
        Self::between(
            value,
            (centre - margin).max(0.0),
            (centre + margin).min(1.0),
        )
    }

    /// The mean of amounts that are not negative. `None` if there are none.
    pub fn of_mean(amounts: &[f64]) -> Option<Self> {
        let count = Some(amounts.len() as f64).filter(|count| *count > 0.0)?;
        let mean = amounts.iter().sum::<f64>() / count;
        let squares: f64 = amounts.iter().map(|amount| (amount - mean).powi(2)).sum();
        let margin = Z * (squares / (count - 1.0).max(1.0) / count).sqrt();
        Some(Self::between(mean, (mean - margin).max(0.0), mean + margin))
    }

    fn between(value: f64, low: f64, high: f64) -> Self {
        let interval = Interval {
            low: low.min(value),
            high: high.max(value),
        };
        Self { value, interval }
    }
}

/// How a share has changed on the same rows.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Change {
    pub before: f64,
    pub after: f64,
    pub difference: Estimate,
    /// The chance of so large a difference if neither run were better.
    pub p_value: f64,
}

impl Change {
    /// A paired test, in which each row's difference is as likely to have either sign. For rows that are
    /// right or wrong as a whole, it is McNemar's test with its continuity correction.
    pub fn of(pairs: &[[Share; 2]]) -> Self {
        let totals = [0, 1].map(|side| Share::total(pairs.iter().map(|pair| pair[side])));
        let [before, after] = totals.map(Share::ratio);
        let mean_ratio = (before + after) / 2.0;
        let mean_whole = (totals[0].whole + totals[1].whole) / 2.0;
        // These add up to the difference exactly.
        let contribution =
            |[old, new]: &[Share; 2]| new.part - old.part - mean_ratio * (new.whole - old.whole);
        let changes = pairs
            .iter()
            .map(contribution)
            .filter(|change| *change != 0.0);
        let sizes = Vec::from_iter(changes.map(|change| change.abs() / mean_whole));

        let difference = after - before;
        let deviation = sizes.iter().map(|size| size * size).sum::<f64>().sqrt();
        let correction = sizes.iter().sum::<f64>() / sizes.len().max(1) as f64;
        let margin = Z * deviation + correction;
        let excess = difference.abs() - correction;
        let p_value = if excess > 0.0 {
            libm::erfc(excess / deviation / SQRT_2)
        } else {
            1.0
        };
        Self {
            before,
            after,
            difference: Estimate::between(
                difference,
                (difference - margin).max(-1.0),
                (difference + margin).min(1.0),
            ),
            p_value,
        }
    }

    pub fn is_gain(&self) -> bool {
        self.difference.interval.low > 0.0
    }

    pub fn is_loss(&self) -> bool {
        self.difference.interval.high < 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::{Change, Estimate, Share};
    use fastrand::Rng;

    const TRIALS: usize = 1000;

    /// A row of ten values. A tenth of the rows fail whole, so that `0.9 * rate` of all values are right.
    fn row(random: &mut Rng, rate: f64) -> Share {
        let rate = if random.f64() < 0.1 { 0.0 } else { rate };
        let part = (0..10).filter(|_| random.f64() < rate).count() as f64;
        Share { part, whole: 10.0 }
    }

    #[test]
    fn an_interval_holds_the_truth_although_values_fail_together() {
        let mut random = Rng::with_seed(1);
        for (count, rate) in [(10, 0.99), (30, 0.7), (100, 0.98)] {
            let holds = |_: &usize| {
                let rows = Vec::from_iter((0..count).map(|_| row(&mut random, rate)));
                let interval = Estimate::of_share(rows.into_iter()).interval;
                assert!(count < 100 || interval.high - interval.low < 0.2);
                (interval.low..=interval.high).contains(&(0.9 * rate))
            };
            let covered = (0..TRIALS).filter(holds).count();
            assert!(covered >= 930, "{covered} for {count} rows");
        }
    }

    #[test]
    fn a_change_is_seldom_found_between_equal_runs_and_mostly_between_unequal_ones() {
        let mut random = Rng::with_seed(2);
        let mut found = |rates: [f64; 2]| {
            let differs = |_: &usize| {
                let pairs =
                    Vec::from_iter((0..60).map(|_| rates.map(|rate| row(&mut random, rate))));
                let change = Change::of(&pairs);
                assert_eq!(change.is_gain() || change.is_loss(), change.p_value < 0.05);
                change.p_value < 0.05
            };
            (0..TRIALS).filter(differs).count()
        };
        assert!(found([0.8, 0.8]) <= 60);
        assert!(found([0.6, 0.8]) >= 900);
    }

    #[test]
    fn it_takes_six_rows_that_all_improve_as_in_the_exact_test() {
        let improves =
            |count| Change::of(&vec![[false, true].map(Share::of_flag); count]).is_gain();
        assert_eq!([5, 6].map(improves), [false, true]);
    }
}

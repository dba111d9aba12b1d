//! The test of whether the values above one confidence have at most a given error rate.

use crate::eval::row::Rated;
use std::collections::BTreeMap;

/// The chance that a rate is certified although it does not hold.
const RISK: f64 = 0.1;

/// The shares of its wealth that each bettor stakes on a row. Bold ones win on few rows with no
/// mistake, and careful ones on many rows with some.
const STAKES: [f64; 5] = [0.1, 0.3, 0.6, 0.8, 0.99];

/// The values that one confidence accepts.
pub(super) struct Evidence {
    /// The number of rows with so many accepted values, and so many wrong ones among them.
    rows: BTreeMap<(usize, usize), usize>,
    pub accepted: usize,
    pub wrong: usize,
    /// The most accepted values in one row. A row with more could go wholly wrong unseen.
    largest: usize,
}

impl Evidence {
    pub fn at(confidence: f64, rows: &[&[Rated]]) -> Self {
        let mut evidence = Self {
            rows: BTreeMap::new(),
            accepted: 0,
            wrong: 0,
            largest: 1,
        };
        for row in rows {
            let is_accepted =
                |value: &&Rated| value.confidence.is_some_and(|own| own >= confidence);
            let accepted = row.iter().filter(is_accepted).count();
            let wrong = row
                .iter()
                .filter(is_accepted)
                .filter(|value| value.is_wrong)
                .count();
            *evidence.rows.entry((accepted, wrong)).or_default() += 1;
            evidence.accepted += accepted;
            evidence.wrong += wrong;
            evidence.largest = evidence.largest.max(accepted);
        }
        evidence
    }

    /// Whether `scale` times these rows would show that at most `rate` of the accepted values are wrong.
    pub fn shows(&self, rate: f64, scale: f64) -> bool {
        if self.largest == 1 {
            let [trials, failures] = [self.accepted, self.wrong].map(|count| count as f64 * scale);
            // The margin keeps a product such as 44.999… from losing a row.
            return binomial_cdf((failures - 1e-6).ceil(), (trials + 1e-6).floor(), rate) <= RISK;
        }
        let wealth = STAKES.map(|stake| (scale * self.log_wealth(rate, stake)).exp());
        wealth.iter().sum::<f64>() / STAKES.len() as f64 >= 1.0 / RISK
    }

    /// The same values, had they all been right. It says what a test can show, and looks at no label.
    pub fn if_all_right(&self) -> Self {
        let mut rows = BTreeMap::new();
        for ((accepted, _), count) in &self.rows {
            *rows.entry((*accepted, 0)).or_default() += count;
        }
        Self {
            rows,
            wrong: 0,
            ..*self
        }
    }

    /// The growth of a bet, row by row, that the error rate is lower. If it is not, no bettor can expect a
    /// gain, however the values of a row depend on each other (Waudby-Smith and Ramdas).
    fn log_wealth(&self, rate: f64, stake: f64) -> f64 {
        let worst_loss = (1.0 - rate) * self.largest as f64;
        let growth = |(&(accepted, wrong), &count): (&(usize, usize), &usize)| {
            let gain = rate * accepted as f64 - wrong as f64;
            count as f64 * (stake * gain / worst_loss).ln_1p()
        };
        self.rows.iter().map(growth).sum()
    }
}

/// The chance of at most `failures` in `trials`, where each fails with the chance `rate`. It is only exact
/// below the mean, and else 1.
fn binomial_cdf(failures: f64, trials: f64, rate: f64) -> f64 {
    if failures >= trials * rate {
        return 1.0;
    }
    let log_factorial = |count: f64| libm::lgamma(count + 1.0);
    let log_ways =
        log_factorial(trials) - log_factorial(failures) - log_factorial(trials - failures);
    let mut term = (log_ways + failures * rate.ln() + (trials - failures) * (-rate).ln_1p()).exp();
    let mut sum = 0.0;
    let mut count = failures;
    while term > sum * f64::EPSILON {
        sum += term;
        term *= count * (1.0 - rate) / ((trials - count + 1.0) * rate);
        count -= 1.0;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::{RISK, binomial_cdf};

    #[test]
    fn the_binomial_test_needs_the_known_numbers_of_values() {
        for (wrong, needed) in [(0, 45), (1, 77), (2, 105), (5, 184), (10, 306)] {
            let passes = |trials: u32| binomial_cdf(wrong.into(), trials.into(), 0.05) <= RISK;
            assert_eq!([needed - 1, needed].map(passes), [false, true], "{wrong}");
        }
    }
}

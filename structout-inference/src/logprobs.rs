//! A model's prediction of the next token.

use crate::floats::{log_softmax, scale};

/// The log-probability of each token as the next token.
pub struct Logprobs(Vec<f32>);

impl Logprobs {
    pub(crate) fn of_logits(logits: &[f32], factor: f32) -> Self {
        let mut row = logits.to_vec();
        scale(&mut row, factor);
        log_softmax(&mut row);
        Self(row)
    }

    /// The logprobs, indexed by token.
    pub fn all(&self) -> &[f32] {
        &self.0
    }

    /// The `count` likeliest tokens with their logprobs, likeliest first.
    pub fn likeliest(&self, count: usize) -> Vec<(u32, f32)> {
        let keep_best = |found: &mut Vec<(u32, f32)>| {
            found.sort_by(|left, right| right.1.total_cmp(&left.1));
            found.truncate(count);
        };
        let mut found = Vec::new();
        let mut least = f32::NEG_INFINITY;
        for (token, &logprob) in (0..).zip(&self.0) {
            if logprob > least {
                found.push((token, logprob));
                if found.len() > 2 * count {
                    keep_best(&mut found);
                    least = found.last().map_or(f32::INFINITY, |last| last.1);
                }
            }
        }
        keep_best(&mut found);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::Logprobs;

    #[test]
    fn the_likeliest_tokens_are_those_of_a_full_sort() {
        let mut random = fastrand::Rng::with_seed(2);
        let logits: Vec<_> = (0..500).map(|_| random.f32() * 20.0).collect();
        let logprobs = Logprobs::of_logits(&logits, 0.5);
        let mut sorted: Vec<_> = (0..).zip(logprobs.all().iter().copied()).collect();
        sorted.sort_by(|left, right| right.1.total_cmp(&left.1));
        for count in [1, 7, 500] {
            assert_eq!(logprobs.likeliest(count), sorted[..count]);
        }
        let total: f32 = logprobs.all().iter().map(|logprob| logprob.exp()).sum();
        assert!((total - 1.0).abs() < 1e-4, "{total}");
    }
}

//! What a model's tokens cost.

use super::usage::{Usage, is_amount};

/// A model's rates, for a million tokens, in a currency of your choice. See
/// [`Client::price`](crate::Client::price).
///
/// ```
/// use structout::{Price, Usage};
///
/// let price = Price::per_million(2.0, 8.0).cached(0.5);
/// let mut usage = Usage::new(1_000_000, 250_000);
/// usage.cached_tokens = 500_000;
/// assert_eq!(price.of(usage), 1.0 + 0.25 + 2.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Price {
    input: f64,
    output: f64,
    cached: f64,
    cache_write: f64,
    batch_share: f64,
}

impl Price {
    /// The rates for input and for output, which includes reasoning.
    pub fn per_million(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cached: input,
            cache_write: input,
            batch_share: 0.5,
        }
    }

    /// The rate for input that the vendor reads from its cache. The default is that for other input.
    pub fn cached(self, rate: f64) -> Self {
        Self {
            cached: rate,
            ..self
        }
    }

    /// The rate for input that the vendor writes to its cache. The default is that for other input.
    pub fn cache_write(self, rate: f64) -> Self {
        Self {
            cache_write: rate,
            ..self
        }
    }

    /// The share of each rate that is paid in a deferred batch. The default is 0.5.
    pub fn batch_share(self, share: f64) -> Self {
        Self {
            batch_share: share,
            ..self
        }
    }

    /// What these tokens cost outside a deferred batch.
    pub fn of(&self, usage: Usage) -> f64 {
        let plain_input = usage
            .input_tokens
            .saturating_sub(usage.cached_tokens)
            .saturating_sub(usage.cache_write_tokens);
        let parts = [
            (plain_input, self.input),
            (usage.cached_tokens, self.cached),
            (usage.cache_write_tokens, self.cache_write),
            (usage.output_tokens, self.output),
        ];
        let millionths = parts.map(|(tokens, rate)| tokens as f64 * rate);
        millionths.iter().sum::<f64>() / 1e6
    }

    /// The least that so many input tokens can cost, since the vendor may have them in its cache.
    pub(crate) fn least_for_input(&self, tokens: u64) -> f64 {
        tokens as f64 * self.input.min(self.cached) / 1e6
    }

    /// The usage with its cost, unless a server has already reported the cost.
    pub(crate) fn charge(&self, usage: Usage) -> Usage {
        match usage.cost() {
            Some(_) => usage,
            None => usage.with_cost(self.of(usage)),
        }
    }

    #[cfg(feature = "cache")]
    pub(crate) fn in_batch(self) -> Self {
        Self {
            input: self.input * self.batch_share,
            output: self.output * self.batch_share,
            cached: self.cached * self.batch_share,
            cache_write: self.cache_write * self.batch_share,
            ..self
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let numbers = [
            self.input,
            self.output,
            self.cached,
            self.cache_write,
            self.batch_share,
        ];
        numbers.into_iter().all(is_amount)
    }
}

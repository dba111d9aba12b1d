//! What a request costs.

use serde::{Deserialize, Serialize};
use std::ops::{Add, AddAssign};

/// Costs are kept as whole billionths, so that a sum of many does not drift.
const COST_UNITS: f64 = 1e9;

/// Tokens, counted the same way for every provider, and what they cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All tokens that the model read, cached ones included.
    pub input_tokens: u64,
    /// All tokens that the model wrote, reasoning included.
    pub output_tokens: u64,
    /// The input tokens that were read from a cache.
    pub cached_tokens: u64,
    /// The input tokens that were written to a cache.
    pub cache_write_tokens: u64,
    /// The output tokens that were reasoning.
    pub reasoning_tokens: u64,
    /// The tokens, of input and output, that no server counted and that are estimated from the text.
    pub estimated_tokens: u64,
    #[serde(skip_serializing_if = "is_zero")]
    cost_billionths: u64,
    /// The number of tokens that the cost covers.
    #[serde(skip_serializing_if = "is_zero")]
    priced_tokens: u64,
    /// The number of replies that came with neither a token count nor a cost, and so must not look free.
    #[serde(skip_serializing_if = "is_zero")]
    uncounted_replies: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// Usage with no cached or reasoning tokens.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self {
            input_tokens,
            output_tokens,
            ..Self::default()
        }
    }

    /// Input and output together.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// What the tokens cost, by a router's own figure or else by the [price](crate::Client::price).
    /// `None` if any of them has neither, or if a reply came with no count of its tokens.
    pub fn cost(&self) -> Option<f64> {
        let is_known = self.priced_tokens >= self.total_tokens() && self.uncounted_replies == 0;
        is_known.then(|| self.cost_billionths as f64 / COST_UNITS)
    }

    /// Sets the cost of all these tokens, for a provider whose server reports it. A negative or infinite
    /// cost is ignored.
    #[must_use]
    pub fn with_cost(self, cost: f64) -> Self {
        if !is_amount(cost) {
            return self;
        }
        Self {
            cost_billionths: (cost * COST_UNITS).round() as u64,
            priced_tokens: self.total_tokens(),
            uncounted_replies: 0,
            ..self
        }
    }

    /// The usage of a reply that a provider has given. With no tokens and no cost, its cost is unknown.
    pub(crate) fn of_paid_reply(self) -> Self {
        let is_uncounted = self.total_tokens() == 0 && self.cost_billionths == 0;
        Self {
            uncounted_replies: self.uncounted_replies.max(is_uncounted.into()),
            ..self
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |count: fn(&Self) -> u64| count(&self).saturating_add(count(&other));
        Self {
            input_tokens: sum(|usage| usage.input_tokens),
            output_tokens: sum(|usage| usage.output_tokens),
            cached_tokens: sum(|usage| usage.cached_tokens),
            cache_write_tokens: sum(|usage| usage.cache_write_tokens),
            reasoning_tokens: sum(|usage| usage.reasoning_tokens),
            estimated_tokens: sum(|usage| usage.estimated_tokens),
            cost_billionths: sum(|usage| usage.cost_billionths),
            priced_tokens: sum(|usage| usage.priced_tokens),
            uncounted_replies: sum(|usage| usage.uncounted_replies),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Whether a number can be a sum of money.
pub(crate) fn is_amount(number: f64) -> bool {
    number.is_finite() && number >= 0.0
}

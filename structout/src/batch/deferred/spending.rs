//! What the jobs of a folder have cost, and how much more may be submitted.

use super::record::{Contents, Ending};
use crate::chat::{Error, Price, Usage};
use crate::send::CostLimit;

/// The output tokens assumed for a reply until one has come, if the batch has no `max_tokens`.
const ASSUMED_OUTPUT_TOKENS: u64 = 16_000;

#[derive(Clone, Copy)]
pub(super) struct Spending {
    price: Option<Price>,
    cost_limit: Option<CostLimit>,
    assumed_output_tokens: u64,
    answered: u64,
    /// The usage of the jobs that have ended.
    usage: Usage,
}

/// Requests that are, or are about to be, submitted.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub requests: u64,
    pub estimated_input_tokens: u64,
}

impl Load {
    pub fn with(self, requests: usize, estimated_input_tokens: u64) -> Self {
        Self {
            requests: self.requests + requests as u64,
            estimated_input_tokens: self.estimated_input_tokens + estimated_input_tokens,
        }
    }
}

impl Spending {
    pub fn new(
        price: Option<Price>,
        cost_limit: Option<CostLimit>,
        max_tokens: Option<u32>,
    ) -> Self {
        Self {
            price,
            cost_limit,
            assumed_output_tokens: max_tokens.map_or(ASSUMED_OUTPUT_TOKENS, u64::from),
            answered: 0,
            usage: Usage::default(),
        }
    }

    pub fn add(&mut self, contents: &Contents, ending: &Ending) {
        let mut usage = ending.usage;
        // In an early folder, a job whose server reported no usage has no estimate either.
        if usage.total_tokens() == 0 && ending.answered > 0 {
            usage = Usage::new(contents.estimated_input_tokens, 0);
            usage.estimated_tokens = usage.input_tokens;
        }
        self.usage += self.price.map_or(usage, |price| price.charge(usage));
        self.answered += ending.answered as u64;
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Whether `load` can be in flight at once and stay within the cost limit.
    pub fn admits(&self, load: Load) -> bool {
        let (Some(price), Some(CostLimit(limit))) = (self.price, self.cost_limit) else {
            return true;
        };
        let left = limit - self.cost();
        // The assumed output may be far too high, so one probe request is always allowed.
        let is_probe = self.answered == 0 && load.requests == 1 && left > 0.0;
        is_probe || price.of(self.expected(load)) <= left
    }

    fn expected(&self, load: Load) -> Usage {
        let mean = |tokens: u64| (self.answered > 0).then(|| tokens.div_ceil(self.answered));
        let input = mean(self.usage.input_tokens).unwrap_or(0);
        let output = mean(self.usage.output_tokens).unwrap_or(self.assumed_output_tokens);
        let like_earlier = input.saturating_mul(load.requests);
        Usage::new(
            like_earlier.max(load.estimated_input_tokens),
            output.saturating_mul(load.requests),
        )
    }

    /// The error for rows that do not fit the cost limit.
    pub fn exhausted(&self) -> Option<Error> {
        Some(self.cost_limit?.reached_by_batch(self.cost()))
    }

    fn cost(&self) -> f64 {
        self.usage.cost().unwrap_or(0.0)
    }
}

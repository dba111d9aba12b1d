//! What every sender knows of its conversation, and the accounting that they share.

use super::backend::Backend;
use super::budget::{Budget, OutputLimit, TokenBudget};
use super::events::EventSender;
use super::limiter::RowLimiter;
use super::rate::Rates;
use super::stats::CallStats;
use crate::chat::{Error, Prompt, Reply, Request, Retries, Usage};
use crate::codec::Plan;

#[derive(Clone, Copy)]
pub(crate) struct SendContext<'a> {
    pub backend: &'a Backend,
    pub plan: &'a Plan,
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    pub prompt: &'a Prompt,
    /// The number of the vote that the conversation is for, from 0.
    pub vote: usize,
    /// Whether the conversation is a closing question about a source's merged answer.
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    pub is_closing_question: bool,
    pub stats: &'a CallStats,
    pub events: Option<&'a EventSender>,
    pub budget: Budget,
    pub rates: Rates,
    /// The limiter of the batch that the call is a row of.
    pub limiter: Option<&'a RowLimiter<'a>>,
    /// Who retries. With `Paced` each request waits for the limiter, and else at most the call as a whole.
    pub retries: Retries,
    /// Whether a cache miss is an error, because the conversation only replays a cached route.
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    pub is_replay: bool,
}

impl SendContext<'_> {
    /// Fails if the call's budget is spent. Returns the token budget if it has lowered the request's
    /// output limit.
    pub fn fit_to_budget(&self, request: &mut Request) -> Result<Option<TokenBudget>, Error> {
        let Self { stats, backend, .. } = self;
        let with_last_faults = |error: Error| error.with_violations(&stats.last_violations());
        if let Some(limit) = self.budget.cost {
            let admitted = limit.admit_request(stats.usage(), request, backend.price);
            admitted.map_err(with_last_faults)?;
        }
        let Some(budget) = self.budget.tokens else {
            return Ok(None);
        };
        let own_limit = request.max_tokens.or(backend.profile.default_max_tokens);
        match budget.output_limit(stats.usage(), stats.last_input_tokens(), own_limit) {
            OutputLimit::Unchanged => Ok(None),
            OutputLimit::Capped(tokens) => {
                request.max_tokens = Some(tokens);
                Ok(Some(budget))
            }
            OutputLimit::Exhausted => Err(with_last_faults(budget.error())),
        }
    }

    /// Records what a request has cost, however it has ended.
    pub fn account(
        &self,
        request: &Request,
        outcome: Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let mut reply = outcome.map_err(|error| {
            let usage = self.spend(error.usage());
            error.with_usage(usage)
        })?;
        let limits_tokens = self.budget.tokens.is_some() || self.rates != Rates::default();
        if limits_tokens || self.backend.price.is_some() {
            reply.usage = reply.usage.or_estimate(request, reply.written_bytes());
        }
        reply.usage = self.spend(reply.usage.of_paid_reply());
        Ok(reply)
    }

    /// Adds the usage to the totals of the call and of its batch, and returns it with its cost.
    pub fn spend(&self, usage: Usage) -> Usage {
        let price = self.backend.price;
        let usage = price.map_or(usage, |price| price.charge(usage));
        self.stats.spend(usage);
        if let Some(limiter) = self.limiter {
            limiter.batch.spend(usage);
        }
        usage
    }
}

//! One request on its way to a provider: its turn, its cost and its time.

use super::backend::Backend;
use super::budget::Budget;
use super::events::EventSender;
use super::limiter::Limiter;
use super::rate::{Rates, Reservation};
use super::stats::CallStats;
use crate::chat::{Error, Reply, Request, Usage, estimate_input};
use std::time::Instant;

pub(crate) struct Dispatch<'a> {
    pub backend: &'a Backend,
    pub stats: &'a CallStats,
    pub events: Option<&'a EventSender>,
    pub budget: Option<Budget>,
    pub rates: Rates,
    /// The gate of the batch that the call is a row of.
    pub limiter: Option<&'a Limiter>,
    /// Whether each request waits at the gate. With a fallback, the call as a whole does.
    pub is_paced: bool,
}

impl Dispatch<'_> {
    pub async fn send(&self, request: Request) -> Result<Reply, Error> {
        match self.limiter {
            Some(limiter) if self.is_paced => limiter.persist(|| self.once(request.clone())).await,
            _ => self.once(request).await,
        }
    }

    async fn once(&self, mut request: Request) -> Result<Reply, Error> {
        request.elapsed = self.stats.elapsed();
        request.is_paced = self.is_paced;
        if let Some(budget) = self.budget {
            request.tokens_left = Some(budget.left(self.stats.usage())?);
        }
        let reservation = self.reserve(&request).await?;
        let provider = &self.backend.provider;
        let start = Instant::now();
        let outcome = match self.events {
            // Parts of an answer are no value to show.
            Some(_) if request.patch_target.is_some() => {
                Reply::from_chunks(provider.stream(&request)).await
            }
            Some(events) => events.relay(provider.stream(&request)).await,
            None => provider.complete(&request).await,
        };
        let reply = self.account(&request, outcome)?;
        if let Some(reservation) = reservation {
            reservation.settle(reply.usage.total_tokens());
        }
        self.stats.take_time(start.elapsed());
        Ok(reply)
    }

    /// Enters what a request has cost, however it has ended.
    pub fn account(
        &self,
        request: &Request,
        outcome: Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let mut reply = outcome.inspect_err(|error| _ = self.spend(error.usage()))?;
        let has_limit = self.budget.is_some() || self.rates != Rates::default();
        if has_limit || self.backend.price.is_some() {
            reply.usage = reply.usage.or_estimate(request, reply.text.len());
        }
        reply.usage = self.spend(reply.usage);
        Ok(reply)
    }

    /// Gives the usage with its cost.
    fn spend(&self, usage: Usage) -> Usage {
        let price = self.backend.price;
        let usage = price.map_or(usage, |price| price.charge(usage));
        self.stats.spend(usage);
        if let Some(limiter) = self.limiter {
            limiter.spend(usage);
        }
        usage
    }

    async fn reserve(&self, request: &Request) -> Result<Option<Reservation<'_>>, Error> {
        if self.rates == Rates::default() {
            return Ok(None);
        }
        let input = estimate_input(request);
        let stop = || self.limiter?.stop_error();
        let reservation = self
            .backend
            .rate_limiter
            .reserve(self.rates, input, stop)
            .await?;
        Ok(Some(reservation))
    }
}

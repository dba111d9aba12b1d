//! One request on its way to a provider: its turn, its cost and its time.

use super::backend::Backend;
use super::batch::Limiter;
use super::budget::Budget;
use super::feed::EventSender;
use super::ledger::CallStats;
use super::rate::{Rates, Reservation};
use crate::chat::{Error, Reply, Request, Usage, estimate_input};
use std::time::Instant;

pub(super) struct Dispatch<'a> {
    pub backend: &'a Backend,
    pub ledger: &'a CallStats,
    pub feed: Option<&'a EventSender>,
    pub budget: Option<Budget>,
    pub rates: Rates,
    /// The gate of the batch that the call is a row of.
    pub gate: Option<&'a Limiter>,
    /// Whether each request waits at the gate. With a fallback, the call as a whole does.
    pub is_paced: bool,
}

impl Dispatch<'_> {
    pub async fn send(&self, request: Request) -> Result<Reply, Error> {
        match self.gate {
            Some(gate) if self.is_paced => gate.persist(|| self.once(request.clone())).await,
            _ => self.once(request).await,
        }
    }

    async fn once(&self, mut request: Request) -> Result<Reply, Error> {
        request.elapsed = self.ledger.elapsed();
        request.is_paced = self.is_paced;
        if let Some(budget) = self.budget {
            request.tokens_left = Some(budget.left(self.ledger.usage())?);
        }
        let booking = self.book(&request).await?;
        let provider = &self.backend.provider;
        let start = Instant::now();
        let outcome = match self.feed {
            // Parts of an answer are no value to show.
            Some(_) if request.mending.is_some() => {
                Reply::from_chunks(provider.stream(&request)).await
            }
            Some(feed) => feed.relay(provider.stream(&request)).await,
            None => provider.complete(&request).await,
        };
        let reply = self.account(&request, outcome)?;
        if let Some(booking) = booking {
            booking.settle(reply.usage.total_tokens());
        }
        self.ledger.take_time(start.elapsed());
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
        self.ledger.spend(usage);
        if let Some(gate) = self.gate {
            gate.spend(usage);
        }
        usage
    }

    async fn book(&self, request: &Request) -> Result<Option<Reservation<'_>>, Error> {
        if self.rates == Rates::default() {
            return Ok(None);
        }
        let input = estimate_input(request);
        let stop = || self.gate?.stop_error();
        let booking = self.backend.meter.book(self.rates, input, stop).await?;
        Ok(Some(booking))
    }
}

//! Sending a request to its provider, within the rate limits.

use super::context::SendContext;
use super::events::EventSender;
use super::rate::{Rates, Reservation};
use super::sender::{ChunkPolicy, Position, Received, Sender, Transport};
use crate::chat::{Error, Reply, Request, estimate_input};
use crate::sync::BoxFuture;
use std::time::Instant;

pub(crate) struct LiveTransport;

impl Transport for LiveTransport {
    fn open<'a>(&'a self, context: SendContext<'a>) -> Box<dyn Sender + 'a> {
        Box::new(LiveSender(context))
    }

    fn chunk_policy(&self, concurrency: usize) -> ChunkPolicy {
        ChunkPolicy {
            concurrency,
            keeps_order: false,
        }
    }
}

struct LiveSender<'a>(SendContext<'a>);

impl Sender for LiveSender<'_> {
    fn send(&self, mut request: Request, _: Position) -> BoxFuture<'_, Result<Received, Error>> {
        let Self(context) = self;
        Box::pin(async move {
            let capped_by = context.fit_to_budget(&mut request)?;
            if let Some(events) = context.events {
                events.begin(context.plan).await?;
            }
            let reply = match context.limiter.filter(|_| context.is_paced) {
                Some(limiter) => {
                    let send_once = || self.send_once(request.clone());
                    Box::pin(limiter.retry_while_transient(send_once)).await?
                }
                None => self.send_once(request).await?,
            };
            Ok(Received {
                reply,
                capped_by,
                is_cache_hit: false,
            })
        })
    }

    /// A cache must not answer once the stream has handed over items: no other reply is allowed, and
    /// `send` has to report that.
    fn may_be_bypassed(&self, _: Position) -> bool {
        !self.0.events.is_some_and(EventSender::is_committed)
    }
}

impl LiveSender<'_> {
    async fn send_once(&self, mut request: Request) -> Result<Reply, Error> {
        let Self(context) = self;
        request.elapsed = context.stats.elapsed();
        request.is_paced = context.is_paced;
        if let Some(budget) = context.budget.tokens {
            request.tokens_left = Some(budget.left(context.stats.usage())?);
        }
        if let Some(limit) = context.budget.cost {
            let left = limit.left(context.stats.usage())?;
            request.cost_left = Some((left, context.backend.price));
        }
        let reservation = self.reserve(&request).await?;
        let provider = &context.backend.provider;
        let start = Instant::now();
        let outcome = match context.events {
            // The reply to a patch request is no value to show.
            Some(_) if request.patch_target.is_some() => {
                Reply::from_chunks(provider.stream(&request)).await
            }
            Some(events) => events.relay(provider.stream(&request)).await,
            None => provider.complete(&request).await,
        };
        let reply = context.account(&request, outcome)?;
        if let Some(reservation) = reservation {
            reservation.settle(reply.usage.total_tokens());
        }
        context.stats.add_time(start.elapsed());
        Ok(reply)
    }

    /// Waits until the user's rate limits allow the request.
    async fn reserve(&self, request: &Request) -> Result<Option<Reservation<'_>>, Error> {
        let Self(context) = self;
        if context.rates == Rates::default() {
            return Ok(None);
        }
        let input = estimate_input(request);
        let stop = || context.limiter?.stop_error();
        let rate_limiter = &context.backend.rate_limiter;
        Ok(Some(
            rate_limiter.reserve(context.rates, input, stop).await?,
        ))
    }
}

//! Sending a request to its provider, within the rate limits.

use super::context::SendContext;
use super::events::EventSender;
use super::rate::{Rates, Reservation};
use super::sender::{ChunkPolicy, Position, Received, Sender, Transport};
use super::trace;
use crate::chat::{Chunk, Error, Reply, Request, Retries, RetryUsage, Usage, estimate_input};
use crate::sync::{BoxFuture, OnDrop, lock};
use futures_util::StreamExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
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
    fn send(
        &self,
        mut request: Request,
        position: Position,
    ) -> BoxFuture<'_, Result<Received, Error>> {
        let Self(context) = self;
        Box::pin(async move {
            request.retries = context.retries;
            let capped_by = context.fit_to_budget(&mut request)?;
            if let Some(events) = context.events {
                events.begin(context.plan, request.may_call_tools()).await?;
            }
            // The attempt's usage, over all its retries. It is traced also if the call is dropped.
            let spent = Mutex::new(Usage::default());
            let _trace = OnDrop(|| trace::record_usage(&position.span, *lock(&spent)));
            let outcome = match context
                .limiter
                .filter(|_| context.retries == Retries::Paced)
            {
                Some(limiter) => {
                    let send_once = |is_retry| {
                        let retries = if is_retry {
                            Retries::ByBatch
                        } else {
                            Retries::Paced
                        };
                        self.send_once(
                            Request {
                                retries,
                                ..request.clone()
                            },
                            &spent,
                        )
                    };
                    Box::pin(limiter.retry_while_transient(send_once)).await
                }
                None => self.send_once(request, &spent).await,
            };
            Ok(Received {
                reply: outcome?.with_usage(*lock(&spent)),
                capped_by,
                is_cache_hit: false,
            })
        })
    }

    /// A cache must not answer once the stream has handed over items: no other reply is allowed, and
    /// `send` has to report that.
    fn may_be_bypassed(&self, _: &Position) -> bool {
        !self.0.events.is_some_and(EventSender::is_committed)
    }
}

impl LiveSender<'_> {
    async fn send_once(&self, mut request: Request, spent: &Mutex<Usage>) -> Result<Reply, Error> {
        let Self(context) = self;
        request.elapsed = context.stats.elapsed();
        request.retry_usage = RetryUsage::tracked();
        if let Some(budget) = context.budget.tokens {
            request.tokens_left = Some(budget.left(context.stats.usage())?);
        }
        if let Some(limit) = context.budget.cost {
            let left = limit.left(context.stats.usage())?;
            request.cost_left = Some((left, context.backend.price));
        }
        let reservation = self.reserve(&request).await?;
        let start = Instant::now();
        let outcome = self.complete(&request, spent).await;
        let outcome = context.account(&request, outcome);
        let usage = outcome
            .as_ref()
            .map_or_else(Error::usage, |reply| reply.usage);
        *lock(spent) += usage;
        let reply = outcome?;
        if let Some(reservation) = reservation {
            reservation.settle(usage.total_tokens());
        }
        context.stats.add_time(start.elapsed());
        // The stream may be dropped at this signal, so the reply's usage is counted first.
        if let Some(events) = context.events.filter(|_| request.patch_target.is_none()) {
            events.end_reply().await;
        }
        Ok(reply)
    }

    /// Gets the provider's reply. A request that is dropped midway may be billed, so it counts by an estimate.
    async fn complete(&self, request: &Request, spent: &Mutex<Usage>) -> Result<Reply, Error> {
        let Self(context) = self;
        let provider = &context.backend.provider;
        let received_bytes = AtomicUsize::new(0);
        let count_dropped = OnDrop(|| {
            let usage = Usage::default().or_estimate(request, received_bytes.load(Relaxed));
            *lock(spent) += context.spend(usage + request.retry_usage.get());
        });
        let chunks = || {
            provider.stream(request).inspect(|chunk| {
                if let Ok(Chunk::Text(piece)) = chunk {
                    received_bytes.fetch_add(piece.len(), Relaxed);
                }
            })
        };
        let outcome = match context.events {
            // The reply to a patch request is no value to show.
            Some(_) if request.patch_target.is_some() => Reply::from_chunks(chunks()).await,
            Some(events) => events.relay(Box::pin(chunks())).await,
            None => provider.complete(request).await,
        };
        std::mem::forget(count_dropped);
        outcome
    }

    /// Waits until the user's rate limits allow the request.
    async fn reserve(&self, request: &Request) -> Result<Option<Reservation<'_>>, Error> {
        let Self(context) = self;
        if context.rates == Rates::default() {
            return Ok(None);
        }
        let input = estimate_input(request);
        let stop = || context.limiter?.batch.stop_error();
        let rate_limiter = &context.backend.rate_limiter;
        Ok(Some(
            rate_limiter.reserve(context.rates, input, stop).await?,
        ))
    }
}

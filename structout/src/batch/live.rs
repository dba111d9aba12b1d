//! A batch whose rows go to the provider as ordinary calls, under one limiter.

use super::options::{BatchOptions, RowResult};
use crate::call::CallSpec;
use crate::chat::{Error, Outlook, Prompt};
use crate::route::CallContext;
use crate::send::{Limiter, ProgressSink};
use crate::sync::{BoxFuture, BoxStream};
use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

/// The stream of results. It draws a prompt only when the limiter has room for it.
pub(super) struct LiveBatch<'a> {
    spec: Arc<CallSpec<'a>>,
    /// The remaining prompts. `None` once they have ended, or the caller has been told that the batch
    /// has stopped.
    undrawn: Option<BoxStream<'a, Prompt>>,
    drawn: usize,
    running: FuturesUnordered<BoxFuture<'a, RowResult>>,
    limiter: Arc<Limiter>,
    sink: ProgressSink,
}

impl<'a> LiveBatch<'a> {
    pub fn new(options: BatchOptions, spec: CallSpec<'a>, prompts: BoxStream<'a, Prompt>) -> Self {
        let limiter = Limiter::new(
            options.concurrency,
            options.patience,
            options.sink.monitor.clone(),
            options.cost_limit,
        );
        Self {
            spec: Arc::new(spec),
            undrawn: Some(prompts),
            drawn: 0,
            running: FuturesUnordered::new(),
            limiter: Arc::new(limiter),
            sink: options.sink,
        }
    }

    /// Starts as many rows as there is room for, and gives their number.
    fn draw(&mut self, cx: &mut Context<'_>) -> usize {
        let before = self.drawn;
        while self.wants_prompt()
            && let Some(undrawn) = &mut self.undrawn
        {
            let next = undrawn.poll_next_unpin(cx);
            let has_found = matches!(next, Poll::Ready(Some(_)));
            let rows = self.running.len();
            self.limiter
                .change(|server| server.note_draw(has_found, rows));
            match next {
                Poll::Ready(Some(prompt)) => self.start_row(prompt),
                Poll::Ready(None) => self.undrawn = None,
                Poll::Pending => break,
            }
        }
        self.drawn - before
    }

    fn start_row(&mut self, prompt: Prompt) {
        let index = self.drawn;
        self.drawn += 1;
        let spec = self.spec.clone();
        let limiter = self.limiter.clone();
        // A row that the cache answers would not learn of a cancellation from the limiter.
        let cancellation = self.sink.monitor.cancellation();
        self.running.push(Box::pin(async move {
            let context = CallContext {
                limiter: Some(&limiter),
                ..CallContext::LIVE
            };
            match cancellation {
                Some(error) => (index, Err(error)),
                None => (index, spec.run(prompt, context).await),
            }
        }));
    }

    /// Whether to draw another prompt. Always true while no row runs, since nothing else would end a
    /// pause or report a stop.
    fn wants_prompt(&self) -> bool {
        let rows = self.running.len();
        rows == 0
            || self
                .limiter
                .read(|server| server.wants_prompt(rows, Instant::now()))
    }

    fn stop_if_lasting(&mut self, error: Error) -> Error {
        if error.outlook() != Outlook::Lasting {
            return error;
        }
        self.limiter.change(|server| server.stop(error.clone()));
        self.undrawn = None;
        error.stopping_batch_at(self.drawn)
    }
}

impl Stream for LiveBatch<'_> {
    type Item = RowResult;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<RowResult>> {
        if let Poll::Ready(cancellation) = self.sink.monitor.poll_cancellation(cx)
            && self.limiter.stop_error().is_none()
        {
            self.limiter.change(|server| server.stop(cancellation));
        }
        // The running rows are polled first, since their outcomes decide whether to draw more.
        loop {
            if let Poll::Ready(Some((index, result))) = self.running.poll_next_unpin(cx) {
                let result = result.map_err(|error| self.stop_if_lasting(error));
                self.sink.count_row(result.is_err());
                return Poll::Ready(Some((index, result)));
            }
            if self.draw(cx) == 0 {
                break;
            }
        }
        if self.running.is_empty() && self.undrawn.is_none() {
            return Poll::Ready(None);
        }
        Poll::Pending
    }
}

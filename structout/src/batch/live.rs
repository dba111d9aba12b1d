//! A batch whose rows go to the provider as ordinary calls, under one limiter.

use super::options::{BatchOptions, RowResult};
use super::suspects::{Suspects, is_about_content, may_be_servers};
use crate::call::CallSpec;
use crate::chat::{Error, Outlook, Prompt, Retries};
use crate::route::CallContext;
use crate::send::{Limiter, ProgressSink, RowLimiter};
use crate::sync::{BoxFuture, BoxStream};
use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt};
use std::collections::VecDeque;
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
    running: FuturesUnordered<BoxFuture<'a, EndedRow>>,
    suspects: Suspects,
    /// The results to hand over. Only the last can be a value, which the converter holds until then.
    ready: VecDeque<RowResult>,
    limiter: Arc<Limiter>,
    sink: ProgressSink,
}

struct EndedRow {
    result: RowResult,
    failed_requests: usize,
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
            suspects: Suspects::new(options.concurrency, options.patience),
            ready: VecDeque::new(),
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
            let limiter = RowLimiter::new(&limiter);
            let context = CallContext {
                limiter: Some(&limiter),
                retries: Retries::Paced,
                ..CallContext::LIVE
            };
            let result = match cancellation {
                Some(error) => Err(error),
                None => spec.run(prompt, context).await,
            };
            EndedRow {
                result: (index, result),
                failed_requests: limiter.failed_requests(),
            }
        }));
    }

    /// Whether to draw another prompt. The limiter is not asked while no row runs, since nothing else
    /// would end a pause or report a stop.
    fn wants_prompt(&self) -> bool {
        let rows = self.running.len();
        let has_room = || {
            self.limiter
                .read(|server| server.wants_prompt(rows, self.suspects.len(), Instant::now()))
        };
        self.suspects.allows_draw(rows) && (rows == 0 || has_room())
    }

    fn end_row(&mut self, row: EndedRow) {
        let (index, result) = row.result;
        let has_stopped = || self.limiter.stop_error().is_some();
        match result {
            Err(error) if may_be_servers(&error) && !has_stopped() => {
                self.suspects
                    .hold(index, error, row.failed_requests, self.drawn);
            }
            Err(error) if error.outlook() == Outlook::Lasting => {
                self.stop(error.clone());
                self.cut_short(index, error);
            }
            result => {
                if result.as_ref().err().is_none_or(is_about_content) {
                    self.ready.extend(self.suspects.answered(index));
                }
                self.ready.push_back((index, result));
            }
        }
    }

    fn decide_on_suspects(&mut self) {
        match self.suspects.decide(self.undrawn.is_some()) {
            Ok(own_failures) => self.ready.extend(own_failures),
            Err(cause) => self.stop(cause),
        }
    }

    fn stop(&mut self, cause: Error) {
        self.limiter.change(|server| server.stop(cause));
        self.undrawn = None;
        for (index, error) in self.suspects.take() {
            self.cut_short(index, error);
        }
    }

    /// Gives a row the error of a batch that has stopped.
    fn cut_short(&mut self, index: usize, error: Error) {
        let error = error.with_outlook(Outlook::Lasting);
        let error = error.stopping_batch_at(self.drawn);
        self.ready.push_back((index, Err(error)));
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
        loop {
            if let Some((index, result)) = self.ready.pop_front() {
                self.sink.count_row(result.is_err());
                return Poll::Ready(Some((index, result)));
            }
            // The running rows are polled first, since their outcomes decide whether to draw more.
            if let Poll::Ready(Some(row)) = self.running.poll_next_unpin(cx) {
                self.end_row(row);
            } else if self.draw(cx) > 0 {
                continue;
            } else if !self.running.is_empty() {
                return Poll::Pending;
            } else if !self.suspects.is_empty() {
                self.decide_on_suspects();
            } else if self.undrawn.is_some() {
                return Poll::Pending;
            } else {
                return Poll::Ready(None);
            }
        }
    }
}

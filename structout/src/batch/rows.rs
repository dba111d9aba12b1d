//! The rows of a running batch: drawing them, and handing over their results.

use super::Indexed;
use crate::BoxStream;
use crate::chat::{Error, Outlook};
use crate::send::{Limiter, ProgressSink};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::sync::Arc;
use std::task::Context;
use std::task::Poll;
use std::time::Instant;

pub(crate) struct Rows<'a, F> {
    /// `None` once it has ended, or the caller has been told that the batch has stopped.
    undrawn: Option<BoxStream<'a, F>>,
    drawn: usize,
    running: FuturesUnordered<F>,
    limiter: Arc<Limiter>,
    sink: ProgressSink,
}

impl<'a, T, F: Future<Output = Indexed<T>>> Rows<'a, F> {
    pub fn new(calls: BoxStream<'a, F>, limiter: Arc<Limiter>, sink: ProgressSink) -> Self {
        Self {
            undrawn: Some(calls),
            drawn: 0,
            running: FuturesUnordered::new(),
            limiter,
            sink,
        }
    }

    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Indexed<T>>> {
        if let Poll::Ready(cancellation) = self.sink.monitor.poll_cancellation(cx)
            && self.limiter.stop_error().is_none()
        {
            self.limiter.change(|server| server.stop(cancellation));
        }
        // The running rows go first, since what they have met decides whether to draw more.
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

    /// Gives the number of new rows.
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
                Poll::Ready(Some(call)) => {
                    self.drawn += 1;
                    self.running.push(call);
                }
                Poll::Ready(None) => self.undrawn = None,
                Poll::Pending => break,
            }
        }
        self.drawn - before
    }

    /// With no row running, nothing would end a pause, or tell the caller of a stop.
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

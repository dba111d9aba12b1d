//! One row's use of the limiter. All requests of the row, such as its chunks, share one history.

use super::history::RowHistory;
use super::state::SentRequest;
use super::{Limiter, QueuePosition};
use crate::chat::Error;
use crate::sync::lock;
use futures_timer::Delay;
use futures_util::FutureExt;
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

/// How often a row that backs off looks whether the batch has stopped, or other rows have been answered.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

pub(crate) struct RowLimiter<'a> {
    pub batch: &'a Limiter,
    /// Locked before the batch's state, never after.
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    history: Option<RowHistory>,
    /// How many of the row's requests have failed, and are still retrying.
    retrying: usize,
    /// How many have failed for good.
    given_up: usize,
}

/// One request's use of the limiter. If it is dropped midway, it gives back its queue position and its
/// in-flight slot.
struct Permit<'a> {
    row: &'a RowLimiter<'a>,
    position: Option<QueuePosition>,
    is_in_flight: bool,
    has_failed: bool,
    timer: Option<Delay>,
}

impl<'a> RowLimiter<'a> {
    pub fn new(batch: &'a Limiter) -> Self {
        Self {
            batch,
            failures: Mutex::default(),
        }
    }

    pub fn failed_requests(&self) -> usize {
        lock(&self.failures).given_up
    }

    /// Sends when the limiter allows, and again after each transient error. `send` is told whether the
    /// batch is already retrying, so that the provider does not retry as well.
    pub async fn retry_while_transient<T, F>(&self, send: impl Fn(bool) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut permit = Permit {
            row: self,
            position: None,
            is_in_flight: false,
            has_failed: false,
            timer: None,
        };
        loop {
            let sent = std::future::poll_fn(|cx| permit.poll_enter(cx)).await?;
            let is_retry = lock(&self.failures).history.is_some() || sent.is_in_outage();
            match send(is_retry).await {
                Ok(value) => {
                    permit.answered(sent);
                    return Ok(value);
                }
                Err(error) => {
                    permit.failed(&error, sent)?;
                    self.back_off(error).await?;
                }
            }
        }
    }

    /// Waits out the row's own backoff, or returns its `error` once the row is to blame.
    async fn back_off(&self, error: Error) -> Result<(), Error> {
        while let Some(wait) = self.wait_left(Instant::now()).map_err(|()| error.clone())? {
            Delay::new(wait.min(LOOK_AGAIN)).await;
        }
        Ok(())
    }

    fn wait_left(&self, now: Instant) -> Result<Option<Duration>, ()> {
        let failures = lock(&self.failures);
        let waiting = failures.history.as_ref();
        let Some(history) = waiting.filter(|history| history.waits_until > now) else {
            return Ok(None);
        };
        self.batch.read(|server| match server.stop_error() {
            Some(_) => Ok(None),
            None if server.is_to_blame(history, now) => Err(()),
            None => Ok(Some(history.waits_until - now)),
        })
    }
}

impl Permit<'_> {
    fn poll_enter(&mut self, cx: &mut Context<'_>) -> Poll<Result<SentRequest, Error>> {
        let history = &lock(&self.row.failures).history;
        let has_met_outage = history.iter().any(RowHistory::has_met_outage);
        let mut state = lock(&self.row.batch.state);
        if let Some(stop) = state.server.stop_error() {
            return Poll::Ready(Err(stop.clone()));
        }
        let position = *self
            .position
            .get_or_insert_with(|| state.new_position(has_met_outage));
        state.queue.insert(position, cx.waker().clone());
        let is_first = state.queue.keys().next() == Some(&position);
        if !is_first || !state.server.has_room() {
            return Poll::Pending;
        }
        while let Some(wait) = state.server.wait_left(Instant::now()) {
            std::task::ready!(self.timer.insert(Delay::new(wait)).poll_unpin(cx));
        }
        state.leave(self.position.take());
        self.is_in_flight = true;
        Poll::Ready(Ok(state.server.send(Instant::now())))
    }

    fn answered(&self, sent: SentRequest) {
        let mut failures = lock(&self.row.failures);
        // A retry that passes shows that the row's failures were not its own.
        if self.has_failed || failures.retrying == 0 {
            failures.history = None;
        }
        let batch = self.row.batch;
        batch.change(|server| server.answered(sent, Instant::now()));
    }

    /// Records a request's error. `Ok` means that it may be retried.
    fn failed(&mut self, error: &Error, sent: SentRequest) -> Result<(), Error> {
        let mut failures = lock(&self.row.failures);
        self.is_in_flight = false;
        let is_first = !std::mem::replace(&mut self.has_failed, true);
        failures.retrying += usize::from(is_first);
        let outcome = self.row.batch.change(|server| {
            server.end_request();
            if is_first && failures.retrying == 1 {
                server.begin_retries();
            }
            server.failed(error, sent, &mut failures.history, Instant::now())
        });
        failures.given_up += usize::from(outcome.is_err());
        outcome
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut failures = lock(&self.row.failures);
        failures.retrying -= usize::from(self.has_failed);
        let mut state = lock(&self.row.batch.state);
        if self.is_in_flight {
            state.server.end_request();
        }
        if self.has_failed && failures.retrying == 0 {
            state.server.end_retries();
        }
        state.leave(self.position);
    }
}

//! The limiter, which queues the requests of one batch, and retries them after transient errors.

mod history;
mod pace;
#[cfg(test)]
mod simulation;
mod state;
mod throttle;
mod window;

pub(crate) use state::LimiterState;
#[cfg(feature = "cache")]
pub(crate) use state::PATIENCE_BEFORE_FIRST_REPLY;

use super::cost_limit::CostLimit;
use super::monitor::Monitor;
use crate::chat::{Error, Usage};
use crate::sync::lock;
use futures_timer::Delay;
use futures_util::FutureExt;
use history::RowHistory;
use state::SentRequest;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// How often a row that backs off looks whether the batch has stopped, or other rows have been answered.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

pub(crate) struct Limiter {
    state: Mutex<State>,
    monitor: Monitor,
    cost_limit: Option<CostLimit>,
}

struct State {
    server: LimiterState,
    /// The waiting rows. Only the first is ever woken, and it wakes the next as it leaves.
    queue: BTreeMap<QueuePosition, Waker>,
    arrivals: u64,
}

/// A row's position in the queue. Rows that have met no outage go first, since they show best whether
/// the server is up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePosition {
    has_met_outage: bool,
    arrival: u64,
}

/// One row's use of the limiter. If it is dropped midway, it gives back its queue position and its
/// in-flight slot.
struct Permit<'a> {
    limiter: &'a Limiter,
    history: Option<RowHistory>,
    position: Option<QueuePosition>,
    is_in_flight: bool,
    timer: Option<Delay>,
}

impl Limiter {
    pub fn new(
        concurrency: usize,
        patience: Duration,
        monitor: Monitor,
        cost_limit: Option<CostLimit>,
    ) -> Self {
        let server = LimiterState::new(concurrency, patience);
        let state = Mutex::new(State {
            server,
            queue: BTreeMap::new(),
            arrivals: 0,
        });
        let limiter = Self {
            state,
            monitor,
            cost_limit,
        };
        limiter.stop_at_cost_limit();
        limiter
    }

    pub fn spend(&self, usage: Usage) {
        self.monitor.change(|progress| progress.usage += usage);
        self.stop_at_cost_limit();
    }

    fn stop_at_cost_limit(&self) {
        if let Some(cost_limit) = self.cost_limit
            && let Err(error) = cost_limit.admit_batch(self.monitor.progress().usage)
        {
            self.change(|server| server.stop(error));
        }
    }

    /// Sends when the limiter allows, and again after each transient error. `send` is told whether the
    /// batch is already retrying, so that the provider does not retry as well.
    pub async fn retry_while_transient<T, F>(&self, send: impl Fn(bool) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut permit = Permit {
            limiter: self,
            history: None,
            position: None,
            is_in_flight: false,
            timer: None,
        };
        loop {
            let sent = std::future::poll_fn(|cx| permit.poll_enter(cx)).await?;
            let is_retry = permit.history.is_some() || sent.is_in_outage();
            let error = match send(is_retry).await {
                Ok(value) => {
                    self.change(|server| server.answered(sent, Instant::now()));
                    return Ok(value);
                }
                Err(error) => error,
            };
            permit.is_in_flight = false;
            self.change(|server| {
                server.end_request();
                server.failed(&error, sent, &mut permit.history, Instant::now())
            })?;
            if let Some(history) = &permit.history {
                self.back_off(history, error).await?;
            }
        }
    }

    /// Waits out the row's own backoff, or returns its `error` once the row is to blame.
    async fn back_off(&self, history: &RowHistory, error: Error) -> Result<(), Error> {
        loop {
            let now = Instant::now();
            if now >= history.waits_until || self.stop_error().is_some() {
                return Ok(());
            }
            if self.read(|server| server.is_to_blame(history, now)) {
                return Err(error);
            }
            Delay::new(LOOK_AGAIN.min(history.waits_until - now)).await;
        }
    }

    pub fn stop_error(&self) -> Option<Error> {
        self.read(|server| server.stop_error().cloned())
    }

    pub(crate) fn read<R>(&self, read: impl FnOnce(&LimiterState) -> R) -> R {
        read(&lock(&self.state).server)
    }

    pub(crate) fn change<R>(&self, change: impl FnOnce(&mut LimiterState) -> R) -> R {
        let mut state = lock(&self.state);
        let outcome = change(&mut state.server);
        state.wake_first();
        outcome
    }
}

impl State {
    fn wake_first(&self) {
        if let Some((_, waker)) = self.queue.first_key_value() {
            waker.wake_by_ref();
        }
    }

    fn new_position(&mut self, has_met_outage: bool) -> QueuePosition {
        self.arrivals += 1;
        QueuePosition {
            has_met_outage,
            arrival: self.arrivals,
        }
    }

    fn leave(&mut self, position: Option<QueuePosition>) {
        if let Some(position) = position {
            self.queue.remove(&position);
        }
        self.wake_first();
    }
}

impl Permit<'_> {
    fn poll_enter(&mut self, cx: &mut Context<'_>) -> Poll<Result<SentRequest, Error>> {
        let mut state = lock(&self.limiter.state);
        if let Some(stop) = state.server.stop_error() {
            return Poll::Ready(Err(stop.clone()));
        }
        let has_met_outage = self.history.iter().any(RowHistory::has_met_outage);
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
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.limiter.state);
        if self.is_in_flight {
            state.server.end_request();
        }
        if self.history.is_some() {
            state.server.end_retries();
        }
        state.leave(self.position);
    }
}
